; Later patterns win.

(identifier) @constant
[(variable) (anonymous)] @variable
(integer) @number
(decimal) @number.float
(string) @string
(program_string ["\"" "'"] @string)
(boolean) @boolean
(extreme) @constant.builtin

(function name: (identifier) @constructor)
(atom name: (identifier) @function)
(script_call name: (identifier) @function.call)
(aggregate_function) @function.builtin

(directive) @keyword.directive
(include (directive) @keyword.import)
"not" @keyword.operator
["default" "override"] @keyword.modifier
(mode_options (identifier) @attribute)

(example id: (identifier) @label)
(label id: (identifier) @label)
(ordering (identifier) @label)

((function name: (identifier) @keyword.type . (_) @type .)
  (#any-of? @keyword.type "var" "const" "num_var"))
((setting (directive) @keyword.directive . (identifier) @type)
  (#any-of? @keyword.directive "#constant" "#predicate" "#weight"))

(relation) @operator
[":-" ":~" "~" "@" ".." "+" "-" "*" "/" "\\" "**" "&" "?" "^" "=" "|"] @operator
["," ";" ":" "."] @punctuation.delimiter
["(" ")" "{" "}" "[" "]"] @punctuation.bracket
(decimal "." @number.float)

[(comment) (block_comment)] @comment
((comment) @keyword.directive
  (#match? @keyword.directive "^[%]!"))
