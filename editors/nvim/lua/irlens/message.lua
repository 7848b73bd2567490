-- What the plugin tells the user.
local M = {}

---Names and paths may hold line breaks and escape codes; this shows them instead.
---@param text string
---@return string
function M.printable(text)
  return (text:gsub('[%z\1-\31\127]', function(character)
    return ('\\x%02x'):format(character:byte())
  end))
end

---@param path string
---@return string
function M.path(path)
  return M.printable(vim.fn.fnamemodify(path, ':~'))
end

---Cuts out the middle of what would not fit, since news is not worth a prompt to press Enter.
---@param text string
---@param level integer
function M.brief(text, level)
  text = 'irlens: ' .. M.printable(text)
  local kept = math.floor((vim.v.echospace - 1) / 2)
  if vim.fn.strdisplaywidth(text) > vim.v.echospace and kept > 0 then
    text = vim.fn.slice(text, 0, kept) .. '…' .. vim.fn.slice(text, -kept)
  end
  vim.notify(text, level)
end

---@param text string
function M.info(text)
  M.brief(text, vim.log.levels.INFO)
end

---@param text string
function M.warn(text)
  vim.notify('irlens: ' .. M.printable(text), vim.log.levels.WARN)
end

---As `vim.ui.select`, but it clears the list, or the next message would end in a prompt to press Enter.
---@generic T
---@param choices T[]
---@param options table
---@param on_choice fun(choice?: T)
function M.select(choices, options, on_choice)
  vim.ui.select(choices, options, function(choice)
    vim.cmd.redraw()
    on_choice(choice)
  end)
end

---Whether a question or a new window would interrupt no typing.
---@return boolean
function M.is_user_idle()
  return vim.api.nvim_get_mode().mode == 'n' and vim.fn.getcmdwintype() == ''
end

---The server speaks only of what needs attention. 0.11 would print that past vim.notify, as plain output.
---@type lsp.Handler
function M.on_show_message(_, params)
  M.warn((params.message:gsub('^irlens:? ', ''):gsub('%s*\n%s*', ' ')))
end

return M
