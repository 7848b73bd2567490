" The view of a function: its SSA form or machine code, with all else in comments.
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,.

syntax match irlensNumber /-\=\<\%(0x\x\+\|\d\+\%(\.\d\+\)\=\%(e[-+]\=\d\+\)\=\)\>/
syntax match irlensOperator /\%(^\s\+\|= \|│   \)\@6<=\l[a-z0-9_.]*/
syntax match irlensValue /\<v\d\+\>/
syntax match irlensBlock /\<\%(block\|bb\)\d\+\>/
" A name may hold spaces, so it runs up to the arguments.
syntax match irlensName /\$.\{-}\ze\%( v\d\+\%(, v\d\+\)*\)\=\%(\%(  ;;\| ·\) [a-z, ]*\)\=\%( *│\|$\)/
syntax keyword irlensType i32 i64 f32 f64 v128 ref
syntax keyword irlensTerminator br br_table if return unreachable unwind
syntax match irlensComment /;;.*/ contains=irlensTitle,irlensHeading,irlensSourceLine,irlensMark,irlensRan,irlensNeverRan,irlensHot
" The first line of a table follows an empty line.
syntax match irlensHeading /\%(^\n;; \)\@8<=\%(\%(Costliest\|Hottest\) lines$\|Glossary$\|SSA form: .*\|[^= ].*  .*\)/ contained
syntax match irlensTitle /\%(\%^;; \|^;; ==== \)\@8<=.*/ contained
syntax match irlensSourceLine /\%(^  ;; \)\@5<=\%([^ :]\+:\)\=\d\+\%(:\|$\)/ contained
syntax match irlensMark /\%(\S  ;; \)\@9<=\%(addr op\|access\|call\|relocated\)\>[a-z, ]*$/ contained
syntax match irlensRan /\%(:  ;; \)\@6<=ran [0-9,]\+× · [0-9,]\+ executed/ contained
syntax match irlensNeverRan /\%(:  ;; \)\@6<=never ran$/ contained
syntax match irlensHot /◆ hot$/ contained
syntax sync minlines=1

highlight default link irlensNumber Number
highlight default link irlensOperator Function
highlight default link irlensValue Identifier
highlight default link irlensBlock Label
highlight default link irlensName String
highlight default link irlensType Type
highlight default link irlensTerminator Statement
highlight default link irlensComment Comment
highlight default link irlensTitle Title
highlight default link irlensHeading Title
highlight default link irlensSourceLine Number
highlight default link irlensMark Special
highlight default link irlensRan DiagnosticInfo
highlight default link irlensNeverRan NonText
highlight default link irlensHot DiagnosticError

let b:current_syntax = 'irlens'
