-- Marks the instructions of the selected source lines, and the source lines of the selected instructions.
local view_updates = require('irlens.view_updates')

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace('irlens.counterparts')

---The buffers that have marks.
---@type table<integer, true>
local marked = {}

---The lines of a view that come from a buffer.
---@param view integer
---@param source_buffer integer
---@return irlens.SourceLine[]
local function sources_in(view, source_buffer)
  local path = vim.api.nvim_buf_get_name(source_buffer)
  -- The server may escape other characters than Neovim does.
  ---@type table<string, boolean>
  local is_own = {}
  return vim.tbl_filter(function(source)
    if is_own[source.uri] == nil then
      is_own[source.uri] = vim.uri_to_fname(source.uri) == path
    end
    return is_own[source.uri]
  end, view_updates.sources_of(view))
end

---@param buffer integer
---@return integer[] lines those that stand for what is selected in the current window, from 0
local function counterparts_in(buffer)
  local current = vim.api.nvim_get_current_buf()
  -- Outside Visual mode, both are the cursor's line.
  local start, stop = vim.fn.line('v') - 1, vim.fn.line('.') - 1
  local first, last = math.min(start, stop), math.max(start, stop)
  local lines = {}
  if view_updates.view_of(current) then
    for _, source in ipairs(sources_in(current, buffer)) do
      if first <= source.line and source.line <= last then
        table.insert(lines, source.sourceLine)
      end
    end
  else
    -- The rows of the tables above the code lead to the source too.
    local first_block = vim.tbl_get(view_updates.view_of(buffer) or {}, 'graph', 1, 'blocks', 1, 'line') or 0
    for _, source in ipairs(sources_in(buffer, current)) do
      if first <= source.sourceLine and source.sourceLine <= last and source.line >= first_block then
        table.insert(lines, source.line)
      end
    end
  end
  local count = vim.api.nvim_buf_line_count(buffer)
  return vim.tbl_filter(function(line)
    return line < count
  end, lines)
end

---A window cannot scroll without its cursor, so that moves only if no line is in sight.
---@param window integer
---@param lines integer[]
local function reveal(window, lines)
  local top, bottom = vim.fn.line('w0', window) - 1, vim.fn.line('w$', window) - 1
  for _, line in ipairs(lines) do
    if top <= line and line <= bottom then
      return
    end
  end
  vim.api.nvim_win_set_cursor(window, { lines[1] + 1, 0 })
  vim.api.nvim_win_call(window, function()
    vim.cmd('normal! zz')
  end)
end

---@param may_scroll boolean
local function draw(may_scroll)
  for buffer in pairs(marked) do
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
    end
  end
  marked = {}
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local buffer = vim.api.nvim_win_get_buf(window)
    local lines = marked[buffer] and {} or counterparts_in(buffer)
    if #lines > 0 then
      marked[buffer] = true
      for _, line in ipairs(lines) do
        vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, line, 0, { line_hl_group = 'IrlensCounterpart' })
      end
      if may_scroll then
        reveal(window, lines)
      end
    end
  end
end

local function define_highlight()
  vim.api.nvim_set_hl(0, 'IrlensCounterpart', { link = 'LspReferenceText', default = true })
end

---Nothing listens to the cursor until a view has been opened.
function M.enable()
  local group = vim.api.nvim_create_augroup('irlens.counterparts', {})
  define_highlight()
  vim.api.nvim_create_autocmd('ColorScheme', { group = group, callback = define_highlight })
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI' }, {
    group = group,
    callback = function()
      draw(true)
    end,
  })
  vim.api.nvim_create_autocmd({ 'ModeChanged', 'WinClosed' }, {
    group = group,
    callback = vim.schedule_wrap(function()
      draw(false)
    end),
  })
  vim.api.nvim_create_autocmd('User', {
    group = group,
    pattern = 'IrlensView',
    callback = function()
      -- A view that is renewed must not scroll the source.
      draw(view_updates.view_of(vim.api.nvim_get_current_buf()) == nil)
    end,
  })
end

return M
