-- Runs a file or loads a profile. Only a command does either.
local clients = require('irlens.clients')
local message = require('irlens.message')
local page = require('irlens.page')
local results = require('irlens.run_results')
local targets = require('irlens.run_targets')
local trust = require('irlens.trust')
local view_updates = require('irlens.view_updates')
local words = require('irlens.words')

local M = {}

---@class irlens.Job
---@field title string
---@field folder string
---@field file? string
---@field command string
---@field argument table

---@type irlens.Job?
local last_run

---One at a time, so that a slow run cannot put its counts over those of a later one.
---@type { client: vim.lsp.Client, id?: integer }?
local under_way

---@return boolean was_under_way
local function stop()
  local stopped = under_way
  under_way = nil
  return stopped ~= nil and clients.cancel(stopped.client, stopped.id)
end

---@param client vim.lsp.Client
---@param job irlens.Job
local function start(client, job)
  stop()
  local request = { client = client }
  under_way = request
  ---@param show fun(job: irlens.Job, outcome: any)
  ---@return fun(outcome: any)
  local function finish_with(show)
    return function(outcome)
      view_updates.renew_all()
      if under_way == request then
        under_way = nil
        show(job, outcome)
      end
    end
  end
  message.info(job.title .. '… :Irlens cancel stops it.')
  request.id =
    clients.execute(client, job.command, { job.argument }, finish_with(results.show), finish_with(results.show_failure))
end

---@param name? string nil for the program, or to be asked
---@param arguments? string[] nil to be asked, if the function takes any
function M.run(name, arguments)
  local file, folder = targets.current_file(), clients.current_folder()
  local viewed = view_updates.function_of(vim.api.nvim_get_current_buf())
  if not file then
    return message.warn(
      'only WebAssembly runs, and Rust, C or C++ that irlens compiles to it. See :checkhealth irlens.'
    )
  end
  trust.with_trusted_client(folder, function(client)
    targets.settle(client, { uri = file, at = viewed }, name, arguments, function(invoke, args)
      local subject = (invoke and invoke .. ' in ' or '') .. targets.file_name(file)
      last_run = {
        title = ('Run of %s%s'):format(subject, #args > 0 and ' with ' .. words.join(args) or ''),
        folder = folder,
        file = file,
        command = 'irlens.run',
        argument = { uri = file, invoke = invoke, args = args },
      }
      start(client, last_run)
    end)
  end)
end

---@param job irlens.Job
local function start_if_trusted(job)
  trust.with_trusted_client(job.folder, function(client)
    start(client, job)
  end)
end

function M.rerun()
  if not last_run then
    return message.warn('nothing has been run yet. See :help :Irlens-run.')
  end
  start_if_trusted(last_run)
end

---@param path string
function M.load_profile(path)
  path = vim.fs.abspath(path)
  local file = targets.current_file()
  start_if_trusted({
    title = 'Profile ' .. vim.fs.basename(path),
    folder = clients.current_folder(),
    file = file,
    command = 'irlens.loadProfile',
    argument = { profile = vim.uri_from_fname(path), uri = file },
  })
end

function M.cancel()
  local had_run, had_page = stop(), page.stop()
  message.info(had_run and 'cancelled the run.' or had_page and 'cancelled the page.' or 'nothing is under way.')
end

function M.clear()
  stop()
  results.close()
  for _, client in ipairs(clients.all()) do
    clients.execute(client, 'irlens.clearRuns', {}, view_updates.renew_all)
  end
end

return M
