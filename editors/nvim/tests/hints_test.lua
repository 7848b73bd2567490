local Case = require('case')

local INDEXED = [[
#[inline(never)]
pub fn total(cells: &[u32], length: usize) -> u32 {
    let mut sum = 0;
    for at in 0..length { sum += cells[at * 2]; }
    sum
}
]]

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('show by default, explain themselves, move and go', function(case)
    case:name_target('wasm')
    local editor = case:edit('a.rs', INDEXED, { config = Case.TRUSTED })
    editor:await_text('cells[at * 2]; } bounds check')
    editor:await_text('· 1 bounds check')
    Case.equal(editor:lua('return vim.lsp.inlay_hint.is_enabled({ bufnr = 0 })'), false)

    editor:type('4G')
    editor:await('line(".")', 4)
    editor:type(':Irlens why<CR>')
    editor:await_text('panic_bounds_check')
    editor:type('k')
    editor:await('winnr("$")', 1)

    editor:lua([[require('irlens').configure({ inlayHints = { enabled = true } }) vim.lsp.inlay_hint.enable()]])
    editor:await_that('the copy of the lens', function()
      return editor:count('addr op') == 2
    end)
    Case.equal(editor:lua('return #vim.lsp.inlay_hint.get({ bufnr = 0 })'), 1)
    editor:lua('vim.lsp.inlay_hint.enable(false)')

    editor:type('3Go    oops<Esc>')
    editor:await_text('cells[at * 2]; } stale · bounds check')
    editor:type('ddccfor cell in cells.iter().take(length) { sum += cell; }<Esc>')
    editor:await_gone('stale')
    Case.equal(editor:count('} bounds check'), 0)

    editor:command('Irlens hints costs')
    editor:await_that('the costs', function()
      return editor:screen():find('cell; } %d+ insts')
    end)
    editor:command('Irlens hints off')
    editor:await_text('cell; }\n')
  end)
end
