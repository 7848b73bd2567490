local Case = require('case')

local TRUSTED = { config = Case.TRUSTED }

local STEPS = [[
(module
  (func $spin (export "spin") (loop (br 0)))
  (func $steps (export "count steps") (param $left i32) (result i32)
    (if (i32.eqz (local.get $left)) (then unreachable))
    (loop $again
      (br_if $again
        (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (local.get $left)))
]]

local ECHO = [[
#include <stdio.h>
#include "first.h"
int main(int count, char **words) {
  for (int i = FIRST; i < count; i++) printf("\033[31m<%s>\n", words[i]);
  return 0;
}
]]

-- A module that exports one empty function, and what examples/profile.mjs would save after 37 calls of it.
local BINARY = '\0asm\1\0\0\0' .. '\1\4\1\96\0\0' .. '\3\2\1\0' .. '\7\5\1\1f\0\0' .. '\10\4\1\2\0\11'
local PROFILE = '7 1 6186510944411024338 -3277596222675745592 -1 37 37'

---@param case test.Case
---@param options test.Options
---@return test.Editor
local function edit_steps(case, options)
  local editor = case:edit('steps.wat', STEPS, options)
  editor:await_text('8 blocks')
  return editor
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('marks lenses and an open view, until an edit or clear', function(case)
    local editor = edit_steps(case, TRUSTED)
    editor:command('5 | Irlens show')
    editor:await('&filetype', 'irlens')
    editor:command([[Irlens run "count steps" -- 100]])
    editor:await_text('steps.wat executed 201 insts in 1 function. It returned 0.')
    editor:await_text('Hottest lines')
    Case.contains(editor:buffer_text(), ';; ran 100× · 200 executed  ◆ hot')
    for text, group in pairs({
      ['ran 100'] = 'Ran',
      ['◆ hot'] = 'Hot',
      ['never ran'] = 'NeverRan',
      ['Hottest'] = 'Heading',
    }) do
      editor:command(('call search("%s", "w")'):format(text))
      Case.equal(editor:eval('synIDattr(synID(line("."), col("."), 1), "name")'), 'irlens' .. group)
    end

    -- New lines above it, so that the view must keep to its function.
    editor:command('1wincmd w | call append(1, ["", "", ""]) | 2wincmd w')
    editor:await_text('The last run was of an older text')
    Case.contains(editor:buffer_text(), ';; steps')
    Case.lacks(editor:buffer_text(), '◆')
    editor:command('Irlens rerun')
    editor:await_text('Hottest lines')
    editor:await_gone('stale run')
    editor:command('Irlens clear')
    editor:await_gone('executed')
    Case.equal(editor:eval('winnr("$")'), 2)
  end)

  test('takes the counts out of a view whose function or server is gone', function(case)
    local editor = edit_steps(case, TRUSTED)
    editor:command([[Irlens run count\ steps -- 100]])
    editor:await_text('ran 1× · 201 executed')
    editor:command('3 | Irlens show')
    editor:await_text('Hottest lines')
    editor:command('1wincmd w | 2,$delete | call append(1, ")")')
    editor:await_text('may no longer hold')
    editor:command('undo')
    editor:await_text('Hottest lines')
    editor:command('Irlens restart')
    editor:await_gone('ran 1×')
  end)

  test('asks for trust, the function and its arguments', function(case)
    local headless = edit_steps(case, {})
    headless:command('Irlens run spin')
    Case.contains(headless:take_warning(), 'need a trusted folder')

    local editor = edit_steps(case, { ui = true })
    editor:type(':Irlens run<CR>')
    editor:await_text('irlens: run the code in')
    editor:await_text('3: Never')
    editor:type('1<CR>')
    editor:await_text('2: count steps (i32) -> i32')
    editor:type('2<CR>')
    editor:await_text('Arguments of count steps (i32) -> i32:')
    editor:type('7<CR>')
    editor:await_text('executed 15 insts')
    editor:type(':Irlens run co<Tab><CR>')
    editor:await_text('-> i32: 7')
    editor:type('0<CR>')
    editor:await_text('executed 141 insts')
  end)

  test('offers the function of a view first, and wants all its arguments', function(case)
    local editor = edit_steps(case, { config = Case.TRUSTED, ui = true })
    editor:command('5 | Irlens show')
    editor:await('&filetype', 'irlens')
    editor:type(':Irlens run<CR>')
    editor:await_text('1: count steps (i32) -> i32')
    editor:type('1<CR>')
    editor:await_text('Arguments of count steps')
    editor:type('<CR>')
    Case.contains(editor:take_warning(), 'takes 1 argument.')
  end)

  test('ends a run at the fuel of the settings', function(case)
    local editor = edit_steps(case, TRUSTED)
    editor:command([[lua require('irlens').configure({ run = { fuel = 1e4 } })]])
    editor:command('Irlens run spin')
    Case.contains(editor:take_warning(), 'the fuel ran out after 10,000')
  end)

  test('can be cancelled, and warns of a trap and of wrong arguments', function(case)
    local editor = edit_steps(case, TRUSTED)
    editor:command('Irlens rerun')
    Case.contains(editor:take_warning(), 'nothing has been run')
    editor:command('Irlens run spin')
    editor:await('execute("messages") =~ "Run of spin"', 1)
    editor:command('Irlens cancel')
    Case.contains(editor:eval('execute("messages")'), 'cancelled the run')
    editor:command([[Irlens run 'count steps' -- many]])
    Case.contains(editor:take_warning(), 'many')
    Case.equal(editor:count('ran '), 0)
    editor:command([[Irlens run 'count steps -- 0]])
    Case.contains(editor:take_warning(), 'not closed')
    editor:command([[Irlens run 'count steps' -- 0]])
    Case.contains(editor:take_warning(), 'Partial')
    editor:await_text('partial run')
  end)

  test('gives a C program its arguments, shows its output as text, and notices a header', function(case)
    case:write('first.h', '#define FIRST 1\n')
    local editor = case:edit('echo.c', ECHO, TRUSTED)
    editor:await_text('insts')
    editor:command([[Irlens run -- "two | words" '' % | 3]])
    editor:await_text('│ \\x1b[31m<two | words>\n│ \\x1b[31m<>\n│ \\x1b[31m<%>')
    editor:await_text('· ran 1×')
    Case.equal(editor:eval('[expand("%:t"), line(".")]'), { 'echo.c', 3 })
    editor:command('Irlens show')
    editor:await_text('Hottest lines')
    case:write('first.h', '#define FIRST 2\n')
    editor:await_text('The last run was of an older text')
  end)

  test('runs a binary, and loads a profile', function(case)
    local editor = case:edit('one.wasm', '', TRUSTED)
    local file = assert(io.open(case.folder .. '/one.wasm', 'wb'))
    file:write(BINARY)
    file:close()
    editor:command('edit! | Irlens run')
    editor:await_text('one.wasm executed 0 insts in 1 function.')

    case:write('my [1].profile', '1 2 3')
    Case.equal(editor:eval([[getcompletion('Irlens profile my\ [', 'cmdline')]]), { 'my\\ [1].profile' })
    editor:command([[Irlens profile my\ [1].profile]])
    Case.contains(editor:take_warning(), 'profile')
    editor:await_text('it is no profile')
    Case.equal(editor:count('one.wasm executed'), 0)
    case:write('my [1].profile', PROFILE)
    editor:command([[Irlens profile 'my [1].profile']])
    editor:await_text('Profile my [1].profile, at')
    editor:await_text('\n 37  ')
  end)
end
