-- Chooses what Rust, C and C++ are compiled for.
local clients = require('irlens.clients')
local message = require('irlens.message')

local M = {}

---Any other triple that the compiler knows works too.
M.SUGGESTED = {
  'native',
  'wasm',
  'aarch64-apple-darwin',
  'aarch64-unknown-linux-gnu',
  'thumbv7em-none-eabihf',
  'x86_64-unknown-linux-gnu',
}

---`use` is not called if the user backs out.
---@param question string
---@param omitted? string
---@param use fun(target: string)
function M.choose(question, omitted, use)
  local choices = vim.tbl_filter(function(target)
    return target ~= omitted
  end, M.SUGGESTED)
  message.select(choices, { prompt = 'irlens: ' .. question, kind = 'irlens.target' }, function(choice)
    if choice then
      use(choice)
    end
  end)
end

---The server answers with an edit to `irlens.toml`.
---@param target? string nil to be asked
function M.set(target)
  local uri = clients.of_buffer(0) and vim.uri_from_bufnr(0)
    or vim.b.irlens_file
    or vim.uri_from_fname(clients.current_folder())
  local folder = clients.current_folder()
  ---@param chosen string
  local function request(chosen)
    clients.with_folder(folder, function(client)
      clients.execute(client, 'irlens.setTarget', { { uri = uri, target = chosen } })
    end)
  end
  if target then
    request(target)
  else
    M.choose('compile for which target? Your choice is saved in irlens.toml.', nil, request)
  end
end

---Calls `use` in Normal mode, so that a question does not swallow what is being typed.
---@param use fun()
local function when_idle(use)
  if message.is_user_idle() then
    return use()
  end
  vim.api.nvim_create_autocmd('ModeChanged', {
    pattern = '*:n',
    once = true,
    callback = vim.schedule_wrap(function()
      when_idle(use)
    end),
  })
end

---The server asks only whether to measure native code. After an error it asks again the next time that it starts.
---@type lsp.Handler
function M.on_question(_, params)
  if #vim.api.nvim_list_uis() == 0 then
    return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.InternalError, 'there is nobody to ask')
  end
  local options = {
    prompt = message.printable(params.message),
    kind = 'irlens.offer',
    format_item = function(action)
      return action.title
    end,
  }
  -- Neovim runs the handler of a request in a coroutine, and answers with what it returns.
  local handler = coroutine.running()
  local function ask()
    message.select(params.actions, options, function(choice)
      if choice ~= params.actions[1] then
        message.info(':Irlens target changes the target at any time.')
      end
      coroutine.resume(handler, choice or vim.NIL)
    end)
  end
  vim.schedule(function()
    when_idle(ask)
  end)
  return coroutine.yield()
end

return M
