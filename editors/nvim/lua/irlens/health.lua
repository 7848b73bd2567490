-- `:checkhealth irlens`
local clients = require('irlens.clients')
local log = require('irlens.log')
local message = require('irlens.message')
local server = require('irlens.server')
local settings = require('irlens.settings')
local status = require('irlens.status')
local store = require('irlens.trust_store')
local trust = require('irlens.trust')

local M = {}

local health = vim.health
local TIMEOUT_MS = 60000

---@param command string[]
---@param folder? string by default an empty one, since a workspace's files can name compilers
---@return string output
---@return boolean has_succeeded
local function run(command, folder)
  local has_started, result = pcall(function()
    if not folder then
      folder = vim.fs.joinpath(vim.fs.dirname(store.path()), 'empty')
      vim.fn.mkdir(folder, 'p')
    end
    return vim.system(command, { cwd = folder, text = true, env = vim.lsp.config.irlens.cmd_env }):wait(TIMEOUT_MS)
  end)
  if not has_started then
    return tostring(result), false
  end
  return vim.trim(result.stdout .. result.stderr), result.code == 0 and result.signal == 0
end

---@return string? program its full path, if it runs
local function check_program()
  local command = vim.lsp.config.irlens.cmd
  local name = type(command) == 'table' and command[1] or server.program()
  local program = vim.fn.exepath(name)
  if program == '' then
    health.error(('cannot find the program `%s`'):format(message.printable(name)), server.HOW_TO_INSTALL)
    return nil
  end
  local version, has_succeeded = run({ program, '--version' })
  if not has_succeeded then
    health.error(('`%s` does not run: %s'):format(message.path(program), version), server.HOW_TO_INSTALL)
    return nil
  end
  health.ok(('%s at `%s`'):format(version, message.path(program)))
  return program
end

local function check_enabled()
  if vim.fn.has('nvim-0.11.3') == 0 then
    health.warn('this Neovim may not attach to open buffers after `:Irlens restart`', 'Update to 0.11.3 or later')
  elseif vim.lsp.is_enabled('irlens') then
    health.ok('enabled')
  else
    health.warn('not enabled', "Add `vim.lsp.enable('irlens')` to your configuration")
  end
end

---@param client vim.lsp.Client
local function check_workspace(client)
  local folder, current = client.root_dir or vim.fn.getcwd(), status.of(client)
  local shown = ('`%s`'):format(message.path(folder))
  if current.needsTrust then
    health.warn(shown .. ' is not trusted, so Rust, C and C++ show source counts only', 'Run `:Irlens trust` there')
  else
    health.ok(shown .. (trust.is_trusted(folder) and ' is trusted' or ' has not needed trust'))
  end
  for _, missing in ipairs(current.missing) do
    health.warn(missing.reason, missing.message)
  end
end

---The folder of the file that `:checkhealth` was called from, if its workspace is trusted.
---@return string?
local function trusted_folder()
  -- The report has a buffer of its own by now.
  local buffer = vim.fn.bufnr('#')
  local client = buffer > 0 and clients.of_buffer(buffer)
  if not client or not client.root_dir or not trust.is_trusted(client.root_dir) then
    return nil
  end
  local folder = vim.fs.dirname(vim.api.nvim_buf_get_name(buffer))
  return vim.fn.isdirectory(folder) == 1 and folder or nil
end

---@param program string
local function check_toolchains(program)
  local command, clang = { program, 'doctor' }, settings.get('clang', 'path')
  if type(clang) == 'string' and clang ~= '' then
    -- A relative path starts where Neovim is, and the doctor runs elsewhere.
    table.insert(command, '--clang=' .. (vim.fs.basename(clang) == clang and clang or vim.fs.abspath(clang)))
  end
  local folder = trusted_folder()
  if folder then
    health.info(('For the files in `%s`'):format(message.path(folder)))
  else
    health.info(
      'Without any `irlens.toml`. Run `:checkhealth irlens` from a file in a trusted folder to include its own'
    )
  end
  local output, has_succeeded = run(command, folder)
  local say = has_succeeded and health.info or health.warn
  say(output)
end

function M.check()
  health.start('Set-up')
  check_enabled()
  local program = check_program()
  health.info(('`:Irlens log` shows the log, which is in `%s`'):format(message.path(log.path())))
  health.info(('A server that dies leaves its last words in `%s`'):format(message.path(vim.lsp.log.get_filename())))

  health.start('Workspaces')
  if #clients.all() == 0 then
    health.info('No server is running. Open a WAT, Rust, C or C++ file, or run `:Irlens restart`')
  end
  vim.iter(clients.all()):each(check_workspace)
  health.info(('Answers about trust are kept in `%s`'):format(message.path(store.path())))

  if program then
    health.start('Toolchains (irlens doctor)')
    check_toolchains(program)
  end
end

return M
