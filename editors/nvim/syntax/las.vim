" Highlights for the time before the tree-sitter parser is built, and for files too large for it.
if exists('b:current_syntax')
  finish
endif

syntax match lasPredicate /\<_*\l[[:alnum:]_']*\ze(/
syntax match lasVariable /\<_*\u[[:alnum:]_']*/
syntax match lasPlaceholder /\<\%(var\|const\|num_var\)\ze(/
syntax match lasDirective /#\l[a-z_]*/
syntax match lasNumber /\<\d\+\>/
syntax match lasOperator /:[-~]\|[~@]/
syntax keyword lasKeyword not
syntax region lasString start=/"/ skip=/\\./ end=/"\|$/
syntax region lasString start=/\%(#\%(bias\|final_bias\|inject\)\s*(\s*\)\@32<="/ skip=/\\./ end=/"/
syntax match lasComment /\%(%\|#!\).*/ contains=@Spell
syntax match lasInnerComment /%.*/ contained contains=@Spell
syntax region lasBlockComment matchgroup=lasComment start=/%\*/ end=/\*%/ contains=lasInnerComment,lasBlockComment,@Spell
syntax region lasScript matchgroup=lasDirective start=/#\%(ilasp_\)\?script\>/ end=/#end\./
syntax sync minlines=100

highlight default link lasPredicate Function
highlight default link lasVariable Identifier
highlight default link lasPlaceholder Type
highlight default link lasDirective Keyword
highlight default link lasNumber Number
highlight default link lasOperator Operator
highlight default link lasKeyword Keyword
highlight default link lasString String
highlight default link lasComment Comment
highlight default link lasInnerComment Comment
highlight default link lasBlockComment Comment

let b:current_syntax = 'las'
