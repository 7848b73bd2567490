-- What each server last said of its builds.
local clients = require('irlens.clients')
local trust = require('irlens.trust')

local M = {}

---Why a document's latest build gave no numbers.
---@class irlens.BuildProblem
---@field uri string
---@field kind 'failed'|'timedOut'|'missing'
---@field reason string a few words, as in the lens
---@field message string

---What an open source file is measured for.
---@class irlens.TargetStatus
---@field uri string
---@field target string `wasm`, `native` or a triple
---@field origin 'setting'|'file'|'default'|'fallback'|'artifact'

---The keys of the status that the plugin reads. Each list of strings holds the URIs of documents.
---@class irlens.Status
---@field buildingUris string[]
---@field stale string[]
---@field pinned string[]
---@field problems irlens.BuildProblem[]
---@field needsTrust boolean
---@field targets irlens.TargetStatus[]

---@type irlens.Status
local IDLE = { buildingUris = {}, stale = {}, pinned = {}, problems = {}, needsTrust = false, targets = {} }

local PROBLEM_WORDS = { failed = 'build failed', timedOut = 'build timed out', missing = 'toolchain missing' }
local ORIGIN_NAMES = { fallback = 'native fallback', artifact = 'artifact' }

---@type table<vim.lsp.Client, irlens.Status>
local statuses = setmetatable({}, { __mode = 'k' })

---@param client vim.lsp.Client
---@return irlens.Status
function M.of(client)
  return statuses[client] or IDLE
end

---@type lsp.Handler
function M.on_status(_, status, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if client then
    statuses[client] = vim.tbl_extend('force', IDLE, status)
    trust.set_needed(client, status.needsTrust)
    vim.api.nvim_exec_autocmds('User', { pattern = 'IrlensStatus', modeline = false })
    vim.cmd.redrawstatus({ bang = true })
  end
end

---@param buffer integer
---@return irlens.TargetStatus? target nil unless the buffer is one that is compiled
function M.target_of(buffer)
  local client = clients.of_buffer(buffer)
  for _, target in ipairs(client and M.of(client).targets or {}) do
    if target.uri == vim.uri_from_bufnr(buffer) then
      return target
    end
  end
end

---@param status irlens.Status
---@param buffer integer
---@return string[]
local function words_for_numbers(status, buffer)
  local uri = vim.uri_from_bufnr(buffer)
  if status.needsTrust and trust.applies_to(buffer) then
    return { 'not trusted' }
  end
  local target = M.target_of(buffer)
  local words = { target and (ORIGIN_NAMES[target.origin] or target.target) }
  if vim.list_contains(status.buildingUris, uri) then
    table.insert(words, 'building')
    return words
  end
  if vim.list_contains(status.stale, uri) then
    table.insert(words, 'stale')
  end
  for _, problem in ipairs(status.problems) do
    if problem.uri == uri then
      table.insert(words, PROBLEM_WORDS[problem.kind] or PROBLEM_WORDS.failed)
    end
  end
  return words
end

---Only fixed words and a target, which has no `%`, so nothing in the result can be taken for a status line item.
---@param buffer integer
---@return string
function M.text(buffer)
  local client = clients.of_buffer(buffer)
  if not client then
    return ''
  end
  local status = M.of(client)
  local words = words_for_numbers(status, buffer)
  if vim.list_contains(status.pinned, vim.uri_from_bufnr(buffer)) then
    table.insert(words, 'pinned')
  end
  return #words > 0 and 'irlens: ' .. table.concat(words, ', ') or ''
end

return M
