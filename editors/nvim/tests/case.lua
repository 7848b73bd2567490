-- What one test works with: a workspace, its editors and the assertions.
local Editor = require('editor')

---@class test.Case
---@field home string
---@field folder string the workspace
---@field editors test.Editor[]
local Case = {}
Case.__index = Case

Case.WAT = [[
(module
  (func $add (param i32 i32) (result i32)
    local.get 0
    local.get 1
    i32.add)
  (func $square_twice (param i32) (result i32)
    (i32.mul (i32.mul (local.get 0) (local.get 0)) (i32.mul (local.get 0) (local.get 0)))))
]]

Case.C = [[
int combine(int a, int b) {
  return a * b;
}
]]

Case.TRUSTED = [[vim.lsp.config('irlens', { init_options = { trusted = true } })]]

---@return test.Case
function Case.new()
  local home = vim.fn.tempname()
  vim.fn.mkdir(home, 'p')
  -- Every test runs in a path that would break a careless command, pattern, URI or status line.
  local folder = vim.uv.fs_realpath(home) .. '/my [café] 100%'
  vim.fn.mkdir(folder .. '/.git', 'p')
  return setmetatable({ home = home, folder = folder, editors = {} }, Case)
end

---@param path string relative to the workspace
---@param text string
---@return string path absolute
function Case:write(path, text)
  path = vim.fs.normalize(self.folder .. '/' .. path, { expand_env = false })
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  vim.fn.writefile(vim.split(text, '\n'), path, 'b')
  return path
end

---@param path string relative to the workspace
---@return string? text nil if there is no such file
function Case:read(path)
  local file = io.open(self.folder .. '/' .. path, 'rb')
  if not file then
    return nil
  end
  local text = file:read('*a')
  file:close()
  return text
end

---@param name string
---@param script string for the shell
---@return string path beside the workspace
function Case:write_program(name, script)
  local path = self:write('../' .. name, '#!/bin/sh\n' .. script .. '\n')
  vim.fn.setfperm(path, 'rwx------')
  return path
end

---Puts a script in the place of the clang that irlens chooses.
---@param command string for the shell, which is given clang's arguments
function Case:run_before_clang(command)
  local doctor = vim.json.decode(vim.fn.system({ 'irlens', 'doctor', '--format', 'json' }))
  Case.equal(doctor.tools[1].tool, 'clang')
  local clang = assert(doctor.tools[1].path, 'these tests need a clang for wasm32')
  local script = ('%s\nexec %s "$@"'):format(command, vim.fn.shellescape(clang))
  self:write('irlens.toml', ('clang.path = %q\n'):format(self:write_program('wrapped-clang', script)))
end

---A project that names its target is not offered native code.
---@param target string
function Case:name_target(target)
  self:write('irlens.toml', ('target = "%s"\n'):format(target))
end

---@param options? test.Options
---@return test.Editor
function Case:start(options)
  local editor = Editor.start(self.home, self.folder, options or {})
  table.insert(self.editors, editor)
  return editor
end

---Starts an editor on a new file.
---@param path string
---@param text string
---@param options? test.Options
---@return test.Editor
function Case:edit(path, text, options)
  path = self:write(path, text)
  local editor = self:start(options)
  editor:open(path)
  return editor
end

function Case:check_nothing_went_wrong()
  for _, editor in ipairs(self.editors) do
    editor:type('<Esc>')
    Case.equal(editor:eval('g:warnings'), {})
    Case.lacks(editor:eval('execute("messages")'), 'traceback')
    Case.equal(editor:eval('v:errmsg'), '')
  end
end

function Case:finish()
  vim.iter(self.editors):each(Editor.stop)
end

function Case.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(('expected %s\nbut got %s'):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

---@param text string
---@param part string
function Case.contains(text, part)
  if not text:find(part, 1, true) then
    error(('expected "%s" in\n%s'):format(part, text), 2)
  end
end

---@param text string
---@param part string
function Case.lacks(text, part)
  if text:find(part, 1, true) then
    error(('did not expect "%s" in\n%s'):format(part, text), 2)
  end
end

return Case
