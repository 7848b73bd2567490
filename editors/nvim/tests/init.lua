-- The configuration of the Neovim under test: the documented set-up, and a record of what it says.
vim.opt.runtimepath:append(vim.env.IRLENS_PLUGIN)
vim.o.swapfile = false

if vim.list_contains(vim.v.argv, '--headless') then
  vim.o.columns, vim.o.lines = 200, 50
end

vim.g.warnings = {}
local notify = vim.notify
---@diagnostic disable-next-line: duplicate-set-field
vim.notify = function(text, level)
  if (level or vim.log.levels.INFO) >= vim.log.levels.WARN then
    vim.g.warnings = vim.list_extend(vim.g.warnings, { text })
  else
    notify(text, level)
  end
end

assert(loadstring(vim.env.IRLENS_TEST_CONFIG))()
vim.lsp.enable('irlens')
