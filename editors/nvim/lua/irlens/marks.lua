-- Draws lenses as extmarks, in the place that Neovim gives to any lens.
local Extmarks = require('irlens.extmarks')
local message = require('irlens.message')

local M = {}

---The text of each is what it shows.
M.extmarks = Extmarks.new('irlens.lenses')
local namespace, drawn = M.extmarks.namespace, M.extmarks.texts

---Tells our own link from one that the user has made.
---@type string?
local own_link

---Where the colour scheme does not care for lenses they get NonText, which is too faint to read numbers in.
local function define_highlight()
  local is_faint = vim.api.nvim_get_hl(0, { name = 'LspCodeLens' }).link == 'NonText'
  local current = vim.api.nvim_get_hl(0, { name = 'IrlensLens' })
  if vim.tbl_isempty(current) or own_link and current.link == own_link then
    own_link = is_faint and 'Comment' or 'LspCodeLens'
    vim.api.nvim_set_hl(0, 'IrlensLens', { link = own_link, default = true, force = true })
  end
  vim.api.nvim_set_hl(0, 'IrlensHint', { link = 'IrlensLens', default = true })
end

---@return boolean
local function is_above()
  local position = vim.g.irlens_lens_position
  return position == 'above' or position ~= 'eol' and vim.fn.has('nvim-0.12') == 1
end

---@param lenses lsp.CodeLens[]
---@return table<integer, string>
local function titles_by_row(lenses)
  local titles = {}
  for _, lens in ipairs(lenses) do
    local row, title = lens.range.start.line, message.printable(lens.command.title)
    titles[row] = titles[row] and titles[row] .. ' | ' .. title or title
  end
  return titles
end

---@param buffer integer
---@param row integer
---@return string? spaces as wide as the row's indentation; nil if there is no such row
local function indentation(buffer, row)
  local line = vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1]
  if not line then
    return nil
  end
  local width, tab = 0, vim.bo[buffer].tabstop
  for character in line:match('^[ \t]*'):gmatch('.') do
    width = width + (character == '\t' and tab - width % tab or 1)
  end
  return (' '):rep(width)
end

---Neovim hides what stands above a buffer's first line until the window is scrolled up to it.
---@param buffer integer
local function reveal_first_lens(buffer)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_call(window, function()
      if vim.fn.line('w0') == 1 then
        vim.fn.winrestview({ topfill = 1 })
      end
    end)
  end
end

---Touches only the marks that differ, so that nothing blinks and a large file stays quick.
---@param buffer integer
---@param lenses lsp.CodeLens[]
function M.draw(buffer, lenses)
  local above = is_above()
  local before = drawn[buffer] or {}
  local texts, unused = {}, {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, {})) do
    local id, row = mark[1], mark[2]
    if unused[row] then
      vim.api.nvim_buf_del_extmark(buffer, namespace, id)
    else
      unused[row] = id
    end
  end

  for row, title in pairs(titles_by_row(lenses)) do
    local indent = indentation(buffer, row)
    if indent then
      local id, text = unused[row], above and indent .. '\n' .. title or title
      unused[row] = nil
      if before[id] ~= text then
        local chunk = { title, 'IrlensLens' }
        local options = above and { id = id, virt_lines = { { { indent }, chunk } }, virt_lines_above = true }
          or { id = id, virt_text = { chunk }, hl_mode = 'combine' }
        id = vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, options)
        if above and row == 0 then
          reveal_first_lens(buffer)
        end
      end
      texts[id] = text
    end
  end

  for _, id in pairs(unused) do
    vim.api.nvim_buf_del_extmark(buffer, namespace, id)
  end
  drawn[buffer] = texts
end

define_highlight()
vim.api.nvim_create_autocmd('ColorScheme', {
  group = vim.api.nvim_create_augroup('irlens.marks', {}),
  callback = define_highlight,
})

return M
