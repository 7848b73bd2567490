-- The workspace's functions in the quickfix list, largest first.
local clients = require('irlens.clients')
local message = require('irlens.message')

local M = {}

---@type irlens.Count[]
M.COUNTS = { 'blocks', 'insts', 'calls', 'address_ops', 'bytes' }

local UNITS = { blocks = 'block', insts = 'inst', calls = 'call', address_ops = 'addr op', bytes = 'byte' }
local STATE_NOTES = { merged = 'merged', inlined = 'inlined', not_emitted = 'not emitted' }

---@class irlens.Function
---@field name string
---@field line? integer
---@field state string
---@field reason? string
---@field standalone boolean
---@field stale boolean
---@field counts? table<irlens.Count, integer>

---@class irlens.File
---@field path string
---@field uri string
---@field errors { line?: integer, message: string }[]
---@field functions irlens.Function[]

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

---@param entry irlens.Function
---@param order irlens.Count
---@return string
local function describe(entry, order)
  local parts = {}
  for _, count in ipairs(entry.counts and M.COUNTS or {}) do
    table.insert(parts, count == order and 1 or #parts + 1, quantity(entry.counts[count], UNITS[count]))
  end
  parts[#parts + 1] = entry.standalone and 'standalone' or nil
  parts[#parts + 1] = STATE_NOTES[entry.state]
  parts[#parts + 1] = entry.reason
  parts[#parts + 1] = entry.stale and 'stale' or nil
  return entry.name .. ': ' .. table.concat(parts, ' · ')
end

---Functions without counts follow the others, and errors come last.
---@param files irlens.File[]
---@param order irlens.Count
---@return irlens.Row[]
local function sorted_rows(files, order)
  local rows = {}
  for _, file in ipairs(files) do
    for _, entry in ipairs(file.functions) do
      local size = entry.counts and entry.counts[order] or -1
      rows[#rows + 1] = { file = file, line = entry.line, text = describe(entry, order), size = size, index = #rows }
    end
    for _, failure in ipairs(file.errors) do
      rows[#rows + 1] =
        { file = file, line = failure.line, text = failure.message, type = 'E', size = -2, index = #rows }
    end
  end
  table.sort(rows, function(a, b)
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

---@param order irlens.Count
function M.run(order)
  clients.with_current(function(client)
    message.info('measuring the workspace…')
    clients.execute(client, 'irlens.workspaceMetrics', {}, function(report)
      local items = vim.tbl_map(quickfix_item, sorted_rows(report.files, order))
      if #items == 0 then
        return message.info(('no functions in %s'):format(message.path(client.root_dir or '.')))
      end
      local totals = ('%s, %s'):format(
        quantity(report.totals.functions, 'function'),
        quantity(report.totals[order], UNITS[order])
      )
      vim.fn.setqflist({}, ' ', { title = 'irlens: ' .. totals, items = items })
      -- A report can take a while, and must not take the cursor from someone who has gone back to typing.
      if vim.api.nvim_get_mode().mode == 'n' and vim.fn.getcmdwintype() == '' then
        vim.cmd('botright copen')
      end
      vim.cmd.redraw()
      message.info(totals .. ' in the quickfix list')
    end)
  end)
end

return M
