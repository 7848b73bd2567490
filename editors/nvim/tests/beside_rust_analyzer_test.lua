-- irlens and the real rust-analyzer on one crate. Both run cargo, which locks the folder that it builds in.
local Case = require('case')
local Gate = require('gate')

local MANIFEST = '[package]\nname = "parts"\nversion = "0.1.0"\nedition = "2021"\n'

local LIBRARY = [[
/// Adds up the parts.
#[inline(never)]
pub fn combine(left: i32, right: i32) -> i32 {
    left * right
}

fn forgotten() {}

#[test]
fn combines() {}
]]

-- irlens builds for WebAssembly and rust-analyzer for the host, so the target tells whose build this is.
local BUILD_SCRIPT = [[
fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    if std::env::var("TARGET").unwrap().starts_with("wasm32") { %s } else { %s }
}
]]

-- rust-analyzer offers its lenses only to a client that has their commands. It is spared the standard library's
-- source, which is slow to index and may not be installed.
local CONFIG = [[
  vim.lsp.config('rust_analyzer', {
    cmd = { vim.env.RUST_ANALYZER },
    filetypes = { 'rust' },
    root_markers = { 'Cargo.toml' },
    capabilities = { experimental = { commands = { commands = { 'rust-analyzer.runSingle' } } } },
    settings = { ['rust-analyzer'] = { cargo = { sysroot = vim.NIL }, procMacro = { enable = false } } },
    init_options = { cargo = { sysroot = vim.NIL }, procMacro = { enable = false } },
  })
  vim.lsp.enable('rust_analyzer')
  vim.diagnostic.config({ virtual_text = { source = true } })
]]

local ONE_INST, TWO_INSTS = '2 blocks · 1 inst · 0 calls', '2 blocks · 2 insts (+1) · 0 calls'
-- Only `cargo check` finds this, so it shows that a build of rust-analyzer has ended.
local CHECK_WARNING = 'rustc: function `forgotten` is never used'

---@class test.CrateGates
---@field irlens test.Gate
---@field rust_analyzer test.Gate

---@param case test.Case
---@return test.CrateGates
local function write_crate(case)
  local gates = { irlens = Gate.new(case, 'irlens'), rust_analyzer = Gate.new(case, 'rust-analyzer') }
  case:write('Cargo.toml', MANIFEST)
  -- Rust's linker cannot write below a folder with `%` in its name, as the workspace has.
  case:write('.cargo/config.toml', ('build.target-dir = %q\n'):format(case.home .. '/target'))
  case:write('build.rs', BUILD_SCRIPT:format(gates.irlens:in_rust(), gates.rust_analyzer:in_rust()))
  return gates
end

---@param case test.Case
---@return test.Editor
local function start(case)
  return case:edit('src/lib.rs', LIBRARY, { config = Case.TRUSTED .. CONFIG })
end

---Switches on the lenses of all servers, as a user of rust-analyzer does.
---@param editor test.Editor
local function show_all_lenses(editor)
  editor:lua(vim.fn.has('nvim-0.12') == 1 and 'vim.lsp.codelens.enable(true)' or 'vim.lsp.codelens.refresh()')
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('it checks the crate while the build of irlens is held, and then both lenses and hovers show', function(case)
    local gates = write_crate(case)
    gates.irlens:close()
    gates.rust_analyzer:close()
    local editor = start(case)
    gates.irlens:await_build(editor)
    gates.rust_analyzer:open()
    editor:await_text(CHECK_WARNING)
    editor:await_status('irlens: wasm, building')
    Case.equal(editor:count(ONE_INST), 0)

    gates.irlens:open()
    editor:await_text(ONE_INST)
    show_all_lenses(editor)
    editor:await_text('Run Test')
    Case.equal(editor:count(ONE_INST), 1)
    editor:command('call cursor(3, 8)')
    editor:await_hover({ 'Adds up the parts.', 'i32.mul' })
  end)

  test('irlens builds an edit while its build is held', function(case)
    local gates = write_crate(case)
    gates.rust_analyzer:close()
    local editor = start(case)
    gates.rust_analyzer:await_build(editor)
    editor:await_text(ONE_INST)
    editor:type('4GA ^ left<Esc>')
    editor:await_text(TWO_INSTS)
    Case.equal(editor:count(CHECK_WARNING), 0)

    gates.rust_analyzer:open()
    editor:await_text(CHECK_WARNING)
  end)
end
