local Case = require('case')

---Stands in for the browser, and keeps what it was given.
local OPENER = [[vim.ui.open = function(path) vim.g.opened = path; return {}, nil end]]
local SETTINGS = '[link]\ncommand = "sh link.sh"\noutputs = ["app.wasm"]\n'
local MODULE = [[\0asm\1\0\0\0\1\4\1\140\0\0\3\2\1\0\7\10\1\4kept\0\0\12\4\1\2\0\13]]

---@param editor test.Editor
---@return string html
local function opened_page(editor)
  editor:await('exists("g:opened")', 1)
  Case.contains(editor:eval('g:opened'), editor:eval('stdpath("cache")'))
  return editor:eval('join(readfile(remove(g:, "opened")), "\\n")')
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('opens the page of the workspace, and says where it is without a browser', function(case)
    local editor = case:edit('a.wat', Case.WAT, { config = OPENER })
    editor:await_text('3 insts')
    editor:command('Irlens page')
    Case.contains(opened_page(editor), '"square_twice"')

    editor:lua([[vim.ui.open = function() return nil, 'no handler' end]])
    editor:command('Irlens page a.wat')
    Case.contains(editor:take_warning(), '.html in a browser')
  end)

  test('links for the size page only with trust, and can fail or be cancelled', function(case)
    case:write('irlens.toml', SETTINGS)
    case:write('link.sh', ("printf '%s' >app.wasm"):format(MODULE))
    local editor = case:start({ config = OPENER })
    editor:command('Irlens size')
    Case.contains(editor:take_warning(), 'need a trusted folder')

    editor:command('Irlens trust')
    editor:command('Irlens size')
    Case.contains(opened_page(editor), '"kept"')
    Case.equal(case:read('app.wasm'), nil)

    case:write('link.sh', 'echo "ld: error: undefined symbol: absent" >&2; exit 1')
    editor:command('Irlens size')
    Case.contains(editor:take_warning(), 'undefined symbol: absent')

    case:write('link.sh', 'sleep 600')
    editor:command('Irlens size')
    editor:await('count(execute("messages"), "linking")', 3)
    editor:command('Irlens cancel')
    Case.contains(editor:eval('execute("messages")'), 'cancelled the page')
  end)
end
