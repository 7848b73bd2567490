local Case = require('case')

---@param editor test.Editor
---@param command string
---@return string[] names
local function report(editor, command)
  editor:command('cclose | call setqflist([], "f")')
  editor:command(command)
  editor:await('&buftype', 'quickfix')
  return editor:eval([[map(getqflist(), {_, item -> matchstr(item.text, '^.\{-}\ze: ')})]])
end

local CALLER = [[
(module
  (func $caller (call $caller) (call $caller)))
]]

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('fills the quickfix list largest first, and jumps', function(case)
    local other = case:write('sub dir/b|%#.wat', CALLER)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    Case.equal(report(editor, 'Irlens report'), { 'square_twice', 'caller', 'add' })
    editor:await_text('sub dir/b|%#.wat|2| caller: 2 insts · 2 blocks · 2 calls')
    editor:await_text('irlens: 3 functions, 6 insts')
    editor:type('j<CR>')
    editor:await('[expand("%:p"), line(".")]', { other, 2 })
    Case.equal(report(editor, 'Irlens report calls'), { 'caller', 'add', 'square_twice' })
  end)

  test('counts unsaved text and compiled C', function(case)
    case:write('b.c', 'int f(int a, int b) { return (a * b) ^ a; }')
    local editor = case:edit('a.wat', Case.WAT, { config = Case.TRUSTED })
    editor:await_text('3 insts')
    editor:type('4Goi32.eqz i32.eqz i32.eqz<Esc>')
    Case.equal(report(editor, 'Irlens report'), { 'add', 'square_twice', 'f' })
    editor:await_text('f: 2 insts')
  end)

  test('says why a function has no code as its lens does', function(case)
    case:write(
      'b.c',
      [[
static int twice(int a) { return a * a; }
static int spare(int a) { return a ^ 5; }
int f(int a) { return twice(a) + 1; }
#ifdef ABSENT
int g(void) { return 1; }
#endif
]]
    )
    local editor = case:edit('a.wat', Case.WAT, { config = Case.TRUSTED })
    editor:await_text('3 insts')
    report(editor, 'Irlens report')
    local texts = editor:eval([[join(map(getqflist(), 'v:val.text'), "\n")]])
    Case.contains(texts, 'bytes · inlined into f')
    Case.contains(texts, 'bytes · no caller after optimisation')
    Case.contains(texts, 'g: not compiled: #if defined(ABSENT) is false')
  end)

  test('works before any file is open, with what has no counts last', function(case)
    case:write('a.wat', '(module (func $broken i32.nonsense))')
    case:write('b.wat', CALLER)
    local editor = case:start()
    Case.equal(vim.list_slice(report(editor, 'Irlens report'), 1, 2), { 'caller', 'broken' })
    Case.equal(editor:eval('getqflist()[-1].type'), 'E')
  end)

  test('leaves the cursor to someone who has moved on', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    editor:command('Irlens report | 4')
    editor:await('winnr("$")', 2)
    Case.equal(editor:eval('[&buftype, line(".")]'), { '', 4 })
  end)

  test('keeps names as text', function(case)
    local editor = case:edit('a.wat', [[(module (func $"a|b %{1+1} <CR>\n\1b[31m"))]])
    editor:await_text('2 blocks')
    Case.equal(report(editor, 'Irlens report'), { [[a|b %{1+1} <CR>\x0a\x1b[31m]] })
    editor:command('cfirst | Irlens show')
    editor:await('&filetype', 'irlens')
    Case.contains(editor:buffer_text(), 'a|b %{1+1} <CR>')
  end)

  test('lists the functions of a binary without a place to jump to', function(case)
    local module = '\0asm\1\0\0\0' .. '\1\4\1\96\0\0' .. '\3\2\1\0' .. '\10\4\1\2\0\11'
    local file = assert(io.open(case.folder .. '/a.wasm', 'wb'))
    file:write(module)
    file:close()
    local editor = case:start()
    Case.equal(report(editor, 'Irlens report'), { 'func[0]' })
    Case.equal(editor:eval('[getqflist()[0].module, getqflist()[0].valid]'), { 'a.wasm', 0 })
  end)

  test('says when there are no functions', function(case)
    local editor = case:start()
    editor:command('Irlens report')
    editor:await('execute("messages") =~ "no functions in"', 1)
  end)
end
