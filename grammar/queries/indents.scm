[
  (example)
  (rule)
  (weak_constraint)
  (optimize)
] @indent.begin

(context "}" @indent.branch)
(optimize "}" @indent.branch)

[
  (code)
  (block_comment)
] @indent.auto
