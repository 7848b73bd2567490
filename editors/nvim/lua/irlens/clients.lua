-- Finds, starts and restarts the clients: one for each workspace folder.
local message = require('irlens.message')
local root = require('irlens.root')
local server = require('irlens.server')

local M = {}

local SHUTDOWN_TIMEOUT_MS = 3000

---@param buffer? integer
---@return vim.lsp.Client[]
function M.all(buffer)
  return vim.tbl_filter(function(client)
    return not client:is_stopped()
  end, vim.lsp.get_clients({ name = 'irlens', bufnr = buffer }))
end

---@param buffer integer
---@return vim.lsp.Client?
function M.of_buffer(buffer)
  return M.all(buffer)[1]
end

---The workspace folder that a command means, also from a buffer that irlens does not serve.
---@return string
function M.current_folder()
  local client = M.of_buffer(0)
  return client and client.root_dir or vim.b.irlens_folder or root.of_buffer(0) or root.of_folder(vim.fn.getcwd())
end

---@param folder string
---@return vim.lsp.Client?
function M.of_folder(folder)
  return vim.iter(M.all()):find(function(client)
    return client.root_dir == folder
  end)
end

---Calls `use` with the folder's client, which is started if need be.
---@param folder string
---@param use fun(client: vim.lsp.Client)
function M.with_folder(folder, use)
  local running = M.of_folder(folder)
  if running then
    return use(running)
  end
  server.forget_warnings()
  if not server.check_installed() then
    return
  end
  local config = vim.tbl_extend('force', vim.deepcopy(vim.lsp.config.irlens), { root_dir = folder })
  local id = vim.lsp.start(config, { attach = false })
  -- The client may be one that is starting already, so its on_init cannot be used.
  local function use_once_ready()
    local client = id and vim.lsp.get_client_by_id(id)
    if client and client.initialized then
      use(client)
    elseif client then
      vim.defer_fn(use_once_ready, 20)
    end
  end
  use_once_ready()
end

---@param use fun(client: vim.lsp.Client)
function M.with_current(use)
  local attached = M.of_buffer(0)
  if attached then
    return use(attached)
  end
  M.with_folder(M.current_folder(), use)
end

---JSON's null arrives as nil in 0.11 but as vim.NIL, which counts as true, in 0.12.
---@param value any
---@return any
local function without_nulls(value)
  if type(value) == 'table' then
    for key, field in pairs(value) do
      value[key] = without_nulls(field)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

---@param client vim.lsp.Client
---@param command string
---@param arguments any[]
---@param on_result? fun(result: any)
---@param on_failure? fun(text: string) in place of a warning
---@return integer? id of the request
function M.execute(client, command, arguments, on_result, on_failure)
  local params = { command = command, arguments = arguments }
  local _, id = client:request('workspace/executeCommand', params, function(failure, result)
    if failure then
      (on_failure or message.warn)(failure.message)
    elseif on_result then
      on_result(without_nulls(result))
    end
  end)
  return id
end

---@param client vim.lsp.Client
---@param id? integer of a request
---@return boolean was_under_way
function M.cancel(client, id)
  return id ~= nil and not client:is_stopped() and client:cancel_request(id)
end

---@param client vim.lsp.Client
local function stop(client)
  for buffer in pairs(client.attached_buffers) do
    vim.lsp.buf_detach_client(buffer, client.id)
  end
  client:stop()
  vim.defer_fn(function()
    if vim.lsp.get_client_by_id(client.id) then
      client:stop(true)
    end
  end, SHUTDOWN_TIMEOUT_MS)
end

---Stops these clients, then starts one for every buffer that has none.
---@param clients vim.lsp.Client[]
function M.restart(clients)
  vim.iter(clients):each(stop)
  server.forget_warnings()
  vim.lsp.enable('irlens')
end

return M
