-- Keeps each buffer's lenses and line hints current.
--
-- vim.lsp.codelens cannot do it. It switches on and refreshes the lenses of all servers at once; 0.11 blanks
-- a lens while its line is edited; and 0.12 ignores the server's call to refresh once a buffer has changed.
local builtin_lenses = require('irlens.builtin_lenses')
local hints = require('irlens.hints')
local marks = require('irlens.marks')
local view_updates = require('irlens.view_updates')

local M = {}

---One of the two things that are asked for.
---@class irlens.Feed
---@field method string
---@field draw fun(client: vim.lsp.Client, buffer: integer, answer: table[])
---@field is_waiting? boolean for an answer; one request at a time keeps typing from piling them up
---@field is_outdated? boolean the answer that is awaited

---@class irlens.LensState
---@field client vim.lsp.Client
---@field lenses irlens.Feed
---@field hints irlens.Feed
---@field tick? integer the buffer's changedtick when both were last asked for

---@type table<integer, irlens.LensState>
local states = {}

---@param client vim.lsp.Client
---@param buffer integer
---@param lenses lsp.CodeLens[]
local function draw_lenses(client, buffer, lenses)
  marks.draw(buffer, lenses)
  builtin_lenses.offer_to_run(client, buffer, lenses)
end

---@param buffer integer
---@param answer lsp.InlayHint[]
local function draw_hints(_, buffer, answer)
  hints.draw(buffer, answer)
end

---@param buffer integer
---@param state irlens.LensState
---@param feed irlens.Feed
local function request_feed(buffer, state, feed)
  feed.is_outdated = feed.is_waiting
  if feed.is_waiting then
    return
  end
  local tick = vim.api.nvim_buf_get_changedtick(buffer)
  ---@type table
  local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  if feed == state.hints then
    local past_the_end = { line = vim.api.nvim_buf_line_count(buffer), character = 0 }
    params.range = { start = { line = 0, character = 0 }, ['end'] = past_the_end }
  end
  feed.is_waiting = state.client:request(feed.method, params, function(failure, answer)
    feed.is_waiting = false
    if states[buffer] ~= state or not vim.api.nvim_buf_is_loaded(buffer) then
      return
    end
    -- Lines of an older text would be the wrong ones, whereas the marks have moved with the edits.
    local was_edited = vim.api.nvim_buf_get_changedtick(buffer) ~= tick
    if failure then
      vim.lsp.log.error('irlens', feed.method, failure)
    elseif not was_edited then
      feed.draw(state.client, buffer, type(answer) == 'table' and answer or {})
    end
    if was_edited or feed.is_outdated then
      request_feed(buffer, state, feed)
    end
  end, buffer)
end

---@param buffer integer
local function request(buffer)
  local state = states[buffer]
  if not state or not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  state.tick = vim.api.nvim_buf_get_changedtick(buffer)
  request_feed(buffer, state, state.lenses)
  request_feed(buffer, state, state.hints)
end

---@param client vim.lsp.Client
---@param buffer integer
function M.attach(client, buffer)
  states[buffer] = {
    client = client,
    lenses = { method = 'textDocument/codeLens', draw = draw_lenses },
    hints = { method = 'textDocument/inlayHint', draw = draw_hints },
  }
  builtin_lenses.attach(client, buffer)
  request(buffer)
  view_updates.renew_all()
end

---@param client vim.lsp.Client
---@param buffer integer
function M.detach(client, buffer)
  if states[buffer] and states[buffer].client == client then
    states[buffer] = nil
    marks.extmarks:clear(buffer)
    hints.extmarks:clear(buffer)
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
