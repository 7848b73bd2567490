local Case = require('case')

local BUDGET = '[[budget]]\nfunctions = "combine"\ninsts = 1\n'
local WARNINGS =
  [[luaeval('vim.iter(vim.diagnostic.get(0)):map(function(found) return { found.lnum, found.severity, found.code } end):totable()')]]

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  for _, language in ipairs({
    { file = 'a.wat', text = Case.WAT, keys = '4Goi32.eqz<Esc>' },
    { file = 'a.c', text = Case.C, keys = '2G$i ^ a<Esc>' },
  }) do
    test('appear on typing and clear on saving ' .. language.file, function(case)
      local editor = case:edit(language.file, language.text, { config = Case.TRUSTED })
      editor:await_text('· 1 inst ·')
      editor:type(language.keys)
      editor:await_text('· 2 insts (+1) ·')
      editor:command('write')
      editor:await_text('· 2 insts ·')
    end)
  end

  test('outlast a save while the baseline is pinned', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('· 1 inst ·')
    editor:command('Irlens pin')
    editor:await('execute("messages") =~ "irlens: pinned the baseline of 1 file"', 1)
    editor:command([[call append(4, 'i32.eqz') | write | call append(4, 'i32.eqz')]])
    editor:await_text('· 3 insts (+2) ·')
    editor:command('Irlens unpin')
    editor:await_text('· 3 insts (+1) ·')
    editor:command('Irlens unpin')
    editor:await('execute("messages") =~ "no baseline was pinned"', 1)
  end)

  test('can be switched off', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('· 1 inst ·')
    editor:type('4Goi32.eqz<Esc>')
    editor:await_text('· 2 insts (+1) ·')
    editor:lua([[require('irlens').configure({ delta = { base = 'off' } })]])
    editor:await_text('· 2 insts ·')
  end)

  test('cannot be pinned without a server', function(case)
    local editor = case:edit('notes.txt', 'text')
    editor:command('Irlens pin')
    Case.contains(editor:take_warning(), 'no server is running')
  end)

  test('that break a budget are a warning on the function', function(case)
    case:write('irlens.toml', BUDGET)
    local editor = case:edit('a.c', Case.C, { config = Case.TRUSTED })
    editor:await_text('· 1 inst ·')
    editor:type('2G$i ^ a<Esc>')
    editor:await(WARNINGS, { { 0, vim.diagnostic.severity.WARN, 'budget' } })
    editor:type('u')
    editor:await(WARNINGS, {})
  end)
end
