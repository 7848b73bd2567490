local Case = require('case')

local QUESTION, COMPILED, UNTRUSTED = 'irlens: compile the code in', '2 blocks · 1 inst ·', 'irlens: not trusted'

-- Counts the questions, and still asks them.
local COUNTING = [[
  vim.g.questions = 0
  local select = vim.ui.select
  vim.ui.select = function(...)
    vim.g.questions = vim.g.questions + 1
    select(...)
  end
]]

local WITH_UI, HEADLESS = { ui = true, config = COUNTING }, { config = COUNTING }

---@param editor test.Editor
---@param number integer
local function answer(editor, number)
  editor:await_text(QUESTION)
  editor:await_text('3: Never')
  editor:type(number .. '<CR>')
  editor:await_gone(QUESTION)
end

---@param editor test.Editor
---@param questions integer how many were asked
local function check_untrusted(editor, questions)
  editor:await_status(UNTRUSTED)
  editor:await_text('source: 1 op')
  Case.equal(editor:eval('g:questions'), questions)
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('is not asked without a UI, and the command grants and revokes it for good', function(case)
    local editor = case:edit('a.c', Case.C, HEADLESS)
    check_untrusted(editor, 0)
    editor:command('Irlens trust')
    editor:await_text(COMPILED)
    case:edit('a.c', Case.C):await_text(COMPILED)

    editor:command('Irlens trust revoke')
    check_untrusted(editor, 0)
    check_untrusted(case:edit('a.c', Case.C, WITH_UI), 0)
  end)

  test('is asked for C and not for WAT, once, and remembered', function(case)
    case:name_target('wasm')
    local editor = case:edit('a.wat', Case.WAT, WITH_UI)
    editor:await_text('3 insts')
    Case.equal(editor:eval('g:questions'), 0)
    editor:open(case:write('a.c', Case.C))
    answer(editor, 1)
    editor:await_text(COMPILED)
    editor:open(case:write('sub/b.c', 'int f(int a, int b) { return (a * b) ^ a; }'))
    editor:await_text('2 insts')
    Case.equal(editor:eval('g:questions'), 1)

    local later = case:edit('a.c', Case.C, WITH_UI)
    later:await_text(COMPILED)
    Case.equal(later:eval('g:questions'), 0)
  end)

  test('"Not now" holds until Neovim ends, and "Never" beyond', function(case)
    local editor = case:edit('a.c', Case.C, WITH_UI)
    answer(editor, 2)
    editor:open(case:write('b.c', Case.C))
    check_untrusted(editor, 1)

    local second = case:edit('a.c', Case.C, WITH_UI)
    answer(second, 3)
    check_untrusted(second, 1)
    check_untrusted(case:edit('a.c', Case.C, WITH_UI), 0)
  end)

  test('is not asked in the middle of typing', function(case)
    case:write('a.c', Case.C)
    local editor = case:start(WITH_UI)
    editor:type(':edit a.c<CR>A')
    check_untrusted(editor, 0)
    editor:type('<Esc>')
    answer(editor, 2)
  end)

  test('holds for one folder, not for a project inside it', function(case)
    local editor = case:start(HEADLESS)
    editor:command('Irlens trust')
    editor:open(case:write('a.c', Case.C))
    editor:await_text(COMPILED)
    case:write('cloned/.git/HEAD', '')
    editor:open(case:write('cloned/a.c', Case.C))
    check_untrusted(editor, 0)
  end)

  test("comes neither from settings nor from the workspace's files", function(case)
    local grant = [[vim.lsp.config('irlens', { init_options = { trusted = true } })]]
    case:write('.nvim.lua', grant)
    case:write('irlens/trust.json', vim.json.encode({ [case.folder] = true }))
    local config = COUNTING .. [[vim.lsp.config('irlens', { settings = { irlens = { trusted = true } } })]]
    local editor = case:edit('a.c', Case.C, { config = config })
    Case.contains(editor:take_warning(), 'trusted')
    check_untrusted(editor, 0)
  end)

  test('does not come from a damaged record, which is then replaced', function(case)
    case:write('../state/nvim/irlens/trust.json', '{"cut off')
    local editor = case:edit('a.c', Case.C, HEADLESS)
    check_untrusted(editor, 0)
    editor:command('Irlens trust')
    case:edit('a.c', Case.C):await_text(COMPILED)
  end)

  test("from the user's init_options needs no question, and outlasts revoke", function(case)
    case:name_target('wasm')
    local editor = case:edit('a.c', Case.C, { ui = true, config = COUNTING .. Case.TRUSTED })
    editor:await_text(COMPILED)
    Case.equal(editor:eval('g:questions'), 0)
    editor:command('Irlens trust revoke')
    Case.contains(editor:take_warning(), 'init_options.trusted')
  end)
end
