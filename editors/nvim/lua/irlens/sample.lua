-- `:Irlens sample`: a small file on which to try irlens, for someone who has no project at hand.
local message = require('irlens.message')
local root = require('irlens.root')

local M = {}

local FILES = { c = 'sample.c', rust = 'sample.rs', wat = 'sample.wat' }
local DESCRIPTIONS = {
  c = 'C, which needs gcc or clang',
  rust = 'Rust, which needs rustc',
  wat = 'WebAssembly text, which needs no compiler',
}

M.LANGUAGES = { 'rust', 'c', 'wat' }

---Opens a copy, so that the plugin's own files stay as they are.
---@param language string
local function open(language)
  local folder = vim.fs.joinpath(vim.fn.stdpath('data') --[[@as string]], 'irlens', 'samples')
  vim.fn.mkdir(folder, 'p')
  for _, name in ipairs({ 'irlens.toml', FILES[language] }) do
    local original = vim.fs.joinpath(root.of_irlens(), 'editors', 'samples', name)
    local copy = vim.fs.joinpath(folder, name)
    -- A copy that is there already may hold the user's own changes.
    local _, failure, code = vim.uv.fs_copyfile(original, copy, { excl = true })
    if failure and code ~= 'EEXIST' then
      return message.warn(('cannot copy the sample: %s'):format(failure))
    end
  end
  vim.cmd('split ' .. vim.fn.fnameescape(vim.fs.joinpath(folder, FILES[language])))
end

---@param language? string nil to be asked
function M.open(language)
  if language then
    return open(language)
  end
  local options = {
    prompt = 'irlens: open which sample?',
    kind = 'irlens.sample',
    format_item = function(choice)
      return DESCRIPTIONS[choice]
    end,
  }
  message.select(M.LANGUAGES, options, function(choice)
    if choice then
      open(choice)
    end
  end)
end

return M
