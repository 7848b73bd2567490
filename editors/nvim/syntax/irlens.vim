" The view of a function: its SSA form, with all else in comments.
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,.

syntax match irlensNumber /-\=\<\%(0x\x\+\|\d\+\%(\.\d\+\)\=\%(e[-+]\=\d\+\)\=\)\>/
syntax match irlensOperator /\%(^\s\+\|= \)\@2<=\l[a-z0-9_.]*/
syntax match irlensValue /\<v\d\+\>/
syntax match irlensBlock /\<block\d\+\>/
syntax match irlensName /\$\S\+/
syntax keyword irlensType i32 i64 f32 f64 v128 ref
syntax keyword irlensTerminator br br_table if return unreachable unwind
syntax match irlensComment /;;.*/ contains=irlensTitle,irlensSourceLine
syntax match irlensTitle /\%(\%^;; \|^;; ==== \)\@8<=.*/ contained
syntax match irlensSourceLine /\%(^  ;; \)\@5<=\d\+:/ contained

highlight default link irlensNumber Number
highlight default link irlensOperator Function
highlight default link irlensValue Identifier
highlight default link irlensBlock Label
highlight default link irlensName String
highlight default link irlensType Type
highlight default link irlensTerminator Statement
highlight default link irlensComment Comment
highlight default link irlensTitle Title
highlight default link irlensSourceLine Number

let b:current_syntax = 'irlens'
