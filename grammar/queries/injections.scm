((program_string (code) @injection.content)
  (#set! injection.language "las"))

(script
  language: (identifier) @injection.language
  (code) @injection.content)

((script
  !language
  (code) @injection.content)
  (#set! injection.language "python"))
