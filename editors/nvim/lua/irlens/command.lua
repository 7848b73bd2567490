-- `:Irlens` and its completion.
local baseline = require('irlens.baseline')
local clients = require('irlens.clients')
local message = require('irlens.message')
local report = require('irlens.report')
local trust = require('irlens.trust')

local M = {}

---@type table<string, { run: fun(argument?: string), arguments?: string[] }>
local SUBCOMMANDS = {
  report = {
    arguments = report.COUNTS,
    run = function(order)
      report.run(order or 'insts')
    end,
  },
  show = { run = require('irlens.view').show_at_cursor },
  pin = { run = baseline.pin },
  unpin = { run = baseline.unpin },
  toggle = { run = require('irlens.settings').toggle_lenses },
  trust = {
    arguments = { 'revoke' },
    run = function(argument)
      local decide = argument == 'revoke' and trust.revoke or trust.grant
      decide(clients.current_folder())
    end,
  },
  restart = {
    run = function()
      clients.restart(clients.all())
    end,
  },
}

local NAMES = vim.fn.sort(vim.tbl_keys(SUBCOMMANDS)) --[[@as string[] ]]

---@param words string[]
function M.run(words)
  local name, argument = words[1], words[2]
  local subcommand = SUBCOMMANDS[name]
  if not subcommand then
    return message.warn(('usage: :Irlens %s'):format(table.concat(NAMES, '|')))
  end
  local arguments = subcommand.arguments or {}
  if #words > 2 or argument and not vim.list_contains(arguments, argument) then
    local choices = #arguments > 0 and (' [%s]'):format(table.concat(arguments, '|')) or ''
    return message.warn(('usage: :Irlens %s%s'):format(name, choices))
  end
  subcommand.run(argument)
end

---@param line string the command line up to the cursor
---@return string[]
function M.complete(line)
  local words = vim.split(line:match('.*%f[%a]Ir%a*%s+(.*)') or '', '%s+')
  local subcommand = SUBCOMMANDS[words[1]]
  local candidates = #words == 1 and NAMES or #words == 2 and subcommand and subcommand.arguments or {}
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, words[#words])
  end, candidates)
end

return M
