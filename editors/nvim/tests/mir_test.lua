local Case = require('case')

local RUST = [[
pub fn first<T>(pair: &(u8, T)) -> u8 {
    pair.0
}
#[inline(never)]
pub fn plain(pair: &(u8, u32)) -> u32 {
    pair.1
}
]]

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('opens from its lens and on demand, and follows edits', function(case)
    case:name_target('wasm')
    local editor = case:edit('lib.rs', RUST, { config = Case.TRUSTED })
    editor:await_text('MIR: 1 block · 2 insts · 0 calls · 1 addr op · ')
    editor:command('1 | lua vim.lsp.codelens.run()')
    editor:await_text('_0 = copy ((*_1).0: u8)')

    editor:command('1wincmd w | 6 | Irlens mir')
    editor:await_text('_0 = copy ((*_1).1: u32)')
    editor:command('1wincmd w | 6s/pair.1/!pair.1/')
    editor:await_text('_0 = Not(')
  end)
end
