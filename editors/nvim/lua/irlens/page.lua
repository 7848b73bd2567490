-- The report page and the size page, which the plugin writes to its cache and opens in the browser.
local clients = require('irlens.clients')
local message = require('irlens.message')
local trust = require('irlens.trust')

local M = {}

---@class irlens.PageRequest
---@field activity string such as "linking"
---@field command string
---@field argument table
---@field subject string the path that the page is of

---One at a time, since a link is slow and its page would come long after it is wanted.
---@type { client: vim.lsp.Client, id?: integer }?
local under_way

---@return boolean was_under_way
function M.stop()
  local stopped = under_way
  under_way = nil
  return stopped ~= nil and clients.cancel(stopped.client, stopped.id)
end

---Each subject has one file, so the cache does not grow and the browser can reload it.
---@param request irlens.PageRequest
---@param html string
local function open(request, html)
  local folder = vim.fs.joinpath(vim.fn.stdpath('cache') --[[@as string]], 'irlens', 'pages')
  local path = vim.fs.joinpath(folder, vim.fn.sha256(request.command .. request.subject):sub(1, 16) .. '.html')
  local is_written, failure = pcall(function()
    vim.fn.mkdir(folder, 'p')
    vim.fn.writefile(vim.split(html, '\n', { plain = true }), path, 'b')
  end)
  if not is_written then
    return message.warn(('cannot write the page: %s'):format(failure))
  end
  local _, no_opener = vim.ui.open(path)
  if no_opener then
    return message.warn(('found no program that opens a page. Open %s in a browser.'):format(message.path(path)))
  end
  message.info('opened ' .. message.path(path))
end

---A linker's error has many lines, and each of them may be the one that matters.
---@param text string
local function show_failure(text)
  local lines = vim.tbl_map(message.printable, vim.split(text, '\r?\n'))
  vim.notify('irlens: ' .. table.concat(lines, '\n'), vim.log.levels.WARN)
end

---@param client vim.lsp.Client
---@param request irlens.PageRequest
local function start(client, request)
  M.stop()
  local started = { client = client }
  under_way = started
  ---@param show fun(outcome: string)
  ---@return fun(outcome: string)
  local function finish_with(show)
    return function(outcome)
      if under_way == started then
        under_way = nil
        show(outcome)
      end
    end
  end
  message.info(('%s %s… :Irlens cancel stops it.'):format(request.activity, message.path(request.subject)))
  local on_page = finish_with(function(html)
    open(request, html)
  end)
  started.id = clients.execute(client, request.command, { request.argument }, on_page, finish_with(show_failure))
end

---@param path? string a file or a folder to report in place of the workspace
function M.report(path)
  path = path and vim.fs.abspath(path)
  local argument = { format = 'html', findings = true, uris = path and { vim.uri_from_fname(path) } }
  local subject = path or clients.current_folder()
  clients.with_current(function(client)
    start(
      client,
      { activity = 'measuring', command = 'irlens.workspaceMetrics', argument = argument, subject = subject }
    )
  end)
end

---@param name string
---@return boolean
local function is_project_file(name)
  return name == 'Cargo.toml' or name == 'irlens.toml'
end

---@param path? string a project or a linked file, in place of the current buffer's project
function M.size(path)
  local folder = clients.current_folder()
  local project = clients.of_buffer(0) and vim.fs.root(0, is_project_file)
  local subject = path and vim.fs.abspath(path) or project and vim.fs.relpath(folder, project) and project or folder
  ---@param client vim.lsp.Client
  local function link(client)
    local argument = { uri = vim.uri_from_fname(subject) }
    start(client, { activity = 'linking', command = 'irlens.sizePage', argument = argument, subject = subject })
  end
  if vim.fn.isdirectory(subject) == 1 then
    trust.with_trusted_client(folder, link)
  else
    clients.with_folder(folder, link)
  end
end

return M
