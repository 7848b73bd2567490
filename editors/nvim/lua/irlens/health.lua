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
    health.error(('cannot find the program `%s`'):format(message.printable(name)), server.how_to_install())
    return nil
  end
  local version, has_succeeded = run({ program, '--version' })
  if not has_succeeded then
    health.error(('`%s` does not run: %s'):format(message.path(program), version), server.how_to_install())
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
    health.warn(shown .. ' is not trusted, so its Rust, C and C++ are not compiled', 'Run `:Irlens trust` there')
  else
    health.ok(shown .. (trust.is_trusted(folder) and ' is trusted' or ' has not needed trust'))
  end
  for _, problem in ipairs(current.problems) do
    local lines = vim.tbl_map(message.printable, vim.split(problem.message, '\n'))
    health.warn(('`%s`: %s'):format(message.path(vim.uri_to_fname(problem.uri)), problem.reason), lines)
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

---What `irlens doctor` prints as JSON.
---@class irlens.Doctor
---@field targets { language: string, target?: string, triple?: string, compiler?: string, problem?: string }[]
---@field tools { tool: string, path?: string, problem?: string, install?: string }[]

---A missing tool is a warning only where it leaves a language without counts, since few users need all the tools.
---@param doctor irlens.Doctor
local function report_toolchains(doctor)
  for _, found in ipairs(doctor.targets) do
    if found.problem then
      health.warn(('%s cannot be measured'):format(found.language), message.printable(found.problem))
    else
      health.ok(('%s is compiled for %s (%s) by %s'):format(found.language, found.target, found.triple, found.compiler))
    end
  end
  for _, tool in ipairs(doctor.tools) do
    if tool.problem then
      local step = tool.install and ('\nTo get it: `%s`'):format(tool.install) or ''
      health.info(('Missing %s: %s%s'):format(tool.tool, message.printable(tool.problem), step))
    else
      health.info(('Found %s at `%s`'):format(tool.tool, message.path(tool.path)))
    end
  end
end

---@param program string
local function check_toolchains(program)
  local command, clang = { program, 'doctor', '--format=json' }, settings.get('clang', 'path')
  if type(clang) == 'string' and clang ~= '' then
    -- A relative path starts where Neovim is, and the doctor runs elsewhere.
    table.insert(command, '--clang=' .. (vim.fs.basename(clang) == clang and clang or vim.fs.abspath(clang)))
  end
  local folder = trusted_folder()
  if folder then
    health.info(('For the files in `%s`'):format(message.path(folder)))
  else
    health.info(
      "This ignores your project's settings. To include them, run `:checkhealth irlens` from a file in a trusted folder"
    )
  end
  local output, has_succeeded = run(command, folder)
  local is_json, doctor = pcall(vim.json.decode, output, { luanil = { object = true } })
  if has_succeeded and is_json then
    report_toolchains(doctor)
  else
    health.warn('`irlens doctor` failed', output)
  end
end

function M.check()
  health.start('Set-up')
  check_enabled()
  local program = check_program()

  if program then
    health.start('Compilers')
    check_toolchains(program)
  end

  health.start('Workspaces')
  if #clients.all() == 0 then
    health.info('No server is running. One starts when you open a Rust, C, C++ or WAT file')
  end
  vim.iter(clients.all()):each(check_workspace)

  health.start('First steps')
  health.info('`:Irlens sample` opens a small file to try irlens on, and `:help irlens-start` takes you through it')

  health.start('Files')
  health.info(('The log, which `:Irlens log` shows: `%s`'):format(message.path(log.path())))
  health.info(('The last messages of a server that crashed: `%s`'):format(message.path(vim.lsp.log.get_filename())))
  health.info(('Your answers about trust: `%s`'):format(message.path(store.path())))
end

return M
