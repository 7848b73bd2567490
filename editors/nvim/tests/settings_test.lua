local Case = require('case')

---@param settings table
---@return test.Options
local function with(settings)
  return { config = ([[vim.lsp.config('irlens', { settings = { irlens = %s } })]]):format(vim.inspect(settings)) }
end

---@param editor test.Editor
---@param changes table
local function configure(editor, changes)
  editor:lua([[require('irlens').configure(...)]], changes)
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('apply at the start, without a restart, and to later servers', function(case)
    local editor = case:edit('a.wat', Case.WAT, with({ lens = { counts = { 'calls', 'insts' } } }))
    editor:await_text('0 calls · 1 inst\n')
    configure(editor, { lens = { counts = { 'insts' } } })
    editor:await_gone('0 calls')
    configure(editor, { lens = { minInsts = 2 } })
    editor:await_gone('1 inst\n')
    editor:await_text('3 insts\n')
    Case.equal(editor:lua('return vim.lsp.get_clients()[1].id'), 1)

    editor:open(case:write('../elsewhere/b.wat', Case.WAT))
    editor:await_text('3 insts\n')
    Case.equal(editor:count('1 inst\n'), 0)
  end)

  test('may be changed through vim.lsp.config, and may be empty', function(case)
    local editor = case:edit('a.wat', Case.WAT, with({ lens = {} }))
    editor:await_text('3 insts')
    editor:lua([[
      vim.lsp.config('irlens', { settings = { irlens = { languages = { 'c' } } } })
      require('irlens').configure()
    ]])
    editor:await_gone('3 insts')
  end)

  test('that are bad get one message and the default', function(case)
    local editor = case:edit('a.wat', Case.WAT, with({ lens = { minInsts = 'many' } }))
    editor:await_text('1 inst ·')
    Case.contains(editor:take_warning(), 'minInsts')
  end)

  test('are what toggle changes', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    editor:command('Irlens toggle')
    editor:await_gone('3 insts')
    editor:command('Irlens toggle')
    editor:await_text('3 insts')
  end)

  test('can swap lenses for inlay hints', function(case)
    local editor = case:edit('a.wat', Case.WAT, with({ lens = { enabled = false }, inlayHints = { enabled = true } }))
    editor:await('luaeval("#vim.lsp.get_clients({ bufnr = 0 })")', 1)
    editor:lua('vim.lsp.inlay_hint.enable()')
    editor:await_text('3 insts')
    Case.equal(editor:count('3 insts'), 1)
    editor:lua('vim.lsp.inlay_hint.enable(false)')
    editor:await_gone('3 insts')
  end)
end
