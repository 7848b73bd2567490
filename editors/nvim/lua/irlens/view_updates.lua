-- Keeps executed counts in open views from outliving their run or their source.
--
-- Only the server knows what went into a program, so whatever may have made a run stale has it asked again.
local clients = require('irlens.clients')
local message = require('irlens.message')

local M = {}

-- Not put off by further typing, during which old counts would stay.
local DELAY_MS = 200
-- A view that says that its run is stale misleads nobody, so it waits until typing pauses.
local PAUSE_MS = 1000
-- Which views are renewed. Each takes in those before it.
local CURRENT, MARKED, ALL = 1, 2, 3
local NAMESPACE = vim.api.nvim_create_namespace('irlens.view_updates')

---@class irlens.View
---@field uri string
---@field text string
---@field sources irlens.SourceLine[]
---@field graph { blocks: { entered?: integer }[] }[]

---@class irlens.FunctionTarget
---@field uri string
---@field line integer from 0
---@field beside? string a second target to show it on

---@class irlens.OpenView
---@field target irlens.FunctionTarget
---@field source integer the function's buffer
---@field anchor integer an extmark there, which moves with the target's line
---@field text? string
---@field run? 'current'|'stale'|'withdrawn' what it shows of one
---@field asked integer how many requests were sent
---@field answered integer the newest of them that has its answer

---By buffer.
---@type table<integer, irlens.OpenView>
local views = {}

---@type integer?
local due
local pause = assert(vim.uv.new_timer())

---The second line repeats the lens.
---@param view irlens.View
---@return 'current'|'stale'|nil
local function run_marked_in(view)
  local lens = view.text:match('^[^\n]*\n([^\n]*)') or ''
  local has_counts = lens:find('· ran [%d,]+×')
    or lens:find(' executed inline')
    or vim.tbl_get(view.graph, 1, 'blocks', 1, 'entered')
  return lens:find('· stale run') and 'stale' or has_counts and 'current' or nil
end

---@param buffer integer
---@param text string
---@param sources irlens.SourceLine[]
local function write(buffer, text, sources)
  vim.b[buffer].irlens_sources = sources
  if views[buffer].text ~= text then
    views[buffer].text = text
    vim.bo[buffer].modifiable, vim.bo[buffer].readonly = true, false
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text, '\n', { trimempty = true }))
    vim.bo[buffer].modifiable, vim.bo[buffer].readonly = false, true
  end
end

---@param buffer integer
---@param view irlens.View
local function fill(buffer, view)
  local open = views[buffer]
  local had_counts = open.run == 'current'
  open.run = run_marked_in(view)
  write(buffer, view.text, view.sources)
  -- An edit while these counts were on their way has passed this view over.
  if open.run == 'current' and not had_counts then
    M.check()
  end
end

---@param buffer integer
---@param reason string
local function withdraw(buffer, reason)
  local open = views[buffer]
  if open.run then
    open.run = 'withdrawn'
    local notice = '%s\n;; Its executed counts may no longer hold, and irlens cannot renew them:\n;; %s'
    write(buffer, notice:format(open.text:match('^[^\n]*'), message.printable(reason)), {})
  end
end

---@param buffer integer
---@param open irlens.OpenView
local function renew(buffer, open)
  open.asked = open.asked + 1
  local number = open.asked
  ---@param show fun(buffer: integer, outcome: any)
  ---@return fun(outcome: any)
  local function unless_overtaken(show)
    return function(outcome)
      if views[buffer] and number > open.answered then
        open.answered = number
        show(buffer, outcome)
      end
    end
  end
  local client = vim.api.nvim_buf_is_loaded(open.source) and clients.of_buffer(open.source)
  if not client then
    return unless_overtaken(withdraw)('no server is attached to its file')
  end
  open.target.line = vim.api.nvim_buf_get_extmark_by_id(open.source, NAMESPACE, open.anchor, {})[1] or open.target.line
  clients.execute(client, 'irlens.showFunction', { open.target }, unless_overtaken(fill), unless_overtaken(withdraw))
end

local function renew_those_due()
  local scope = due
  due = nil
  for buffer, open in pairs(views) do
    if scope == ALL or scope == MARKED and open.run or open.run == 'current' then
      renew(buffer, open)
    end
  end
end

---@param scope integer
local function schedule(scope)
  if not due then
    vim.defer_fn(renew_those_due, DELAY_MS)
  end
  due = math.max(due or scope, scope)
end

---Something has happened that may have made a run stale, or current again.
function M.check()
  if next(views) then
    schedule(CURRENT)
    pause:start(PAUSE_MS, 0, function()
      schedule(MARKED)
    end)
  end
end

---After a run, which also gives counts to views that had none.
function M.renew_all()
  schedule(ALL)
end

---@param buffer integer
---@return irlens.FunctionTarget? target the function that the buffer is a view of, on the line where it is now
function M.function_of(buffer)
  local open = views[buffer]
  if not open or not vim.api.nvim_buf_is_loaded(open.source) then
    return nil
  end
  local line = vim.api.nvim_buf_get_extmark_by_id(open.source, NAMESPACE, open.anchor, {})[1]
  return vim.tbl_extend('force', open.target, { line = line })
end

---Puts a view into a new buffer, and looks after it until that goes.
---@param buffer integer
---@param view irlens.View
---@param target irlens.FunctionTarget
function M.adopt(buffer, view, target)
  local source = vim.uri_to_bufnr(target.uri)
  local line = math.min(target.line, math.max(0, vim.api.nvim_buf_line_count(source) - 1))
  local anchor = vim.api.nvim_buf_set_extmark(source, NAMESPACE, line, 0, {})
  views[buffer] = { target = vim.deepcopy(target), source = source, anchor = anchor, asked = 0, answered = 0 }
  vim.api.nvim_create_autocmd('BufUnload', {
    buffer = buffer,
    once = true,
    callback = function()
      views[buffer] = nil
      pcall(vim.api.nvim_buf_del_extmark, source, NAMESPACE, anchor)
    end,
  })
  fill(buffer, view)
end

return M
