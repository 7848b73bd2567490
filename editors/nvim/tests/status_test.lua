local Case = require('case')

local ONE_INST = '· 1 inst ·'

---Makes a folder whose compiler never answers.
---@param case test.Case
---@param timeout_seconds integer
local function write_hanging_project(case, timeout_seconds)
  local compiler = case:write('../hanging-clang', '#!/bin/sh\nexec sleep 600\n')
  vim.fn.setfperm(compiler, 'rwx------')
  case:write('irlens.toml', ('build_timeout = %d\nclang.path = %q\n'):format(timeout_seconds, compiler))
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('says that a first build failed, for that buffer alone', function(case)
    local editor = case:edit('faulty.c', 'int f(void) { return nonsense; }\n', { config = Case.TRUSTED })
    editor:await_status('irlens: wasm, build failed')
    editor:command('call cursor(1, 5)')
    editor:await_hover({ 'nonsense' })
    editor:command('checkhealth irlens')
    editor:await_that('the error in the health report', function()
      return editor:buffer_text():find('faulty.c`: build failed.*nonsense')
    end)
    editor:command('bwipeout')

    editor:open(case:write('healthy.c', Case.C))
    editor:await_text(ONE_INST)
    editor:await_status('irlens: wasm')
    editor:type('2GA nonsense;<Esc>')
    editor:await_status('irlens: wasm, stale, build failed')
  end)

  test('says that a first build timed out', function(case)
    write_hanging_project(case, 1)
    local editor = case:edit('a.c', Case.C, { config = Case.TRUSTED })
    editor:await_status('irlens: wasm, build timed out')
  end)

  test("is the current buffer's while another lacks its target", function(case)
    case:write('Cargo.toml', '[package]\nname = "lacking"\nversion = "0.1.0"\nedition = "2021"\n')
    -- No library is distributed for this target, so no machine has one.
    case:write('irlens.toml', 'cargo.target = "wasm64-unknown-unknown"\n')
    local editor = case:edit('src/lib.rs', 'pub fn one() {}\n', { config = Case.TRUSTED })
    editor:await_status('irlens: wasm, toolchain missing')
    Case.contains(editor:take_warning(), 'wasm64-unknown-unknown')

    editor:open(case:write('healthy.c', Case.C))
    editor:await_text(ONE_INST)
    editor:await_status('irlens: wasm')
    Case.equal(editor:lua([[return require('irlens').status(vim.fn.bufnr('#'))]]), 'irlens: wasm, toolchain missing')
  end)

  test('shows a pin, and a restart says that it is lost', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text(ONE_INST)
    editor:command('Irlens pin')
    editor:await_status('irlens: pinned')
    editor:command('Irlens restart')
    Case.contains(editor:take_warning(), 'the pinned baseline of 1 file was lost')
    editor:await_text(ONE_INST)
    editor:await_status('')

    editor:command('Irlens pin')
    editor:await_status('irlens: pinned')
    editor:command('Irlens unpin')
    editor:await_status('')
    editor:command('Irlens restart')
    editor:await('luaeval("vim.lsp.get_client_by_id(2) == nil")', true)
  end)
end
