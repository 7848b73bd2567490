-- A function's view, in a split beside the source.
local clients = require('irlens.clients')
local message = require('irlens.message')

local M = {}

local COMMAND = 'irlens.showFunction'

---@return integer? window the one in this tab page that shows a view already
local function find_window()
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(window)
    return vim.b[vim.api.nvim_win_get_buf(window)].irlens_folder ~= nil
  end)
end

---The server's file is temporary, so its text is copied: it should not turn up in sessions or among recent files.
---@param view { uri: string, text: string, sources: irlens.SourceLine[] }
---@param folder string
local function open(view, folder)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(view.text, '\n', { trimempty = true }))
  vim.b[buffer].irlens_folder = folder
  vim.b[buffer].irlens_sources = view.sources
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].readonly = true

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
    if not pcall(open, view, client.root_dir or vim.fn.getcwd()) then
      message.warn(('cannot open a window for the view. It is in %s'):format(vim.uri_to_fname(view.uri)))
    end
  end)
end

function M.show_at_cursor()
  local client = clients.of_buffer(0)
  if not client then
    return message.warn('no server is attached to this buffer. See :checkhealth irlens.')
  end
  request(client, { { uri = vim.uri_from_bufnr(0), line = vim.fn.line('.') - 1 } })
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
