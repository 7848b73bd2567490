-- The last run's output and table, in a scratch buffer.
local message = require('irlens.message')

local M = {}

local NAME, FILETYPE, MAX_HEIGHT = 'irlens://last run', 'irlensrun', 12

---Its texts hold names from the module and whatever the guest printed.
---@class irlens.RunResult
---@field run { partial: boolean }
---@field message string
---@field table string
---@field output string
---@field warnings string[]

---@type integer?
local buffer

function M.close()
  if buffer and vim.api.nvim_buf_is_valid(buffer) then
    pcall(vim.api.nvim_buf_delete, buffer, { force = true })
  end
end

---@return integer
local function get_buffer()
  if not buffer or not vim.api.nvim_buf_is_loaded(buffer) then
    M.close()
    buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(buffer, NAME)
    vim.keymap.set('n', 'q', '<Cmd>quit<CR>', { buffer = buffer, nowait = true, desc = 'Close the results' })
    vim.bo[buffer].filetype = FILETYPE
  end
  return buffer
end

---@param text string
---@return string[]
local function printable_lines(text)
  return vim.tbl_map(function(line)
    return (line:gsub('[^\t]+', message.printable))
  end, vim.split(text, '\r?\n', { trimempty = true }))
end

---The cursor stays where it is, since the user may have gone back to work.
---@param shown integer
local function reveal(shown)
  local window = vim.fn.bufwinid(shown)
  if window == -1 then
    window = vim.api.nvim_open_win(shown, false, { split = 'below', win = -1, height = MAX_HEIGHT, style = 'minimal' })
    vim.wo[window][0].wrap = false
  end
  vim.api.nvim_win_set_cursor(window, { 1, 0 })
end

---With the time, since this is a record and does not follow edits.
---@param job irlens.Job
---@param paragraphs string[]
local function write(job, paragraphs)
  local lines = { message.printable(('%s, at %s'):format(job.title, os.date('%X'))) }
  for _, paragraph in ipairs(paragraphs) do
    vim.list_extend(lines, paragraph ~= '' and printable_lines(paragraph) or {})
    lines[#lines + 1] = lines[#lines] ~= '' and '' or nil
  end
  lines[#lines] = nil
  local shown = get_buffer()
  vim.bo[shown].modifiable = true
  vim.api.nvim_buf_set_lines(shown, 0, -1, true, lines)
  vim.bo[shown].modifiable = false
  vim.b[shown].irlens_folder, vim.b[shown].irlens_file = job.folder, job.file
  if not pcall(reveal, shown) then
    message.warn(('cannot open a window for the results. They are in buffer %d.'):format(shown))
  end
  vim.cmd.redraw()
end

---@param job irlens.Job
---@param result irlens.RunResult
function M.show(job, result)
  local warnings = vim.tbl_map(function(warning)
    return 'Warning: ' .. warning
  end, result.warnings)
  -- Set off, so that a guest's text cannot pass for counts.
  local output = result.output ~= '' and ('\n' .. result.output:gsub('\r?\n$', '')):gsub('\n', '\n│ ') or ''
  write(job, { result.message, table.concat(warnings, '\n'), output, result.table })
  message.brief(result.message, result.run.partial and vim.log.levels.WARN or vim.log.levels.INFO)
end

---The buffer takes what is too long for a message, and must not go on showing an earlier run as the last.
---@param job irlens.Job
---@param text string
function M.show_failure(job, text)
  local first_line, more = text:match('^([^\n]*)\n%s*(%S)')
  if not more and not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    return message.warn(vim.trim(text))
  end
  write(job, { text })
  message.brief(first_line or text, vim.log.levels.WARN)
end

return M
