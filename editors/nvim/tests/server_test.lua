local Case = require('case')

local CLIENTS = 'luaeval("#vim.lsp.get_clients({ _uninitialized = true })")'

---@param case test.Case
---@param script string what a shell runs in the server's place
---@return test.Options
local function with_server(case, script)
  local path = case:write('../bin dir/server', '#!/bin/sh\n' .. script .. '\n')
  vim.fn.setfperm(path, 'rwx------')
  return { config = ([[require('irlens').configure({ server = { path = %q } })]]):format(path) }
end

---@param editor test.Editor
---@return string
local function health(editor)
  editor:command('checkhealth irlens')
  editor:await('&filetype', 'checkhealth')
  return editor:buffer_text()
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('that is missing gets one message, and health says how to install it', function(case)
    local editor = case:edit('a.wat', Case.WAT, { env = { PATH = case.home, CARGO_HOME = case.home } })
    editor:open(case:write('b.c', Case.C))
    local warning = editor:take_warning()
    Case.contains(warning, 'cannot find the program `irlens`')
    local source = warning:match("cargo install %-%-locked %-%-path '(.*)'")
    Case.equal(vim.fn.filereadable(source .. '/Cargo.toml'), 1)
    vim.fn.setfperm(case:write('../bin/irlens', ''), 'rwx------')
    local text = health(editor)
    Case.contains(text, 'ERROR cannot find the program')
    Case.contains(text, '/bin to your PATH')

    editor:open('a.wat')
    editor:lua([[require('irlens').configure({ server = { path = ... } })]], vim.fn.exepath('irlens'))
    editor:command('Irlens restart')
    editor:await_text('3 insts')
  end)

  test('that crashes gets one message, loses its lenses and restarts', function(case)
    local editor = case:edit('a.wat', Case.WAT, with_server(case, 'echo $$ >"$0.pid"; exec irlens "$@"'))
    editor:await_text('3 insts')
    vim.uv.kill(assert(tonumber(vim.fn.readfile(case.home .. '/bin dir/server.pid')[1])), 'sigkill')
    Case.contains(editor:take_warning(), 'the server died (signal 9). Run :Irlens restart')
    editor:await(CLIENTS, 0)
    editor:await_gone('3 insts')
    editor:command('Irlens restart')
    editor:await_text('3 insts')
  end)

  test('that dies at every start gets one message', function(case)
    local editor = case:edit('a.wat', Case.WAT, with_server(case, 'echo >>"$0.starts"; exit 3'))
    Case.contains(editor:take_warning(), 'the server died (status 3)')
    editor:await(CLIENTS, 0)
    editor:open(case:write('b.wat', Case.WAT))
    editor:await_that('a second start', function()
      return #vim.fn.readfile(case.home .. '/bin dir/server.starts') == 2
    end)
    editor:await(CLIENTS, 0)
    Case.contains(health(editor), 'does not run')
  end)

  test('that is restarted or stopped gets no message', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    editor:command('Irlens restart')
    editor:await('luaeval("vim.lsp.get_client_by_id(1) == nil")', true)
    editor:await_text('3 insts')
    editor:lua([[vim.lsp.enable('irlens', false)]])
    editor:await(CLIENTS, 0)
    editor:await_gone('3 insts')
  end)

  test('is described by health', function(case)
    local editor = case:edit('a.c', Case.C)
    editor:await_status('irlens: not trusted')
    local text = health(editor)
    for _, part in ipairs({ 'OK enabled', 'OK irlens ', case.folder .. '` is not trusted', 'OK C is compiled for' }) do
      Case.contains(text, part)
    end
    Case.lacks(text, 'ERROR')
  end)

  test("has its clang.path seen by health's doctor", function(case)
    local config = [[require('irlens').configure({ clang = { path = '/absent/own-clang' } })]]
    local editor = case:edit('a.wat', Case.WAT, { config = config })
    editor:await_text('3 insts')
    Case.contains(health(editor), '/absent/own-clang')
  end)

  test("has the file's irlens.toml seen by health's doctor once the folder is trusted", function(case)
    case:write('irlens.toml', 'clang.path = "/absent/project-clang"')
    local editor = case:edit('src/a.wat', Case.WAT)
    editor:await_text('3 insts')
    Case.lacks(health(editor), '/absent/project-clang')
    editor:command('bwipeout')
    editor:command('Irlens trust')
    Case.contains(health(editor), '/absent/project-clang')
  end)

  test("has the project's folder as its root, or else the file's", function(case)
    local home = vim.fs.dirname(case.folder)
    case:write('../.git/HEAD', '')
    case:write('own/irlens.toml', '')
    case:write('../crates/Cargo.lock', '')
    case:write('../crates/one/Cargo.toml', '')
    local editor = case:start({ env = { HOME = home } })
    for path, root in pairs({
      ['deep/down/a.wat'] = case.folder,
      ['own/src/a.wat'] = case.folder .. '/own',
      ['../crates/one/a.wat'] = home .. '/crates',
      ['../lone/a.wat'] = home .. '/lone',
    }) do
      editor:open(case:write(path, Case.WAT))
      editor:await_text('3 insts')
      Case.equal(editor:lua('return vim.lsp.get_clients({ bufnr = 0 })[1].root_dir'), root)
    end
  end)

  test('is not started for installed libraries', function(case)
    local editor = case:edit(
      '../cargo/registry/x/lib.rs',
      'fn f() {}',
      { env = { CARGO_HOME = vim.fs.dirname(case.folder) .. '/cargo' } }
    )
    editor:open(case:write('a.wat', Case.WAT))
    editor:await_text('3 insts')
    Case.equal(editor:eval(CLIENTS), 1)
  end)
end
