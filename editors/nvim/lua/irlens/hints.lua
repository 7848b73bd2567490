-- Draws the hints at the ends of lines, and shows their tooltips.
--
-- They are inlay hints, but vim.lsp.inlay_hint switches on those of all servers at once, and shows no tooltip.
local Extmarks = require('irlens.extmarks')
local message = require('irlens.message')

local M = {}

---The text of each is the Markdown of its tooltip.
M.extmarks = Extmarks.new('irlens.hints')
local namespace, tooltips = M.extmarks.namespace, M.extmarks.texts

---The server's other inlay hints are copies of the lenses.
---@param hint lsp.InlayHint
---@return boolean
local function is_line_hint(hint)
  return hint.data == 'line'
end

---@param buffer integer
---@param hints lsp.InlayHint[]
function M.draw(buffer, hints)
  M.extmarks:clear(buffer)
  tooltips[buffer] = {}
  for _, hint in ipairs(hints) do
    if is_line_hint(hint) and hint.position.line < vim.api.nvim_buf_line_count(buffer) then
      local label = message.printable(hint.label --[[@as string]])
      local id = vim.api.nvim_buf_set_extmark(buffer, namespace, hint.position.line, 0, {
        virt_text = { { label, 'IrlensHint' } },
        hl_mode = 'combine',
        -- A deleted line must not hand its hint to the next.
        invalidate = true,
      })
      local tooltip = hint.tooltip
      tooltips[buffer][id] = type(tooltip) == 'table' and tooltip.value or tostring(tooltip)
    end
  end
end

---Opens the tooltip of the cursor's line in a floating window.
function M.explain()
  local buffer, row = vim.api.nvim_get_current_buf(), vim.fn.line('.') - 1
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, { row, 0 }, { row, -1 }, { details = true })) do
    local id, details = mark[1], mark[4]
    if details and not details.invalid then
      vim.lsp.util.open_floating_preview(
        vim.split(tooltips[buffer][id], '\n'),
        'markdown',
        { focus_id = 'irlens.hint' }
      )
      return
    end
  end
  message.info("this line has no hint. K on a function's name lists all its findings.")
end

---Answers vim.lsp.inlay_hint, which must not draw the line hints a second time.
---@type lsp.Handler
function M.on_builtin_answer(failure, hints, context)
  if type(hints) == 'table' then
    hints = vim.tbl_filter(function(hint)
      return not is_line_hint(hint)
    end, hints)
  end
  return vim.lsp.handlers['textDocument/inlayHint'](failure, hints, context)
end

return M
