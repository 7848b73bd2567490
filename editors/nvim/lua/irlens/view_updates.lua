-- Keeps open views current.
--
-- Only the server knows what went into a function's code, so whatever may have changed that has it asked again.
local clients = require('irlens.clients')
local message = require('irlens.message')
local status = require('irlens.status')

local M = {}

-- Not put off by further typing, during which old code would pass for current.
local DELAY_MS = 200
-- A view that says that it is old misleads nobody, so it waits for a build, or until typing pauses.
local PAUSE_MS = 1000
-- Which views are renewed. Each takes in those before it.
local CURRENT, ALL = 1, 2
local NAMESPACE = vim.api.nvim_create_namespace('irlens.view_updates')

---@class irlens.View
---@field uri string
---@field text string
---@field sources irlens.SourceLine[]
---@field graph? { blocks: { line: integer, entered?: integer }[] }[]
---@field function? irlens.FunctionTarget names it through edits
---@field stale? boolean
---@field before? string in a comparison, the text on the left

---@class irlens.FunctionTarget
---@field uri string
---@field line integer from 0
---@field name? string
---@field namesake? { position: integer } which of the functions of that name it is
---@field beside? string a second target to show it on
---@field listingOnly? boolean without the summary and the tables
---@field mir? boolean a Rust function's MIR, even if it has compiled code
---@field changes? boolean the plugin's own: it asks `irlens.showChanges` for such a view

---@class irlens.OpenView
---@field view irlens.View
---@field target irlens.FunctionTarget what renews it
---@field source integer the function's buffer
---@field anchor integer an extmark there, which moves with the function's line
---@field before? integer the buffer on the left of a comparison
---@field asked integer how many requests were sent
---@field awaited? vim.lsp.Client the server that owes an answer; one request at a time keeps typing from piling them up
---@field is_outdated? boolean the answer that is awaited

---By buffer.
---@type table<integer, irlens.OpenView>
local views = {}

---@type integer?
local due
local pause = assert(vim.uv.new_timer())

---The second line repeats the lens.
---@param view irlens.View
---@return boolean
local function has_run(view)
  local lens = view.text:match('^[^\n]*\n([^\n]*)') or ''
  local mark = lens:find('· ran [%d,]+×')
    or lens:find(' executed inline')
    or vim.tbl_get(view, 'graph', 1, 'blocks', 1, 'entered')
  return mark ~= nil
end

---@param buffer integer
---@param text string
local function write(buffer, text)
  local lines = vim.split(text, '\n', { trimempty = true })
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buffer, 0, -1, true)) then
    vim.bo[buffer].modifiable, vim.bo[buffer].readonly = true, false
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  end
  vim.bo[buffer].modifiable, vim.bo[buffer].readonly = false, true
end

---@param buffer integer
---@param view irlens.View
local function fill(buffer, view)
  local open = views[buffer]
  local is_rewritten = view.text ~= open.view.text
  open.view = view
  write(buffer, view.text)
  if open.before and vim.api.nvim_buf_is_loaded(open.before) then
    write(open.before, view.before)
  end
  if is_rewritten then
    vim.api.nvim_exec_autocmds('User', { pattern = 'IrlensView', modeline = false })
  end
end

---The notice takes the place of the counts. Executed counts are all over a view, so then nothing else stays.
---@param buffer integer
---@param reason string
local function mark_old(buffer, reason)
  local view = views[buffer].view
  local heading, rest = view.text:match('^([^\n]*)\n?[^\n]*(.*)')
  local notice = 'This listing is old, and irlens cannot renew it'
  if has_run(view) then
    notice, rest = 'Its executed counts may no longer hold, and irlens cannot renew them', ''
  end
  local text = ('%s\n;; %s: %s%s'):format(heading, notice, message.printable(reason), rest)
  fill(buffer, vim.tbl_extend('force', view, { text = text, sources = {}, graph = {}, stale = true }))
end

---@param open irlens.OpenView
---@return integer line where the function is now, from 0
local function present_line(open)
  local is_loaded = vim.api.nvim_buf_is_loaded(open.source)
  return is_loaded and vim.api.nvim_buf_get_extmark_by_id(open.source, NAMESPACE, open.anchor, {})[1]
    or open.target.line
end

---@param source integer
---@param line integer from 0
---@param anchor? integer the extmark to move there
---@return integer anchor
local function place_anchor(source, line, anchor)
  line = math.max(0, math.min(line, vim.api.nvim_buf_line_count(source) - 1))
  return vim.api.nvim_buf_set_extmark(source, NAMESPACE, line, 0, { id = anchor })
end

---Asks the server for a view, or for a comparison.
---@param client vim.lsp.Client
---@param target irlens.FunctionTarget
---@param on_view fun(view: irlens.View)
---@param on_failure? fun(text: string) in place of a warning
function M.fetch(client, target, on_view, on_failure)
  local command = target.changes and 'irlens.showChanges' or 'irlens.showFunction'
  -- A request sends the edits that Neovim still holds back, but only those of the current buffer.
  vim.api.nvim_buf_call(vim.uri_to_bufnr(target.uri), function()
    clients.execute(client, command, { target }, function(answer)
      answer.text = answer.text or answer.after
      on_view(answer)
    end, on_failure)
  end)
end

