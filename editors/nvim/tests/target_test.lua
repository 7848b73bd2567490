local Case = require('case')

local WASM, THUMB, TRIPLE = '2 blocks · 1 inst ·', '· thumb', 'thumbv7em-none-eabihf'
local OFFER, NATIVE_LINE = '1: Measure native code', 'target = "native"\n'
local HEADLESS, WITH_UI = { config = Case.TRUSTED }, { config = Case.TRUSTED, ui = true }

---@param case test.Case
---@param editor test.Editor
---@param expected string
local function await_settings(case, editor, expected)
  editor:await_that(('irlens.toml to be %q'):format(expected), function()
    return case:read('irlens.toml') == expected
  end)
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('is offered after typing has ended, and one answer switches to native code', function(case)
    case:write('a.c', Case.C)
    local editor = case:start(WITH_UI)
    editor:type(':edit a.c<CR>A')
    editor:await_status('irlens: wasm')
    editor:await_text(WASM)
    Case.equal(editor:count(OFFER), 0)
    editor:type('<Esc>')
    editor:await_text(OFFER)
    editor:type('1<CR>')
    await_settings(case, editor, NATIVE_LINE)
    editor:await_status('irlens: native')
    editor:await_text('1 block ·')
    Case.equal(editor:eval('len(getbufinfo())'), 1)
  end)

  test('is offered once, and not used up by a Neovim without a UI', function(case)
    -- The other tests leave their offers in the cache that they share.
    local own_cache = { env = { IRLENS_CACHE_DIR = case.home .. '/builds' } }
    local with_ui = vim.tbl_extend('force', WITH_UI, own_cache)
    local headless = case:edit('a.c', Case.C, vim.tbl_extend('force', HEADLESS, own_cache))
    headless:await_status('irlens: wasm')
    headless:await_that('the offer to be given back', function()
      local offers = case.home .. '/builds/offers'
      return vim.fn.isdirectory(offers) == 1 and #vim.fn.readdir(offers) == 0
    end)

    local editor = case:edit('a.c', Case.C, with_ui)
    editor:await_text(OFFER)
    editor:type('2<CR>')
    editor:await_text(':Irlens target changes')

    local later = case:edit('a.c', Case.C, with_ui)
    later:await_text(WASM)
    later:type('2Gf;i ^ a<Esc>')
    later:await_text('2 insts')
    Case.equal(later:count(OFFER), 0)
    Case.equal(case:read('irlens.toml'), nil)
  end)

  test('is written into a file that keeps its mark, its line ends and its comments', function(case)
    case:write('irlens.toml', '\239\187\191# Café\r\n\r\n[clang]  \r\nflags = [] # none')
    local editor = case:edit('a.c', Case.C, HEADLESS)
    editor:await_text(WASM)
    for _, target in ipairs({ 'native', TRIPLE }) do
      editor:command('Irlens target ' .. target)
      local expected = '\239\187\191# Café\r\n\r\ntarget = "%s"\r\n\r\n[clang]  \r\nflags = [] # none'
      await_settings(case, editor, expected:format(target))
      editor:await_status('irlens: ' .. target)
    end
    editor:await_text(THUMB)
  end)

  test('leaves an open file with unsaved changes alone, and follows one that changed on disk', function(case)
    local editor = case:edit('irlens.toml', 'target = "wasm"\n', HEADLESS)
    editor:command('call append(0, "# Unsaved")')
    editor:command('Irlens target native')
    Case.contains(editor:take_warning(), 'it has unsaved changes')
    Case.equal(case:read('irlens.toml'), 'target = "wasm"\n')

    editor:command('undo')
    case:write('irlens.toml', '# From elsewhere\ntarget = "wasm"\n')
    editor:command('Irlens target native')
    await_settings(case, editor, '# From elsewhere\n' .. NATIVE_LINE)
    Case.equal(editor:eval('[getline(2), &modified]'), { 'target = "native"', 0 })
  end)

  test('of the setting comes first, and a change of the file says so', function(case)
    local editor = case:edit('a.c', Case.C, HEADLESS)
    editor:await_text(WASM)
    editor:lua([[require('irlens').configure({ target = ... })]], TRIPLE)
    editor:await_text(THUMB)
    editor:command('Irlens target wasm')
    Case.contains(editor:take_warning(), 'its setting `irlens.target` comes first')
    editor:await_status('irlens: ' .. TRIPLE)
    editor:lua([[require('irlens').configure({ target = '' })]])
    editor:await_text(WASM)
    editor:command('Irlens target arm')
    Case.contains(editor:take_warning(), '`arm` is not a target')
  end)

  test('shows a function beside its code for another, and goes from there to the source', function(case)
    local editor = case:edit('a.c', Case.C, HEADLESS)
    editor:await_text(WASM)
    editor:command('Irlens beside ' .. TRIPLE)
    editor:await('&filetype', 'irlens')
    Case.equal(editor:eval([[search('i32\.mul.* │ \+muls\= r') > 0]]), 1)
    editor:type('<CR>')
    editor:await('[expand("%:t"), line(".")]', { 'a.c', 2 })
    Case.equal(case:read('irlens.toml'), nil)
  end)

  test('that is machine code has a view and a report, and does not run', function(case)
    case:name_target(TRIPLE)
    case:write('b.wat', Case.WAT)
    local editor = case:edit('a.c', Case.C, HEADLESS)
    editor:await_text(THUMB)
    editor:command('Irlens run combine -- 1 2')
    Case.contains(editor:take_warning(), 'for WebAssembly only')
    editor:command('Irlens show')
    editor:await_text('bx lr')
    editor:command('quit | Irlens report')
    editor:await('&buftype', 'quickfix')
    local title = 'irlens: 1 function, 2 insts of thumb; 2 functions, 4 insts of wasm'
    Case.equal(editor:eval('getqflist({"title": 1}).title'), title)
    Case.contains(editor:eval('getqflist()[0].text'), THUMB)
  end)

  test('a native binary is reported when it is named', function(case)
    local source = case:write('../a.c', Case.C)
    Case.equal(vim.system({ 'cc', '-O2', '-c', source, '-o', case.folder .. '/no extension' }):wait().code, 0)
    local editor = case:start()
    editor:command([[Irlens report bytes 'no extension']])
    editor:await('&buftype', 'quickfix')
    Case.contains(editor:eval('getqflist()[0].text'), 'combine: ')
  end)
end
