local Case = require('case')

---@param editor test.Editor
---@param pattern string
local function move_to(editor, pattern)
  Case.equal(editor:lua('vim.fn.cursor(1, 1) return vim.fn.search(...) > 0', pattern), true)
end

---@param editor test.Editor
---@param line integer
local function show(editor, line)
  editor:command(('%d | Irlens show'):format(line))
  editor:await('&filetype', 'irlens')
end

local PLACE = '[expand("%:t"), winnr(), winnr("$"), line("."), col(".")]'

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('opens from the lens, beside the source and read-only', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    editor:command('2 | lua vim.lsp.codelens.run()')
    editor:await('&filetype', 'irlens')
    Case.contains(editor:buffer_text(), ';; add')
    Case.contains(editor:buffer_text(), 'i32.add v')
    Case.equal(
      editor:eval('[winlayout()[0], winnr(), &modifiable, &buftype, &buflisted]'),
      { 'row', 2, 0, 'nofile', 0 }
    )
    editor:type('q')
    editor:await('[winnr("$"), len(getbufinfo())]', { 1, 1 })
  end)

  test('shows the function at the cursor, and keeps to one window', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    for _, step in ipairs({ { 7, 'square_twice' }, { 4, 'add' }, { 4, 'add' } }) do
      editor:command(('1wincmd w | %d | Irlens show'):format(step[1]))
      editor:await('bufname()', 'irlens://' .. step[2])
      Case.equal(editor:eval('winnr("$")'), 2)
    end
    editor:command('tabedit a.wat | 4 | Irlens show')
    editor:await('[tabpagenr(), &filetype]', { 2, 'irlens' })
  end)

  test('shows compiled C', function(case)
    local editor = case:edit('a.c', Case.C, { config = Case.TRUSTED })
    editor:await_text('1 inst ·')
    editor:command('Irlens show')
    editor:await('&filetype', 'irlens')
    Case.contains(editor:buffer_text(), 'i32.mul v')
  end)

  test('is highlighted', function(case)
    local editor = case:edit('a.wat', '(module (func $"a b" (param i32)\n(call $"a b" (i32.eqz (local.get 0)))))')
    editor:await_text('2 insts')
    show(editor, 1)
    for pattern, group in pairs({
      ['^;;'] = 'Comment',
      ['^block0'] = 'Block',
      ['i32\\.eqz v'] = 'Operator',
      ['$a \\zsb v'] = 'Name',
      ['$a b \\zsv'] = 'Value',
      ['\\d  ;; \\zscall'] = 'Mark',
      ['^  ;; \\zs2:'] = 'SourceLine',
      ['Kinds'] = 'Heading',
    }) do
      move_to(editor, pattern)
      Case.equal(editor:eval('synIDattr(synID(line("."), col("."), 1), "name")'), 'irlens' .. group)
    end
    editor:command('set filetype=text')
    Case.equal(editor:eval('maparg("q") .. maparg("<CR>")'), '')
  end)

  test('leads from an instruction to its source line', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    show(editor, 2)
    editor:type('gg<CR>')
    editor:await('execute("messages") =~ "has no source line"', 1)
    move_to(editor, '= i32\\.add')
    editor:type('<CR>')
    editor:await(PLACE, { 'a.wat', 1, 2, 5, 5 })

    editor:command('edit other.txt | wincmd p')
    editor:type('<CR>')
    editor:await(PLACE, { 'a.wat', 1, 2, 5, 5 })

    -- Before the view has been renewed, and with no window for the source.
    editor:command([[call append(0, ['', '']) | hide | execute "normal \<CR>"]])
    editor:await(PLACE, { 'a.wat', 1, 2, 7, 5 })
  end)

  test('leads from an inlined instruction to the call in C', function(case)
    case:write('mix.h', 'static inline int mix(int a, int b) {\n  return a ^ b;\n}\n')
    local text = '#include "mix.h"\nint combine(int a, int b) {\n  return mix(a, b) * a;\n}\n'
    local editor = case:edit('a.c', text, { config = Case.TRUSTED })
    editor:await_text('2 insts')
    show(editor, 2)
    move_to(editor, '= i32\\.xor')
    editor:type('<CR>')
    editor:await(PLACE, { 'a.c', 1, 2, 3, 3 })
  end)

  test('says when there is nothing to show', function(case)
    local editor = case:edit('notes.txt', 'text')
    editor:command('Irlens show')
    Case.contains(editor:take_warning(), 'this command needs a Rust')
    editor:open(case:write('a.wat', '(module)'))
    editor:await('luaeval("#vim.lsp.get_clients({ bufnr = 0 })")', 1)
    editor:command('Irlens show')
    Case.contains(editor:take_warning(), 'function')
  end)
end
