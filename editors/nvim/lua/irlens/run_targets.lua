-- What can be run in a file, and the questions that settle which and how.
local clients = require('irlens.clients')
local message = require('irlens.message')
local words = require('irlens.words')

local M = {}

local COMMAND, COMPLETION_TIMEOUT_MS = 'irlens.runTargets', 2000

---The program itself has none of these.
---@class irlens.Target
---@field invoke? string
---@field signature? string
---@field parameters? integer
---@field sourceSignature? string
---@field preselected? boolean

---The arguments last given, by file and function.
---@type table<string, string>
local answers = {}

---A view and the results stand for the file that they are of. A binary has no client attached.
---@return string? uri
function M.current_file()
  local is_runnable = clients.of_buffer(0) or vim.bo.buftype == '' and vim.fn.expand('%:e') == 'wasm'
  return is_runnable and vim.uri_from_bufnr(0) or vim.b.irlens_file
end

---@param file string
---@return string
function M.file_name(file)
  return vim.fs.basename(vim.uri_to_fname(file))
end

---For completion, which cannot wait for a callback. The server builds and runs nothing for this.
---@return string[]
function M.names()
  local file, client = M.current_file(), clients.of_folder(clients.current_folder())
  local params = { command = COMMAND, arguments = { { uri = file } } }
  local answer = file and client and client:request_sync('workspace/executeCommand', params, COMPLETION_TIMEOUT_MS, 0)
  local names = {}
  for _, target in ipairs(answer and type(answer.result) == 'table' and answer.result or {}) do
    names[#names + 1] = type(target.invoke) == 'string' and not target.invoke:find('%c') and target.invoke or nil
  end
  return names
end

---@param target irlens.Target
---@return string
local function describe(target)
  local signature = target.sourceSignature or target.signature or ''
  if not target.invoke then
    return 'the program'
  elseif vim.endswith(target.invoke, signature) then
    -- The name of an overload.
    return message.printable(target.invoke)
  end
  return message.printable(('%s %s'):format(target.invoke, signature))
end

---@param file string
---@param target irlens.Target
---@param given? string[]
---@param use fun(name?: string, arguments: string[])
local function settle_arguments(file, target, given, use)
  local key = ('%s %s'):format(file, target.invoke)
  ---@param arguments string[]
  local function use_if_all_there(arguments)
    local wanted = target.parameters or #arguments
    if #arguments ~= wanted then
      return message.warn(('%s takes %d argument%s.'):format(describe(target), wanted, wanted == 1 and '' or 's'))
    end
    use(target.invoke, arguments)
  end
  if given or (target.parameters or 0) == 0 then
    answers[key] = given and words.join(given)
    return use_if_all_there(given or {})
  end
  vim.ui.input({ prompt = ('Arguments of %s: '):format(describe(target)), default = answers[key] }, function(text)
    vim.cmd.redraw()
    if not text then
      return
    end
    answers[key] = text
    local line = words.split(text)
    if line.open_quote or line.next_command then
      return message.warn(
        line.open_quote and ('the quote %s is not closed.'):format(line.open_quote)
          or 'put quotes around an argument that has a |.'
      )
    end
    use_if_all_there(line.words)
  end)
end

---Asks for what the command line has left open. `use` is not called if the user backs out.
---@param client vim.lsp.Client
---@param subject { uri: string, at?: irlens.FunctionTarget } the file, and the function of the current view
---@param name? string
---@param arguments? string[]
---@param use fun(name?: string, arguments: string[])
function M.settle(client, subject, name, arguments, use)
  local file = subject.uri
  clients.execute(client, COMMAND, { subject }, function(targets)
    local named = vim.iter(targets):find(function(target)
      return target.invoke == name
    end)
    -- In a view the user is asked, with its function first. Arguments without a name are still the program's.
    for position, offered in ipairs(targets) do
      if offered.preselected and not name and not arguments then
        named = nil
        table.insert(targets, 1, table.remove(targets, position))
        break
      end
    end
    -- The server can also call functions that it does not offer, and knows best why it cannot.
    local target = named or name and { invoke = name } or #targets == 1 and targets[1]
    if target then
      return settle_arguments(file, target, arguments, use)
    elseif #targets == 0 then
      local reason = 'it has no main and no function to call, or is not built yet'
      return message.warn(('nothing to run in %s: %s.'):format(M.file_name(file), reason))
    end
    local options = { prompt = 'irlens: run which function?', kind = 'irlens.run', format_item = describe }
    message.select(targets, options, function(chosen)
      if chosen then
        settle_arguments(file, chosen, arguments, use)
      end
    end)
  end)
end

return M
