-- The view that follows the cursor from function to function.
local clients = require('irlens.clients')
local view_updates = require('irlens.view_updates')
local view_windows = require('irlens.view_windows')

local M = {}

-- A key that is held down passes over functions without a request for each.
local REST_MS = 80
---@type irlens.View
local EMPTY = { uri = '', text = ';; Put the cursor in a function to see its code.', sources = {} }

local rest = assert(vim.uv.new_timer())
local moves = 0

---@return integer? window the one in this tab page that has a live listing
local function find_window()
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(window)
    return vim.b[vim.api.nvim_win_get_buf(window)].irlens_is_live == true
  end)
end

---@param found irlens.FunctionTarget
---@param listed? irlens.FunctionTarget
---@return boolean
local function is_same(found, listed)
  return listed ~= nil
    and found.uri == listed.uri
    and found.name == listed.name
    and found.namesake.position == listed.namesake.position
end

---Between functions, the last one stays.
local function follow()
  local client = clients.of_buffer(0)
  if not client or not find_window() then
    return
  end
  moves = moves + 1
  local move = moves
  local cursor = { uri = vim.uri_from_bufnr(0), line = vim.fn.line('.') - 1 }
  clients.execute(client, 'irlens.functionAt', { cursor }, function(found)
    local window = find_window()
    if not found or not window or move ~= moves then
      return
    end
    local buffer = vim.api.nvim_win_get_buf(window)
    if not is_same(found, view_updates.target_of(buffer)) then
      vim.b[buffer].irlens_folder = client.root_dir
      vim.api.nvim_win_set_cursor(window, { 1, 0 })
      view_updates.retarget(buffer, vim.tbl_extend('force', found, { listingOnly = true }))
    end
  end, function(reason)
    vim.lsp.log.error('irlens', 'irlens.functionAt', reason)
  end)
end

local function follow_soon()
  rest:start(REST_MS, 0, vim.schedule_wrap(follow))
end

---The cursor stays in the source.
---@param client vim.lsp.Client that of the current buffer
function M.open(client)
  local source_window = vim.api.nvim_get_current_win()
  local nowhere = { uri = vim.uri_from_bufnr(0), line = 0 }
  local buffer = view_windows.open(EMPTY, nowhere, client.root_dir or vim.fn.getcwd(), 'live listing')
  vim.b[buffer].irlens_is_live = true
  vim.api.nvim_set_current_win(source_window)

  local group = vim.api.nvim_create_augroup('irlens.live_listing', {})
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI', 'LspAttach' }, { group = group, callback = follow_soon })
  -- A function that a macro writes is known only after a build.
  vim.api.nvim_create_autocmd('User', { group = group, pattern = 'IrlensStatus', callback = follow_soon })
  follow()
end

return M
