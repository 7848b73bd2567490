-- Puts views into windows: one split beside the source, or two for a comparison.
local counterparts = require('irlens.counterparts')
local view_updates = require('irlens.view_updates')

local M = {}

---The server's file is temporary, so its text is copied: it should not turn up in sessions or among recent files.
---@param target irlens.FunctionTarget
---@param folder string
---@return integer buffer
local function create_buffer(target, folder)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.b[buffer].irlens_folder = folder
  vim.b[buffer].irlens_file = target.uri
  vim.bo[buffer].bufhidden = 'wipe'
  return buffer
end

---The buffer must be in the current window, which its file type sets up.
---@param buffer integer
---@param name string
local function give_name(buffer, name)
  -- Another tab page may show a function of the same name.
  local title = 'irlens://' .. name
  vim.api.nvim_buf_set_name(buffer, vim.fn.bufexists(title) == 0 and title or ('%s (%d)'):format(title, buffer))
  vim.bo[buffer].filetype = 'irlens'
end

---Enters the window of this tab page that shows a view already, or else a new one.
---@param buffer integer
local function show(buffer)
  local window = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(candidate)
    return view_updates.view_of(vim.api.nvim_win_get_buf(candidate)) ~= nil
  end)
  if window then
    vim.api.nvim_set_current_win(window)
    vim.cmd.diffoff()
    vim.api.nvim_win_set_buf(window, buffer)
  else
    vim.api.nvim_open_win(buffer, true, { split = 'right' })
  end
end

---Opens the left side of the comparison in the current window. It goes when the right side does.
---@param before integer
---@param after integer
---@param name string
local function show_before(before, after, name)
  local right = vim.api.nvim_get_current_win()
  vim.api.nvim_open_win(before, true, { split = 'left' })
  give_name(before, name .. ' (before)')
  vim.cmd.diffthis()
  vim.api.nvim_set_current_win(right)
  vim.cmd.diffthis()
  for _, sides in ipairs({ { before, after }, { after, before } }) do
    vim.api.nvim_create_autocmd('BufWipeout', {
      buffer = sides[1],
      callback = vim.schedule_wrap(function()
        if vim.api.nvim_buf_is_valid(sides[2]) then
          vim.api.nvim_buf_delete(sides[2], { force = true })
        end
      end),
    })
  end
end

---Leaves the cursor in the view.
---@param view irlens.View
---@param target irlens.FunctionTarget
---@param folder string
---@param name? string by default the function's
---@return integer buffer
function M.open(view, target, folder, name)
  name = name or vim.fn.fnamemodify(vim.uri_to_fname(view.uri), ':t:r')
  local buffer = create_buffer(target, folder)
  local before = view.before and create_buffer(target, folder)
  view_updates.adopt(buffer, view, target, before)
  show(buffer)
  give_name(buffer, before and name .. ' (after)' or name)
  if before then
    show_before(before, buffer, name)
  end
  counterparts.enable()
  return buffer
end

return M
