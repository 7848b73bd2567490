-- What the lenses and the hints share: a namespace of extmarks, with a text for each mark.

---@class irlens.Extmarks
---@field namespace integer
---@field texts table<integer, table<integer, string>> by buffer, and then by the mark's id
local Extmarks = {}
Extmarks.__index = Extmarks

---@param name string
---@return irlens.Extmarks
function Extmarks.new(name)
  return setmetatable({ namespace = vim.api.nvim_create_namespace(name), texts = {} }, Extmarks)
end

---@param buffer integer
function Extmarks:clear(buffer)
  self.texts[buffer] = nil
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_clear_namespace(buffer, self.namespace, 0, -1)
  end
end

return Extmarks
