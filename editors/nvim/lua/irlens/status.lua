-- What each server last said of its builds.
local clients = require('irlens.clients')
local trust = require('irlens.trust')

local M = {}

---@class irlens.Status
---@field building integer
---@field stale string[]
---@field needsTrust boolean
---@field missing { reason: string, message: string }[]

---@type table<vim.lsp.Client, irlens.Status>
local statuses = setmetatable({}, { __mode = 'k' })

---@param client vim.lsp.Client
---@return irlens.Status
function M.of(client)
  return statuses[client] or { building = 0, stale = {}, needsTrust = false, missing = {} }
end

---@type lsp.Handler
function M.on_status(_, status, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if client then
    statuses[client] = status
    trust.set_needed(client, status.needsTrust)
    vim.api.nvim_exec_autocmds('User', { pattern = 'IrlensStatus', modeline = false })
    vim.cmd.redrawstatus({ bang = true })
  end
end

---Only fixed words, so that nothing in the result can be taken for a status line item.
---@param buffer integer
---@return string
function M.text(buffer)
  local client = clients.of_buffer(buffer)
  if not client then
    return ''
  end
  local status, is_built = M.of(client), trust.applies_to(buffer)
  local word = is_built and status.needsTrust and 'not trusted'
    or is_built and status.building > 0 and 'building'
    or is_built and #status.missing > 0 and 'toolchain missing'
    or vim.list_contains(status.stale, vim.uri_from_bufnr(buffer)) and 'stale'
  return word and 'irlens: ' .. word or ''
end

return M