---@param buffer integer
local function renew(buffer)
  local open = views[buffer]
  local client = vim.api.nvim_buf_is_loaded(open.source) and clients.of_buffer(open.source)
  open.asked, open.awaited, open.is_outdated = open.asked + 1, nil, false
  if not client then
    return mark_old(buffer, 'no server is attached to its file')
  end
  local number, asked_line = open.asked, present_line(open)
  ---@param show fun(outcome: any)
  ---@return fun(outcome: any)
  local function unless_overtaken(show)
    return function(outcome)
      if views[buffer] == open and number == open.asked then
        open.awaited = nil
        show(outcome)
        if open.is_outdated then
          renew(buffer)
        end
      end
    end
  end
  ---@param view irlens.View
  local function take(view)
    local found = view['function'] or open.target
    if vim.api.nvim_buf_is_loaded(open.source) then
      place_anchor(open.source, found.line + present_line(open) - asked_line, open.anchor)
    end
    open.target = vim.tbl_extend('force', open.target, found)
    fill(buffer, view)
  end
  ---@param reason string
  local function fail(reason)
    mark_old(buffer, reason)
  end
  open.target.line, open.awaited = asked_line, client
  M.fetch(client, open.target, unless_overtaken(take), unless_overtaken(fail))
end

local function renew_those_due()
  local scope = due
  due = nil
  for buffer, open in pairs(views) do
    if open.target.namesake and not open.target.beside and (scope == ALL or not open.view.stale) then
      -- A server that has ended will not answer.
      open.is_outdated = open.awaited ~= nil and not open.awaited:is_stopped()
      if not open.is_outdated then
        renew(buffer)
      end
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

---After a build, a run, or a change of the server.
function M.renew_all()
  if next(views) then
    schedule(ALL)
  end
end

---After an edit.
function M.check()
  if next(views) then
    schedule(CURRENT)
    pause:start(PAUSE_MS, 0, M.renew_all)
  end
end

---A view of two targets needs a build of its own, which only the user starts.
local function on_status()
  for buffer, open in pairs(views) do
    local client = open.target.beside and vim.api.nvim_buf_is_loaded(open.source) and clients.of_buffer(open.source)
    if client and vim.list_contains(status.of(client).stale, open.target.uri) then
      mark_old(buffer, 'run :Irlens beside again')
    end
  end
  M.renew_all()
end

vim.api.nvim_create_autocmd('User', {
  group = vim.api.nvim_create_augroup('irlens.view_updates', {}),
  pattern = 'IrlensStatus',
  callback = on_status,
})

---@param buffer integer
---@return irlens.View? view what the buffer shows, if it is one of ours
function M.view_of(buffer)
  return views[buffer] and views[buffer].view
end

---@param buffer integer
---@return irlens.FunctionTarget? target the function of a view, on the line where it is now, and without options
function M.function_of(buffer)
  local open = views[buffer]
  local found = open and open.view['function']
  if not found or not vim.api.nvim_buf_is_loaded(open.source) then
    return nil
  end
  -- A view that is on its way to another function has moved its anchor already.
  local is_anchored = found.uri == open.target.uri and found.name == open.target.name
  return vim.tbl_extend('force', found, { line = is_anchored and present_line(open) or found.line })
end

---Where the lines of a view lead now. Lines may have been added above its function since it was made.
---@param buffer integer
---@return irlens.SourceLine[]
function M.sources_of(buffer)
  local view, present = M.view_of(buffer), M.function_of(buffer)
  if not view or not present or present.line == view['function'].line then
    return view and view.sources or {}
  end
  local moved = vim.deepcopy(view.sources)
  for _, source in ipairs(moved) do
    if source.uri == present.uri then
      source.sourceLine = math.max(0, source.sourceLine + present.line - view['function'].line)
    end
  end
  return moved
end

---@param buffer integer
local function drop_anchor(buffer)
  local open = views[buffer]
  if vim.api.nvim_buf_is_valid(open.source) then
    vim.api.nvim_buf_del_extmark(open.source, NAMESPACE, open.anchor)
  end
end

---Makes a view that of another function.
---@param buffer integer
---@param target irlens.FunctionTarget
function M.retarget(buffer, target)
  local open = views[buffer]
  drop_anchor(buffer)
  open.target, open.source = target, vim.uri_to_bufnr(target.uri)
  open.anchor = place_anchor(open.source, target.line)
  vim.b[buffer].irlens_file = target.uri
  renew(buffer)
end

---@param buffer integer
---@return irlens.FunctionTarget? target what a view has, or has asked for
function M.target_of(buffer)
  return views[buffer] and views[buffer].target
end

---Puts a view into a new buffer, and looks after it until that goes.
---@param buffer integer
---@param view irlens.View
---@param target irlens.FunctionTarget
---@param before? integer a new buffer for the left side of a comparison
function M.adopt(buffer, view, target, before)
  target = vim.tbl_extend('force', target, view['function'] or {})
  local source = vim.uri_to_bufnr(target.uri)
  local anchor = place_anchor(source, target.line)
  views[buffer] = { view = view, target = target, source = source, anchor = anchor, before = before, asked = 0 }
  vim.api.nvim_create_autocmd('BufUnload', {
    buffer = buffer,
    once = true,
    callback = function()
      drop_anchor(buffer)
      views[buffer] = nil
    end,
  })
  fill(buffer, view)
  -- An edit while it was on its way has passed it over.
  M.check()
end

return M
