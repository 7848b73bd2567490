-- A function's view, in a split beside the source.
local clients = require('irlens.clients')
local message = require('irlens.message')
local status = require('irlens.status')
local targets = require('irlens.target')
local view_updates = require('irlens.view_updates')

local M = {}

local COMMAND = 'irlens.showFunction'
local NOT_ATTACHED = 'no server is attached to this buffer. See :checkhealth irlens.'

---@return integer? window the one in this tab page that shows a view already
local function find_window()
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(window)
    return vim.b[vim.api.nvim_win_get_buf(window)].irlens_sources ~= nil
  end)
end

---The server's file is temporary, so its text is copied: it should not turn up in sessions or among recent files.
---@param view irlens.View
---@param target irlens.FunctionTarget
---@param folder string
local function open(view, target, folder)
  local buffer = vim.api.nvim_create_buf(false, true)
  view_updates.adopt(buffer, view, target)
  vim.b[buffer].irlens_folder = folder
  vim.b[buffer].irlens_file = target.uri
  vim.bo[buffer].bufhidden = 'wipe'

  local window = find_window()
  if window then
    vim.api.nvim_win_set_buf(window, buffer)
    vim.api.nvim_set_current_win(window)
  else
    vim.api.nvim_open_win(buffer, true, { split = 'right' })
  end
  -- Another tab page may show a function of the same name.
  local title = 'irlens://' .. vim.fn.fnamemodify(vim.uri_to_fname(view.uri), ':t:r')
  vim.api.nvim_buf_set_name(buffer, vim.fn.bufexists(title) == 0 and title or ('%s (%d)'):format(title, buffer))
  vim.bo[buffer].filetype = 'irlens'
end

---@param client vim.lsp.Client
---@param arguments any[]
local function request(client, arguments)
  clients.execute(client, COMMAND, arguments, function(view)
    if not pcall(open, view, arguments[1], client.root_dir or vim.fn.getcwd()) then
      message.warn(('cannot open a window for the view. It is in %s'):format(vim.uri_to_fname(view.uri)))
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

---The server asks this only for a view. That is opened from the command's result, which has its sources too.
---@type lsp.Handler
function M.on_show_document()
  return { success = true }
end

return M
