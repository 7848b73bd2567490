-- Starts the server's process, and says what to do when it is missing or has died.
local log = require('irlens.log')
local message = require('irlens.message')
local root = require('irlens.root')
local settings = require('irlens.settings')

local M = {}

---Every file that is opened tries to start the server again, and would repeat the message.
---@type table<string, true>
local said = {}

---@param text string
local function warn_once(text)
  if not said[text] then
    said[text] = true
    -- While a file is being opened, its own message would overwrite this one.
    vim.schedule(function()
      message.warn(text)
    end)
  end
end

function M.forget_warnings()
  said = {}
end

---@return string
function M.program()
  local path = settings.get('server', 'path')
  return type(path) == 'string' and path ~= '' and vim.fs.normalize(path, { expand_env = false }) or 'irlens'
end

---The one step that gives Neovim a program to run.
---@return string
function M.how_to_install()
  if M.program() ~= 'irlens' then
    return 'Correct the setting server.path, or remove it'
  end
  -- Neovim often lacks this folder on its PATH when the desktop starts it.
  local installed = vim.fs.joinpath(vim.fs.normalize(vim.env.CARGO_HOME or '~/.cargo'), 'bin', 'irlens')
  if vim.fn.executable('irlens') == 0 and vim.fn.executable(installed) == 1 then
    return ('Add %s to your PATH, or set server.path to the program in it'):format(
      message.path(vim.fs.dirname(installed))
    )
  end
  return ('Run `cargo install --locked --path %s`'):format(message.printable(vim.fn.shellescape(root.of_irlens())))
end

---@return boolean
function M.check_installed()
  if vim.lsp.config.irlens.cmd ~= M.start or vim.fn.executable(M.program()) == 1 then
    return true
  end
  warn_once(('cannot find the program `%s`. %s. Then run :Irlens restart.'):format(M.program(), M.how_to_install()))
  return false
end

---Pins live in the server, and end with it.
---@param count integer of the files that were pinned
local function warn_of_lost_pins(count)
  vim.schedule(function()
    if count > 0 and vim.v.exiting == vim.NIL then
      local files = count == 1 and '1 file' or count .. ' files'
      message.warn(('the pinned baseline of %s was lost when the server ended.'):format(files))
    end
  end)
end

---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
function M.start(dispatchers)
  local config = vim.lsp.config.irlens or {}
  local was_asked_to_stop = false
  local pinned_files = 0

  ---@param method string
  ---@param params table
  local function on_notification(method, params)
    if method == 'irlens/status' then
      pinned_files = #(params.pinned or {})
    end
    dispatchers.notification(method, params)
  end

  ---@param code integer
  ---@param signal integer
  local function on_exit(code, signal)
    if not was_asked_to_stop then
      local cause = signal ~= 0 and 'signal ' .. signal or 'status ' .. code
      warn_once(('the server died (%s). Run :Irlens restart, or :checkhealth irlens.'):format(cause))
    end
    warn_of_lost_pins(pinned_files)
    -- For any other status Neovim would add a second message.
    dispatchers.on_exit(0, 0)
  end

  log.rotate()
  local rpc = vim.lsp.rpc.start(
    { M.program(), 'serve', '--log-file', log.path() },
    vim.tbl_extend('force', dispatchers, { notification = on_notification, on_exit = on_exit }),
    { cwd = config.cmd_cwd, env = config.cmd_env, detached = config.detached }
  )
  return {
    is_closing = rpc.is_closing,
    request = function(method, ...)
      was_asked_to_stop = was_asked_to_stop or method == 'shutdown'
      return rpc.request(method, ...)
    end,
    notify = function(method, params)
      if method == 'initialized' then
        M.forget_warnings()
      end
      return rpc.notify(method, params)
    end,
    terminate = function()
      was_asked_to_stop = true
      rpc.terminate()
    end,
  }
end

return M
