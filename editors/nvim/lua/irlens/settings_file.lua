-- Applies the server's edit to `irlens.toml` and writes the file, since only the file on disk counts.
local message = require('irlens.message')

local M = {}

---The server edits one file, which it may ask to have created first. Writing the buffer does that.
---@param edit lsp.WorkspaceEdit
---@return string uri
---@return lsp.TextEdit[] edits
local function only_change(edit)
  if edit.changes then
    local uri = assert(next(edit.changes))
    return uri, edit.changes[uri]
  end
  local change = edit.documentChanges[#edit.documentChanges]
  return change.textDocument.uri, change.edits
end

---No autocommand runs, so that no formatter changes the rest of the file.
---@param buffer integer
---@param edits lsp.TextEdit[]
---@param encoding string
local function edit_and_write(buffer, edits, encoding)
  if vim.api.nvim_buf_is_loaded(buffer) then
    -- The edit is for the text on disk.
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd('silent edit')
    end)
  else
    vim.cmd(('noautocmd call bufload(%d)'):format(buffer))
  end
  vim.api.nvim_buf_call(buffer, function()
    local is_appended = edits[1].range.start.line >= vim.fn.line('$') or vim.fn.wordcount().bytes == 0
    vim.lsp.util.apply_text_edits(edits, buffer, encoding)
    -- Neovim takes the line end of an appended line for the start of another.
    if is_appended and vim.fn.getline('$') == '' then
      vim.api.nvim_buf_set_lines(buffer, -2, -1, true, {})
    end
    local fixes_last_line = vim.bo.fixendofline
    vim.bo.fixendofline = false
    local is_written, failure = pcall(vim.api.nvim_command, 'silent noautocmd write')
    vim.bo.fixendofline = fixes_last_line
    if not is_written then
      error(failure, 0)
    end
  end)
end

---@type lsp.Handler
function M.on_apply_edit(_, params, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  local uri, edits = only_change(params.edit)
  local path = vim.uri_to_fname(uri)
  local was_known = vim.fn.bufexists(path) == 1
  local buffer = vim.fn.bufadd(path)
  local was_loaded = vim.api.nvim_buf_is_loaded(buffer)
  if vim.bo[buffer].modified then
    return { applied = false, failureReason = 'it has unsaved changes. Write or undo them first.' }
  end
  local is_written, failure = pcall(edit_and_write, buffer, edits, client.offset_encoding)
  if not was_loaded then
    vim.api.nvim_buf_delete(buffer, { force = true, unload = was_known })
  end
  if not is_written then
    return { applied = false, failureReason = tostring(failure):match('E%d+: .*') or tostring(failure) }
  end
  message.info(('changed %s'):format(message.path(path)))
  return { applied = true }
end

return M
