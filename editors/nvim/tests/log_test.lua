local Case = require('case')

local ONE_INST = '· 1 inst ·'

---@param editor test.Editor
---@return string path
local function log_file(editor)
  return editor:eval('stdpath("log")') .. '/irlens.log'
end

---Shows the log again and again, since a line reaches the file a moment after its event.
---@param editor test.Editor
---@param text string
local function await_in_log(editor, text)
  editor:await_that(('"%s" in the log'):format(text), function()
    editor:command('Irlens log')
    return editor:eval('bufname()') == 'irlens://log' and editor:buffer_text():find(text, 1, true)
  end)
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test("has each build's command, in one split that q closes", function(case)
    local editor = case:edit('logged.c', Case.C, { config = Case.TRUSTED })
    editor:await_text(ONE_INST)
    await_in_log(editor, '--target=wasm32')
    Case.contains(editor:buffer_text(), 'logged.c')
    Case.contains(table.concat(vim.fn.readfile(log_file(editor))), 'logged.c')
    editor:command('Irlens log')
    Case.equal(editor:eval('[winnr("$"), line(".") == line("$")]'), { 2, 1 })
    editor:type('q')
    editor:await('winnr("$")', 1)
  end)

  test('follows its level without a restart', function(case)
    -- The hints would start a second compile, which could end after the level has changed.
    local config = Case.TRUSTED .. [[require('irlens').configure({ log = { level = 'off' }, lineHints = 'off' })]]
    local editor = case:edit('quiet.c', Case.C, { config = config })
    editor:await_text(ONE_INST)
    editor:command('bwipeout')
    editor:lua([[require('irlens').configure({ log = { level = 'info' } })]])
    editor:open(case:write('loud.c', Case.C))
    await_in_log(editor, 'loud.c')
    for _, line in ipairs(editor:eval('getline(1, "$")')) do
      if line:find('--target=wasm32', 1, true) then
        Case.lacks(line, 'quiet.c')
      end
    end
  end)

  test('says so when it is empty, and spells out control characters', function(case)
    local editor = case:start()
    editor:command('Irlens log')
    Case.contains(editor:eval('execute("messages")'), 'irlens: nothing has been logged')
    vim.fn.mkdir(vim.fs.dirname(log_file(editor)), 'p')
    vim.fn.writefile({ 'an \27[31m escape' }, log_file(editor))
    editor:command('Irlens log')
    Case.equal(editor:buffer_text(), 'an \\x1b[31m escape')
  end)

  test('that has grown large is moved aside when a server starts', function(case)
    local editor = case:start()
    local file, line = log_file(editor), ('x'):rep(6 * 1000 * 1000)
    vim.fn.mkdir(vim.fs.dirname(file), 'p')
    vim.fn.writefile({ line }, file, 'b')
    editor:open(case:write('a.wat', Case.WAT))
    editor:await_text(ONE_INST)
    Case.equal(vim.fn.getfsize(file .. '.old'), #line)
    Case.lacks(table.concat(vim.fn.readfile(file)), 'xxxx')
  end)
end
