-- The workspace's functions in the quickfix list, largest first.
local clients = require('irlens.clients')
local message = require('irlens.message')

local M = {}

---@type irlens.Count[]
M.COUNTS = { 'blocks', 'insts', 'calls', 'address_ops', 'bytes' }

local UNITS = { blocks = 'block', insts = 'inst', calls = 'call', address_ops = 'addr op', bytes = 'byte' }
local PROGRESS_TITLE = 'Measuring the workspace'
local CAUSE_NOTES = {
  configured_out = 'not compiled: this build leaves out its module',
  test = 'test code, not measured',
  no_instance = 'no code until instantiated',
  left_to_callers = 'compiled into its callers',
  no_calls = 'no caller after optimisation',
}

---@class irlens.Function
---@field name string
---@field line? integer
---@field state string
---@field reason? string
---@field cause? string why it has no code
---@field condition? string what leaves it out of the build
---@field same_as? string
---@field inlined_into? string[]
---@field stale boolean
---@field counts? table<irlens.Count, integer>

---@class irlens.File
---@field path string
---@field uri string
---@field code? string its kind of code
---@field errors { line?: integer, message: string }[]
---@field functions irlens.Function[]

---@class irlens.Report
---@field files irlens.File[]
---@field totals table<string, integer>
---@field totals_by_code table<string, table<string, integer>>

---@class irlens.Row
---@field file irlens.File
---@field line? integer
---@field text string
---@field type? 'E'

---@param number integer
---@param unit string
---@return string
local function quantity(number, unit)
  return ('%d %s%s'):format(number, unit, number == 1 and '' or 's')
end

---As in a lens, only machine code is named.
---@param code? string
---@return string?
local function label(code)
  return code ~= 'wasm' and code or nil
end

---Why a function has no code of its own, in the words of its lens.
---@param entry irlens.Function
---@return string?
local function state_note(entry)
  local hosts = entry.inlined_into
  if entry.reason and not entry.cause then
    return entry.reason
  elseif entry.same_as then
    return 'shares its code with ' .. entry.same_as
  elseif hosts then
    return 'inlined into ' .. (#hosts == 1 and hosts[1] or quantity(#hosts, 'function'))
  elseif entry.condition == 'cfg(test)' then
    return CAUSE_NOTES.test
  elseif entry.condition then
    return ('not compiled: %s is false'):format(entry.condition)
  elseif entry.cause == 'no_instance' and entry.counts then
    return 'standalone instance'
  elseif entry.state == 'not_emitted' then
    return CAUSE_NOTES[entry.cause] or 'no code in this build'
  end
end

---@param entry irlens.Function
---@param code? string
---@param order irlens.Count
---@return string
local function describe(entry, code, order)
  local parts = {}
  for _, count in ipairs(entry.counts and M.COUNTS or {}) do
    table.insert(parts, count == order and 1 or #parts + 1, quantity(entry.counts[count], UNITS[count]))
  end
  parts[#parts + 1] = state_note(entry)
  parts[#parts + 1] = entry.counts and label(code)
  parts[#parts + 1] = entry.stale and 'stale' or nil
  return entry.name .. ': ' .. table.concat(parts, ' · ')
end

---Kinds of code cannot be compared, so each is sorted apart. Functions without counts follow, and errors come last.
---@param files irlens.File[]
---@param order irlens.Count
---@return irlens.Row[]
local function sorted_rows(files, order)
  local rows = {}
  for _, file in ipairs(files) do
    for _, entry in ipairs(file.functions) do
      local size = entry.counts and entry.counts[order] or -1
      local text = describe(entry, file.code, order)
      rows[#rows + 1] = { file = file, line = entry.line, text = text, size = size, index = #rows }
    end
    for _, failure in ipairs(file.errors) do
      rows[#rows + 1] =
        { file = file, line = failure.line, text = failure.message, type = 'E', size = -2, index = #rows }
    end
  end
  table.sort(rows, function(a, b)
    if a.size >= 0 and b.size >= 0 and a.file.code ~= b.file.code then
      return (a.file.code or '') < (b.file.code or '')
    end
    return a.size > b.size or a.size == b.size and a.index < b.index
  end)
  return rows
end

---@param row irlens.Row
---@return vim.quickfix.entry
local function quickfix_item(row)
  local item = { module = message.printable(row.file.path), text = message.printable(row.text), type = row.type }
  -- What has no line is in a binary, which is no place to jump to.
  if row.line then
    item.filename, item.lnum = vim.uri_to_fname(row.file.uri), row.line
  end
  return item
end

---@return any[] something that changes when the user does anything
local function whereabouts()
  return { vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf(), vim.b.changedtick, vim.fn.getcurpos() }
end

---@param report irlens.Report
---@param order irlens.Count
---@return string
local function describe_totals(report, order)
  local parts = {}
  for code, totals in vim.spairs(next(report.totals_by_code) and report.totals_by_code or { wasm = report.totals }) do
    local is_named = label(code) or vim.tbl_count(report.totals_by_code) > 1
    local counts = quantity(totals.functions, 'function') .. ', ' .. quantity(totals[order], UNITS[order])
    table.insert(parts, is_named and ('%s of %s'):format(counts, code) or counts)
  end
  return table.concat(parts, '; ')
end

---@param report irlens.Report
---@param order irlens.Count
---@param may_take_cursor boolean
local function show(report, order, may_take_cursor)
  local items = vim.tbl_map(quickfix_item, sorted_rows(report.files, order))
  if #items == 0 then
    return message.info('found no functions in this workspace.')
  end
  local totals = describe_totals(report, order)
  vim.fn.setqflist({}, ' ', { title = 'irlens: ' .. totals, items = items })
  if message.is_user_idle() then
    local window = vim.api.nvim_get_current_win()
    vim.cmd('botright copen')
    vim.wo[0][0].wrap = false
    if not may_take_cursor then
      vim.api.nvim_set_current_win(window)
    end
    vim.cmd.redraw()
  end
  message.info(totals .. ' in the quickfix list')
end

---Building a whole workspace can take minutes, and Neovim shows no progress by itself.
---@param client vim.lsp.Client
local function echo_progress(client)
  vim.api.nvim_create_autocmd('LspProgress', {
    group = vim.api.nvim_create_augroup('irlens.report', {}),
    callback = function(event)
      local progress = event.data.params.value
      if event.data.client_id ~= client.id or progress.title ~= PROGRESS_TITLE then
        return false
      end
      if progress.kind == 'report' and progress.message and message.is_user_idle() and #vim.api.nvim_list_uis() > 0 then
        vim.api.nvim_echo({ { 'irlens: measuring, ' .. message.printable(progress.message) } }, false, {})
      end
      return progress.kind == 'end'
    end,
  })
end

---@param order irlens.Count
---@param path? string a file or a folder to report in place of the workspace
function M.run(order, path)
  local before = whereabouts()
  local arguments = path and { { uris = { vim.uri_from_fname(vim.fs.abspath(path)) } } } or {}
  clients.with_current(function(client)
    message.info(('measuring %s…'):format(path or 'the workspace'))
    echo_progress(client)
    clients.execute(client, 'irlens.workspaceMetrics', arguments, function(report)
      -- Someone who has gone back to work in the meantime keeps the cursor.
      show(report, order, vim.deep_equal(whereabouts(), before))
    end)
  end)
end

return M
