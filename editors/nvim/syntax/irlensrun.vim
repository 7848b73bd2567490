" The results of a run: a title, the guest's output and the tables.
if exists('b:current_syntax')
  finish
endif

syntax match irlensRunTitle /\%^.*/
syntax match irlensRunWarning /^Warning: .*\|\<Partial: .*/
syntax match irlensRunHeading /^ *\%(ran  \+blocks\|insts  \+calls\)  .*/
syntax match irlensRunOutput /^│.*/ contains=irlensRunMargin
syntax match irlensRunMargin /^│/ contained

highlight default link irlensRunTitle Title
highlight default link irlensRunWarning WarningMsg
highlight default link irlensRunHeading Title
highlight default link irlensRunOutput String
highlight default link irlensRunMargin NonText

let b:current_syntax = 'irlensrun'
