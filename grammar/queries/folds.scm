[
  (example)
  (rule)
  (weak_constraint)
  (optimize)
  (embedded)
  (script)
  (block_comment)
] @fold
