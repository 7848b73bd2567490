-- The public functions. See `:help irlens-lua`.
local M = {}

---Merges `changes` into the settings and applies the result to every running server.
---@param changes? irlens.Settings
function M.configure(changes)
  require('irlens.settings').change(changes or {})
end

---A few words for a status line, or '' when there is nothing to say.
---@param buffer? integer the current one by default
---@return string
function M.status(buffer)
  return require('irlens.status').text(buffer or 0)
end

return M
