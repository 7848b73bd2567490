-- A function's view, in a split beside the source.
local clients = require('irlens.clients')
local live_listing = require('irlens.live_listing')
local message = require('irlens.message')
local status = require('irlens.status')
local targets = require('irlens.target')
local view_updates = require('irlens.view_updates')
local view_windows = require('irlens.view_windows')

local M = {}

local NOT_ATTACHED = 'this command needs a Rust, C, C++ or WAT file that irlens measures. See :checkhealth irlens.'

---@param client vim.lsp.Client
---@param arguments any[]
local function request(client, arguments)
  view_updates.fetch(client, arguments[1], function(view)
    if not pcall(view_windows.open, view, arguments[1], client.root_dir or vim.fn.getcwd()) then
      message.warn(('cannot open a window for the listing. It is in %s'):format(vim.uri_to_fname(view.uri)))
    end
  end)
end

---@return irlens.FunctionTarget
local function function_at_cursor()
  return { uri = vim.uri_from_bufnr(0), line = vim.fn.line('.') - 1 }
end

function M.show_at_cursor()
  local client = clients.of_buffer(0)
  if not client then
    return message.warn(NOT_ATTACHED)
  end
  request(client, { function_at_cursor() })
end

function M.show_live()
  local client = clients.of_buffer(0)
  if not client then
    return message.warn(NOT_ATTACHED)
  end
  live_listing.open(client)
end

---A view of the function at the cursor, or of that of the current view.
---@param options table as in `irlens.FunctionTarget`
local function show_with(options)
  local shown = view_updates.function_of(vim.api.nvim_get_current_buf())
  local client = clients.of_buffer(shown and vim.uri_to_bufnr(shown.uri) or 0)
  if not client then
    return message.warn(NOT_ATTACHED)
  end
  request(client, { vim.tbl_extend('force', shown or function_at_cursor(), options) })
end

---At the baseline of its lens and now.
function M.show_changes()
  show_with({ changes = true })
end

function M.show_mir()
  show_with({ mir = true })
end

---The function at the cursor, or that of the current view, on its own target and on another.
---@param other? string nil to be asked
function M.show_beside(other)
  local viewed = view_updates.function_of(vim.api.nvim_get_current_buf())
  local shown = viewed or function_at_cursor()
  local source = viewed and vim.uri_to_bufnr(viewed.uri) or vim.api.nvim_get_current_buf()
  local client = clients.of_buffer(source)
  if not client then
    return message.warn(NOT_ATTACHED)
  end
  ---@param chosen string
  local function show(chosen)
    message.info(('building for %s…'):format(chosen))
    request(client, { vim.tbl_extend('force', shown, { beside = chosen }) })
  end
  if other then
    show(other)
  else
    local current = status.target_of(source)
    targets.choose('show which target beside the current one?', current and current.target, show)
  end
end

---Left to itself, 0.11 would follow the command with a refresh of every server's lenses.
---@param command lsp.Command
---@param context { client_id: integer }
function M.run_lens(command, context)
  request(assert(vim.lsp.get_client_by_id(context.client_id)), command.arguments)
end

---A view has no selection. It is opened from the command's result, which has its sources too.
---@type lsp.Handler
function M.on_show_document(failure, params, context)
  if params.selection then
    return vim.lsp.handlers['window/showDocument'](failure, params, context)
  end
  return { success = true }
end

return M
