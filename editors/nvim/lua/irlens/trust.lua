-- Asks for, grants and revokes the trust that lets the server run compilers, build scripts and modules.
local clients = require('irlens.clients')
local message = require('irlens.message')
local store = require('irlens.trust_store')

local M = {}

local BUILT_FILETYPES = { 'rust', 'c', 'cpp' }
local TRUST, NOT_NOW, NEVER = 'Trust this folder', 'Not now', 'Never for this folder'

---The clients that wait for trust, by id.
---@type table<integer, true>
local waiting = {}

---The folders that were asked about since Neovim started.
---@type table<string, true>
local asked = {}

local group = vim.api.nvim_create_augroup('irlens.trust', {})

---@param buffer integer
---@return boolean
function M.applies_to(buffer)
  return vim.list_contains(BUILT_FILETYPES, vim.bo[buffer].filetype)
end

---@return boolean
function M.is_configured()
  return vim.tbl_get(vim.lsp.config.irlens, 'init_options', 'trusted') == true
end

---@param folder string
---@return boolean
function M.is_trusted(folder)
  return M.is_configured() or store.get(folder) == true
end

---@param params lsp.InitializeParams
---@param config vim.lsp.ClientConfig
function M.add_remembered(params, config)
  if config.root_dir and store.get(config.root_dir) then
    params.initializationOptions = vim.tbl_extend('force', config.init_options or {}, { trusted = true })
  end
end

---@param folder string
function M.grant(folder)
  local is_saved = store.set(folder, true)
  local client = clients.of_folder(folder)
  if client then
    clients.execute(client, 'irlens.trust', {})
  end
  if is_saved then
    message.info(('trusted %s'):format(message.path(folder)))
  end
end

---@param folder string
function M.revoke(folder)
  if M.is_configured() then
    return message.warn('your init_options.trusted trusts every folder. Remove it from your configuration first.')
  end
  if not store.set(folder, false) then
    return
  end
  -- A server keeps its trust for as long as it runs.
  local client = clients.of_folder(folder)
  if client then
    clients.restart({ client })
  end
  message.info(('%s is not trusted'):format(message.path(folder)))
end

---@param folder string
---@param question string with a place for the folder
---@param on_granted? fun()
local function ask(folder, question, on_granted)
  asked[folder] = true
  local prompt = 'irlens: ' .. question:format(message.path(folder))
  message.select({ TRUST, NOT_NOW, NEVER }, { prompt = prompt, kind = 'irlens.trust' }, function(choice)
    if choice == TRUST then
      M.grant(folder)
      if on_granted then
        on_granted()
      end
      return
    end
    if choice == NEVER then
      store.set(folder, false)
    end
    message.info('nothing is compiled here until you run :Irlens trust.')
  end)
end

---For a command that runs code. It asks again after "Not now", since the user has asked for this.
---@param folder string
---@param use fun(client: vim.lsp.Client)
function M.with_trusted_client(folder, use)
  local function proceed()
    clients.with_folder(folder, function(client)
      -- The answer may be newer than the server, and given in another Neovim.
      clients.execute(client, 'irlens.trust', {}, function()
        use(client)
      end)
    end)
  end
  if M.is_trusted(folder) then
    proceed()
  elseif store.get(folder) == nil and #vim.api.nvim_list_uis() > 0 then
    ask(folder, 'run the code in %s? This also allows its build scripts.', proceed)
  else
    message.warn('runs, profiles and links need a trusted folder. :Irlens trust trusts this one.')
  end
end

---The question waits for its buffer and for Normal mode, so that it does not swallow what is being typed.
local function ask_if_due()
  local client = clients.of_buffer(0)
  local folder = client and waiting[client.id] and client.root_dir
  local can_answer = #vim.api.nvim_list_uis() > 0 and message.is_user_idle()
  if folder and can_answer and not asked[folder] and M.applies_to(0) and store.get(folder) == nil then
    ask(folder, 'compile the code in %s? A build can run code from that folder.')
  end
end

---@param client vim.lsp.Client
---@param is_needed boolean
function M.set_needed(client, is_needed)
  waiting[client.id] = is_needed or nil
  if not is_needed or not client.root_dir then
    return
  end
  -- Another Neovim may have been given the answer since this server started.
  if store.get(client.root_dir) then
    return clients.execute(client, 'irlens.trust', {})
  end
  vim.schedule(ask_if_due)
  vim.api.nvim_clear_autocmds({ group = group })
  vim.api.nvim_create_autocmd({ 'BufEnter', 'ModeChanged', 'UIEnter' }, {
    group = group,
    callback = function()
      vim.schedule(ask_if_due)
      return next(waiting) == nil
    end,
  })
end

return M
