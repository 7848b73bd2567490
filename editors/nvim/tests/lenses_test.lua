local Case = require('case')

local ADD, SQUARE = '2 blocks · 1 inst · 0 calls · 0 addr ops', '2 blocks · 3 insts · 0 calls'

-- A second and slower server, in the editor's own process, that offers a lens and counts the requests for it.
local OTHER_SERVER = [[
  vim.g.other_requests = 0
  vim.lsp.config('other', { filetypes = { 'wat' }, cmd = function()
    local place = { line = 2, character = 0 }
    local answers = {
      initialize = { capabilities = { codeLensProvider = {} } },
      ['textDocument/codeLens'] = { { range = { start = place, ['end'] = place }, command = { title = 'Other lens', command = 'x' } } },
    }
    return {
      request = function(method, _, respond)
        vim.g.other_requests = vim.g.other_requests + (method == 'textDocument/codeLens' and 1 or 0)
        vim.defer_fn(function() respond(nil, answers[method]) end, 300)
        return true
      end,
      notify = function() return true end,
      is_closing = function() return false end,
      terminate = function() end,
    }
  end })
  vim.lsp.enable('other')
]]

local ON_ATTACH = [[vim.api.nvim_create_autocmd('LspAttach', { callback = function(event) %s end })]]
local WAYS_TO_SWITCH_ON = vim.fn.has('nvim-0.12') == 1
    and {
      { name = 'everywhere', config = 'vim.lsp.codelens.enable(true)' },
      { name = 'by buffer', config = ON_ATTACH:format('vim.lsp.codelens.enable(true, { bufnr = event.buf })') },
    }
  or {
    {
      name = 'by refreshing',
      config = ON_ATTACH:format('if #vim.lsp.get_clients() == 2 then vim.lsp.codelens.refresh() end'),
    },
  }

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('appear on WAT, follow typing and go stale when it breaks', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text(ADD)
    editor:await_text(SQUARE)
    editor:type('4Goi32.eqz')
    editor:await_text('· 2 insts')
    Case.equal(editor:eval('mode()'), 'i')
    editor:type(' i32.nonsense<Esc>')
    editor:await_text('· stale')
    editor:await_status('irlens: stale')
    Case.equal(editor:count('· stale'), 1)
    editor:type('u')
    editor:await_gone('· stale')
    editor:await_status('')
  end)

  test('appear on a script, and on its first line', function(case)
    local editor = case:edit('a.wast', '(module (func $a nop) (func $b (result i32) (i32.eqz (i32.const 1))))')
    editor:await_text(' | 2 blocks')
  end)

  test('appear on C and follow its background builds', function(case)
    local editor = case:edit('a.c', Case.C, { config = Case.TRUSTED })
    editor:await_text('2 blocks · 1 inst ·')
    editor:type('2G$i ^ a<Esc>')
    editor:await_text('· 2 insts')
    editor:type('A oops<Esc>')
    editor:await_text('· stale')
    editor:type('u')
    editor:await_gone('· stale')
  end)

  test('appear on C++ and Rust', function(case)
    local editor = case:edit('a.cpp', 'namespace n { ' .. Case.C .. '}', { config = Case.TRUSTED })
    editor:await_text('2 blocks · 1 inst ·')
    case:edit('a.rs', 'pub fn twice(a: i32) -> i32 { a * 2 }'):await_text('source: 1 op')
  end)

  test('never leave the screen while their line is edited', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text(ADD)
    editor:type('2GA')
    for key in (' ;; note'):gmatch('.') do
      editor:type(key)
      Case.equal(editor:count(ADD), 1)
    end
    editor:type('<Esc>O<CR><Esc>')
    Case.equal(editor:count(ADD), 1)
  end)

  test('go with their function, and follow a reload', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text(ADD)
    editor:type('2G4dd')
    editor:await_gone(ADD)
    editor:await_text(SQUARE)
    editor:command('edit!')
    editor:await_text(ADD)
    editor:command('bwipeout!')
    editor:open('a.wat')
    editor:await_text(ADD)
  end)

  test('stand where the user wants them', function(case)
    case:edit('a.wat', Case.WAT, { config = [[vim.g.irlens_lens_position = 'eol']] }):await_text('i32) ' .. ADD)
    local editor = case:edit('a.wat', Case.WAT, { config = [[vim.g.irlens_lens_position = 'above']] })
    editor:await_text('\n  ' .. ADD .. '\n  (func $add')
  end)

  test("neither ask for another server's nor switch them on", function(case)
    local editor = case:edit('a.wat', Case.WAT, { config = OTHER_SERVER })
    editor:await('luaeval("#vim.lsp.get_clients({ bufnr = 0 })")', 2)
    editor:type('4Goi32.eqz<Esc>')
    editor:await_text('· 2 insts')
    Case.equal(editor:eval('g:other_requests'), 0)
  end)

  for _, way in ipairs(WAYS_TO_SWITCH_ON) do
    test("stand once beside another server's that are switched on " .. way.name, function(case)
      local editor = case:edit('a.wat', Case.WAT, { config = OTHER_SERVER .. way.config })
      editor:await_text('Other lens')
      editor:await_text(SQUARE)
      Case.equal(editor:count(SQUARE), 1)
      editor:command('2 | lua vim.lsp.codelens.run()')
      editor:await('&filetype', 'irlens')
      editor:command('quit | Irlens toggle')
      editor:await_gone(SQUARE)
      Case.equal(editor:count('Other lens'), 1)
    end)
  end

  test("work beside the user's own on_attach", function(case)
    local config = [[vim.lsp.config('*', { on_attach = function() vim.g.attached = true end })]]
    local editor = case:edit('a.wat', Case.WAT, { config = config })
    editor:await_text(ADD)
    Case.equal(editor:eval('g:attached'), true)
  end)

  test('come with a hover', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text(ADD)
    editor:type('6Gf$lK')
    editor:await('winnr("$")', 2)
    editor:type('K')
    editor:await('&filetype', 'markdown')
    Case.contains(editor:buffer_text(), 'square_twice')
    Case.contains(editor:buffer_text(), 'i32.mul')
  end)
end
