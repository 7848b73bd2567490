-- Keeps each buffer's lenses current.
--
-- vim.lsp.codelens cannot do it. It switches on and refreshes the lenses of all servers at once; 0.11 blanks
-- a lens while its line is edited; and 0.12 ignores the server's call to refresh once a buffer has changed.
local builtin_lenses = require('irlens.builtin_lenses')
local marks = require('irlens.marks')
local view_updates = require('irlens.view_updates')

local M = {}

---@class irlens.LensState
---@field client vim.lsp.Client
---@field is_waiting boolean for an answer; one request at a time keeps typing from piling them up
---@field is_outdated boolean the answer that is awaited
---@field tick? integer the buffer's changedtick at the last request

---@type table<integer, irlens.LensState>
local states = {}

---@param buffer integer
local function request(buffer)
  local state = states[buffer]
  if not state or not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  state.is_outdated = state.is_waiting
  if state.is_waiting then
    return
  end
  state.tick = vim.api.nvim_buf_get_changedtick(buffer)
  local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  state.is_waiting = state.client:request('textDocument/codeLens', params, function(failure, lenses)
    state.is_waiting = false
    if states[buffer] ~= state or not vim.api.nvim_buf_is_loaded(buffer) then
      return
    end
    -- Lines of an older text would be the wrong ones, whereas the marks have moved with the edits.
    local was_edited = vim.api.nvim_buf_get_changedtick(buffer) ~= state.tick
    if failure then
      vim.lsp.log.error('irlens', 'textDocument/codeLens', failure)
    elseif not was_edited then
      lenses = type(lenses) == 'table' and lenses or {}
      marks.draw(buffer, lenses)
      builtin_lenses.offer_to_run(state.client, buffer, lenses)
    end
    if was_edited or state.is_outdated then
      request(buffer)
    end
  end, buffer)
end

---@param client vim.lsp.Client
---@param buffer integer
function M.attach(client, buffer)
  states[buffer] = { client = client, is_waiting = false, is_outdated = false }
  builtin_lenses.attach(client, buffer)
  request(buffer)
  view_updates.renew_all()
end

---@param client vim.lsp.Client
---@param buffer integer
function M.detach(client, buffer)
  if states[buffer] and states[buffer].client == client then
    states[buffer] = nil
    marks.clear(buffer)
    builtin_lenses.detach(buffer)
    view_updates.renew_all()
  end
end

---Neovim has told the server of an edit, a save or a reload, and has debounced the edits already.
---@param client vim.lsp.Client
---@param uri string
function M.on_document_sent(client, uri)
  view_updates.check()
  for buffer, state in pairs(states) do
    local is_sent = state.client == client and vim.api.nvim_buf_is_loaded(buffer) and vim.uri_from_bufnr(buffer) == uri
    if is_sent and vim.api.nvim_buf_get_changedtick(buffer) ~= state.tick then
      request(buffer)
    end
  end
end

---@type lsp.Handler
function M.on_refresh(_, _, context)
  view_updates.renew_all()
  for buffer, state in pairs(states) do
    if state.client.id == context.client_id then
      request(buffer)
    end
  end
  return vim.NIL
end

return M
