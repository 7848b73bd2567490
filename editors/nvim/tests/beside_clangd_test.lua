-- irlens and the real clangd on one buffer. clangd has no lenses, so its inlay hints stand in for them.
local Case = require('case')
local Gate = require('gate')

local C = [[
/// Adds up the parts.
int combine(int left, int right) {
  return left * right;
}
int twice(int a) { return combine(a, 2); }
]]

local CONFIG = [[
  vim.lsp.config('clangd', { cmd = { %q, '--log=error' }, filetypes = { 'c' }, root_markers = { '.git' } })
  vim.lsp.enable('clangd')
  vim.lsp.inlay_hint.enable()
  vim.diagnostic.config({ virtual_text = { source = true } })
]]

local ONE_INST, TWO_INSTS = '2 blocks · 1 inst · 0 calls', '2 blocks · 2 insts (+1) · 0 calls'
local CLANGD_HINT = 'combine(left: a, right: 2)'
local CLANGD_WARNING = 'clang: Division by zero'

---Returns once both servers have drawn their part.
---@param case test.Case
---@return test.Editor
local function start(case)
  local clangd = case:write_program('clangd', 'echo $$ >"$0.pid"; exec "$CLANGD" "$@"')
  local editor = case:edit('a.c', C, { config = Case.TRUSTED .. CONFIG:format(clangd) })
  editor:await_text(ONE_INST)
  editor:await_text(CLANGD_HINT)
  return editor
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('lenses, hints and both hovers show', function(case)
    local editor = start(case)
    Case.equal(editor:count(ONE_INST), 1)
    editor:command('call cursor(2, 5)')
    editor:await_hover({ 'Adds up the parts.', 'i32.mul' })
  end)

  test('clangd checks an edit while the build of irlens is held', function(case)
    local gate = Gate.new(case, 'clang')
    case:run_before_clang(gate:in_shell())
    local editor = start(case)

    gate:close()
    editor:type('3G$i ^ left<Esc>')
    gate:await_build(editor)
    editor:type('Goint broken(int a) { return a / 0; }<Esc>')
    editor:await_text(CLANGD_WARNING)
    editor:await_status('irlens: wasm, building')
    gate:open()
    editor:await_text(TWO_INSTS)
  end)

  test('irlens builds an edit while clangd is halted', function(case)
    local editor = start(case)
    local clangd = assert(tonumber(vim.fn.readfile(case.home .. '/clangd.pid')[1]))

    vim.uv.kill(clangd, 'sigstop')
    -- A halted process would outlive a test that fails.
    local has_passed, failure = pcall(function()
      editor:type('3G$i ^ left<Esc>Goint broken(int a) { return a / 0; }<Esc>')
      editor:await_text(TWO_INSTS)
      Case.equal(editor:count(CLANGD_WARNING), 0)
    end)
    vim.uv.kill(clangd, 'sigcont')
    assert(has_passed, failure)
    editor:await_text(CLANGD_WARNING)
  end)
end
