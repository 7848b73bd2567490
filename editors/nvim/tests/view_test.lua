local Case = require('case')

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
    for pattern, group in pairs({ ['^;;'] = 'Comment', ['^block0'] = 'Block', ['i32\\.add v'] = 'Operator' }) do
      editor:lua('vim.fn.cursor(1, 1) vim.fn.search(...)', pattern)
      Case.equal(editor:eval('synIDattr(synID(line("."), col("."), 1), "name")'), 'irlens' .. group)
    end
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

  test('says when there is nothing to show', function(case)
    local editor = case:edit('notes.txt', 'text')
    editor:command('Irlens show')
    Case.contains(editor:take_warning(), 'no server is attached')
    editor:open(case:write('a.wat', '(module)'))
    editor:await('luaeval("#vim.lsp.get_clients({ bufnr = 0 })")', 1)
    editor:command('Irlens show')
    Case.contains(editor:take_warning(), 'function')
  end)
end
