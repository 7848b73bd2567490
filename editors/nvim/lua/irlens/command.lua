-- `:Irlens` and its completion.
local baseline = require('irlens.baseline')
local clients = require('irlens.clients')
local message = require('irlens.message')
local page = require('irlens.page')
local report = require('irlens.report')
local run = require('irlens.run')
local sample = require('irlens.sample')
local target = require('irlens.target')
local trust = require('irlens.trust')
local view = require('irlens.view')
local words = require('irlens.words')

local M = {}

---One takes either a word of `arguments`, or what `parse` accepts.
---@class irlens.Subcommand
---@field run fun(...)
---@field arguments? string[]
---@field usage? string
---@field parse? fun(given: string[]): any[]? the parameters of `run`, or nil for wrong use
---@field complete? fun(start: string, position: integer): string[] for the argument at a position, from 1

---@param given string[]
---@return any[]?
local function parse_run(given)
  local dashes = given[1] == '--' and 1 or 2
  if #given >= dashes and given[dashes] ~= '--' then
    return nil
  end
  return { dashes == 2 and given[1] or nil, given[dashes] and vim.list_slice(given, dashes + 1) }
end

---@param given string[]
---@return any[]?
local function parse_report(given)
  local has_order = vim.list_contains(report.COUNTS, given[1])
  local paths = vim.list_slice(given, has_order and 2 or 1)
  if #paths > 1 or paths[1] and not vim.uv.fs_stat(vim.fs.abspath(paths[1])) then
    return nil
  end
  return { has_order and given[1] or 'insts', paths[1] }
end

---@param start string
---@return string[]
local function complete_file(start)
  -- Backticks would start a shell.
  return start:find('`') and {} or vim.fn.getcompletion(start, 'file')
end

---@param candidates string[]
---@param start string
---@return string[]
local function starting_with(candidates, start)
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, start)
  end, candidates)
end

---@param use fun(target?: string)
---@return irlens.Subcommand
local function taking_a_target(use)
  return {
    run = use,
    usage = '[wasm|native|TRIPLE]',
    parse = function(given)
      return #given <= 1 and given or nil
    end,
    complete = function(start, position)
      return position == 1 and starting_with(target.SUGGESTED, start) or {}
    end,
  }
end

---@param use fun(path?: string)
---@return irlens.Subcommand
local function taking_a_path(use)
  return {
    run = use,
    usage = '[PATH]',
    parse = function(given)
      return (#given == 0 or #given == 1 and vim.uv.fs_stat(vim.fs.abspath(given[1]))) and given or nil
    end,
    complete = function(start, position)
      return position == 1 and complete_file(start) or {}
    end,
  }
end

---@type table<string, irlens.Subcommand>
local SUBCOMMANDS = {
  report = {
    run = report.run,
    usage = ('[%s] [FILE]'):format(table.concat(report.COUNTS, '|')),
    parse = parse_report,
    complete = function(start, position)
      local counts = position == 1 and starting_with(report.COUNTS, start) or {}
      return #counts > 0 and counts or position <= 2 and complete_file(start) or {}
    end,
  },
  page = taking_a_path(page.report),
  size = taking_a_path(page.size),
  sample = { arguments = sample.LANGUAGES, run = sample.open },
  show = { run = view.show_at_cursor },
  listing = { run = view.show_live },
  diff = { run = view.show_changes },
  mir = { run = view.show_mir },
  beside = taking_a_target(view.show_beside),
  target = taking_a_target(target.set),
  run = {
    run = run.run,
    usage = '[FUNCTION] [-- ARG...]',
    parse = parse_run,
    complete = function(start, position)
      return position == 1 and starting_with(require('irlens.run_targets').names(), start) or {}
    end,
  },
  rerun = { run = run.rerun },
  cancel = { run = run.cancel },
  profile = {
    run = run.load_profile,
    usage = 'FILE',
    parse = function(given)
      return #given == 1 and given or nil
    end,
    complete = function(start, position)
      return position == 1 and complete_file(start) or {}
    end,
  },
  clear = { run = run.clear },
  pin = { run = baseline.pin },
  unpin = { run = baseline.unpin },
  toggle = { run = require('irlens.settings').toggle_lenses },
  hints = { arguments = { 'findings', 'costs', 'off' }, run = require('irlens.settings').set_line_hints },
  why = { run = require('irlens.hints').explain },
  trust = {
    arguments = { 'revoke' },
    run = function(argument)
      local decide = argument == 'revoke' and trust.revoke or trust.grant
      decide(clients.current_folder())
    end,
  },
  log = { run = require('irlens.log').show },
  restart = {
    run = function()
      clients.restart(clients.all())
    end,
  },
}

local NAMES = vim.fn.sort(vim.tbl_keys(SUBCOMMANDS)) --[[@as string[] ]]

---@param name? string
---@param given string[]
local function dispatch(name, given)
  local subcommand = SUBCOMMANDS[name]
  if not subcommand then
    return message.warn(('usage: :Irlens %s. See :help irlens-start.'):format(table.concat(NAMES, '|')))
  end
  local choices = subcommand.arguments or {}
  local is_choice = #given == 0 or #given == 1 and vim.list_contains(choices, given[1])
  local parameters = is_choice and given or nil
  if subcommand.parse then
    parameters = subcommand.parse(given)
  end
  if not parameters then
    local usage = subcommand.usage or #choices > 0 and ('[%s]'):format(table.concat(choices, '|')) or ''
    return message.warn(vim.trim(('usage: :Irlens %s %s'):format(name, usage)))
  end
  subcommand.run(parameters[1], parameters[2])
end

---@param text string what follows `:Irlens`
function M.run(text)
  local line = words.split(text)
  if line.open_quote then
    return message.warn(('the quote %s is not closed.'):format(line.open_quote))
  end
  dispatch(line.words[1], vim.list_slice(line.words, 2))
  if line.next_command then
    vim.cmd(line.next_command)
  end
end

---@param text string the command line up to the cursor
---@return string[]
function M.complete(text)
  local line = words.split(text:match('.*%f[%a]Ir%a*%s+(.*)') or '')
  local start = line.is_in_word and table.remove(line.words) or ''
  local subcommand = SUBCOMMANDS[line.words[1]]
  if line.next_command or line.open_quote then
    return {}
  elseif subcommand and subcommand.complete then
    return vim.tbl_map(words.escape, subcommand.complete(start, #line.words))
  end
  return starting_with(
    #line.words == 0 and NAMES or #line.words == 1 and subcommand and subcommand.arguments or {},
    start
  )
end

return M
