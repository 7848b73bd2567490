local Case = require('case')

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('of each language has a lens, and the edit that it suggests gives a delta', function(case)
    local editor = case:start({ config = Case.TRUSTED })
    for language, edit in pairs({
      c = '$-2substitute/int hash/unsigned hash/',
      rust = '$-4substitute/0..count/0..count.min(values.len())/',
      wat = '$-2delete',
    }) do
      editor:command('Irlens sample ' .. language)
      editor:command('only!')
      editor:await_text(' insts ·')
      editor:command(edit)
      editor:await_text(' (-')
      editor:command('write')
    end
    Case.equal(vim.fn.readdir(case.folder), { '.git' })

    editor:command('%bwipeout | Irlens sample c')
    Case.contains(editor:buffer_text(), 'table, unsigned hash')
  end)
end
