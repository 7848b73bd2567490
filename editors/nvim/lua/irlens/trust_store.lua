-- The user's answers about trust, kept in Neovim's state folder and so outside any workspace.
--
-- An answer holds for one folder exactly: trusting ~/src must not trust whatever is cloned into it later.
local message = require('irlens.message')

local M = {}

---@return string
function M.path()
  return vim.fs.joinpath(vim.fn.stdpath('state') --[[@as string]], 'irlens', 'trust.json')
end

---A link can be pointed elsewhere, so answers go by the real path.
---@param folder string
---@return string
local function key(folder)
  return vim.uv.fs_realpath(folder) or folder
end

---Read anew each time, since other instances of Neovim write it too. A damaged file trusts nothing.
---@return table<string, any>
local function read()
  local is_read, answers = pcall(function()
    return vim.json.decode(table.concat(vim.fn.readfile(M.path())))
  end)
  return is_read and type(answers) == 'table' and not vim.islist(answers) and answers or {}
end

---@param folder string
---@return boolean? is_trusted nil if the user has not decided
function M.get(folder)
  local answer = read()[key(folder)]
  if type(answer) == 'boolean' then
    return answer
  end
end

---@param folder string
---@param is_trusted boolean
---@return boolean is_saved
function M.set(folder, is_trusted)
  local answers = read()
  answers[key(folder)] = is_trusted
  local draft = ('%s.%d'):format(M.path(), vim.uv.os_getpid())
  local is_saved, failure = pcall(function()
    vim.fn.mkdir(vim.fs.dirname(draft), 'p')
    vim.fn.writefile({ vim.json.encode(answers) }, draft)
    assert(vim.uv.fs_rename(draft, M.path()))
  end)
  if not is_saved then
    message.warn(('cannot remember the answer in %s: %s'):format(message.path(M.path()), failure))
  end
  return is_saved
end

return M
