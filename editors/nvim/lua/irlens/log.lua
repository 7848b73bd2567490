-- The file that all servers write their log to, and the split that shows it.
local message = require('irlens.message')

local M = {}

local NAME = 'irlens://log'
local MAX_BYTES, MAX_LINES_SHOWN = 5 * 1000 * 1000, 10000

---@type integer?
local buffer

---@return string
function M.path()
  return vim.fs.joinpath(vim.fn.stdpath('log') --[[@as string]], 'irlens.log')
end

---Moves a large log aside, since the servers only ever add to it.
function M.rotate()
  local file = vim.uv.fs_stat(M.path())
  if file and file.size > MAX_BYTES then
    vim.uv.fs_rename(M.path(), M.path() .. '.old')
  end
end

---A scratch buffer, since Neovim would ask what to do each time that an open file grows.
---@return integer
local function get_buffer()
  if not buffer or not vim.api.nvim_buf_is_valid(buffer) then
    buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(buffer, NAME)
    vim.bo[buffer].bufhidden = 'wipe'
    vim.keymap.set('n', 'q', '<Cmd>quit<CR>', { buffer = buffer, nowait = true, desc = 'Close the log' })
  end
  return buffer
end

function M.show()
  local is_read, lines = pcall(vim.fn.readfile, M.path(), '', -MAX_LINES_SHOWN)
  if not is_read or #lines == 0 then
    return message.info(('nothing has been logged to %s'):format(message.path(M.path())))
  end
  local shown = get_buffer()
  vim.bo[shown].modifiable = true
  vim.api.nvim_buf_set_lines(shown, 0, -1, true, vim.tbl_map(message.printable, lines))
  vim.bo[shown].modifiable = false

  local window = vim.fn.bufwinid(shown)
  if window == -1 then
    window = vim.api.nvim_open_win(shown, false, { split = 'below', win = -1, style = 'minimal' })
  end
  vim.api.nvim_set_current_win(window)
  vim.api.nvim_win_set_cursor(window, { #lines, 0 })
end

return M
