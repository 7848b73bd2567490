-- Goes from a line of a view to the source line that it comes from.
local message = require('irlens.message')
local view_updates = require('irlens.view_updates')

local M = {}

---Both lines count from 0.
---@class irlens.SourceLine
---@field line integer in the view
---@field uri string
---@field sourceLine integer

---@param window integer
---@return boolean
local function can_show_source(window)
  return vim.api.nvim_win_get_config(window).relative == ''
    and vim.bo[vim.api.nvim_win_get_buf(window)].buftype == ''
    and not vim.wo[window].winfixbuf
end

---One that shows the buffer already, or else any for files. The one that the user came from is preferred.
---@param buffer integer
---@return integer? window
local function find_window(buffer)
  local windows = vim.api.nvim_tabpage_list_wins(0)
  local previous = vim.fn.win_getid(vim.fn.winnr('#'))
  if vim.list_contains(windows, previous) then
    table.insert(windows, 1, previous)
  end
  return vim.iter(windows):find(function(window)
    return vim.api.nvim_win_get_buf(window) == buffer
  end) or vim.iter(windows):find(can_show_source)
end

---@param source irlens.SourceLine
local function show(source)
  local buffer = vim.uri_to_bufnr(source.uri)
  local window = find_window(buffer)
  if window then
    vim.api.nvim_set_current_win(window)
    vim.cmd("normal! m'")
    if vim.api.nvim_get_current_buf() ~= buffer then
      -- The buffer that makes way may have unsaved changes.
      vim.cmd('keepjumps hide buffer ' .. buffer)
    end
  else
    vim.cmd('leftabove vertical sbuffer ' .. buffer)
  end
  vim.bo[buffer].buflisted = true
  -- The file may have become shorter since the view was made.
  vim.api.nvim_win_set_cursor(0, { math.min(source.sourceLine + 1, vim.fn.line('$')), 0 })
  vim.cmd('normal! ^zv')
end

function M.go_from_cursor()
  local line = vim.fn.line('.') - 1
  local source = vim.iter(view_updates.sources_of(vim.api.nvim_get_current_buf())):find(function(candidate)
    return candidate.line == line
  end)
  if source then
    show(source)
  else
    message.info('this line of the listing has no source line.')
  end
end

return M
