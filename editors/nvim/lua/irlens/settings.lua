-- The settings, which live in `vim.lsp.config.irlens` alone. The server checks them.
local M = {}

---@alias irlens.Count 'blocks'|'insts'|'calls'|'address_ops'|'bytes'

---@class irlens.Settings
---@field target? string
---@field lens? { enabled?: boolean, counts?: irlens.Count[], minInsts?: integer, findings?: boolean }
---@field lineHints? 'findings'|'costs'|'off'
---@field inlayHints? { enabled?: boolean }
---@field delta? { base?: string }
---@field languages? ('wat'|'rust'|'c'|'cpp')[]
---@field build? { trigger?: 'change'|'save', debounceMs?: integer, preview?: boolean, previewAboveMs?: integer }
---@field run? { fuel?: integer }
---@field clang? { path?: string }
---@field log? { level?: 'off'|'error'|'warn'|'info'|'debug'|'trace' }
---@field server? { path?: string }

---@param ... string the keys that lead to a setting
---@return any
function M.get(...)
  return vim.tbl_get(vim.lsp.config.irlens, 'settings', 'irlens', ...)
end

---@param changes irlens.Settings
function M.change(changes)
  vim.validate('changes', changes, 'table')
  if next(changes) then
    vim.lsp.config('irlens', { settings = { irlens = changes } })
  end
  for _, client in ipairs(require('irlens.clients').all()) do
    client.settings.irlens = vim.deepcopy(M.get() or vim.empty_dict())
    client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  end
end

function M.toggle_lenses()
  M.change({ lens = { enabled = M.get('lens', 'enabled') == false } })
end

---@param mode? 'findings'|'costs'|'off' without one, the hints are switched off, or back to findings
function M.set_line_hints(mode)
  M.change({ lineHints = mode or M.get('lineHints') == 'off' and 'findings' or 'off' })
end

return M
