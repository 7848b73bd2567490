-- A folder that joins the runtime path after start-up does not get its plugin/ files read.
vim.cmd.runtime('plugin/irlens.lua')

local hints = require('irlens.hints')
local lenses = require('irlens.lenses')
local message = require('irlens.message')
local server = require('irlens.server')
local settings_file = require('irlens.settings_file')
local status = require('irlens.status')
local target = require('irlens.target')
local trust = require('irlens.trust')
local view = require('irlens.view')

-- on_attach, on_init and on_exit are left to the user, whose own would replace ours.
---@type vim.lsp.Config
return {
  cmd = server.start,
  filetypes = { 'wat', 'wast', 'rust', 'c', 'cpp' },
  root_dir = function(buffer, start_in)
    local root = require('irlens.root').of_buffer(buffer)
    if root and server.check_installed() then
      start_in(root)
    end
  end,
  init_options = { status = true },
  before_init = trust.add_remembered,
  capabilities = { workspace = { codeLens = { refreshSupport = true } } },
  commands = { ['irlens.showFunction'] = view.run_lens },
  handlers = {
    ['textDocument/inlayHint'] = hints.on_builtin_answer,
    ['workspace/applyEdit'] = settings_file.on_apply_edit,
    ['workspace/codeLens/refresh'] = lenses.on_refresh,
    ['window/showDocument'] = view.on_show_document,
    ['window/showMessage'] = message.on_show_message,
    ['window/showMessageRequest'] = target.on_question,
    ['irlens/status'] = status.on_status,
  },
}
