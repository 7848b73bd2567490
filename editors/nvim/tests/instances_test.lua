local Case = require('case')

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('the code action puts the user at the parameter in irlens.toml', function(case)
    case:write('irlens.toml', 'target = "wasm"\n')
    local template = '\ntemplate <class T> T first(const T *p) { return p[0]; }\n'
    local editor = case:edit('a.cpp', template, { config = Case.TRUSTED, ui = true })
    editor:await_text('source: 0 ops')
    editor:type('2Ggra')
    editor:await_text('1: Measure an instance of first')
    editor:type('1<CR>')
    editor:await('expand("%:t")', 'irlens.toml')
    editor:type('cwint<Esc>:write<CR>:buffer a.cpp<CR>')
    editor:await_text('2 blocks · 1 inst')
    Case.equal(case:read('irlens.toml'), 'target = "wasm"\n\n[clang]\ninstantiate = ["first<int>"]\n')
  end)
end
