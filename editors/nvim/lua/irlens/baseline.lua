-- Pins the numbers that the lenses' deltas are measured against.
local clients = require('irlens.clients')
local message = require('irlens.message')

local M = {}

---@param command string
---@param describe fun(files: string): string
---@param if_none string
local function execute(command, describe, if_none)
  local client = clients.of_buffer(0) or clients.of_folder(clients.current_folder())
  if not client then
    return message.warn('no server is running for this folder. See :checkhealth irlens.')
  end
  clients.execute(client, command, {}, function(result)
    local count = #result.uris
    message.info(count == 0 and if_none or describe(count == 1 and '1 file' or count .. ' files'))
  end)
end

function M.pin()
  execute('irlens.pinBaseline', function(files)
    return ('pinned the baseline of %s.'):format(files)
  end, 'there is nothing to pin, since no open file has compiled counts.')
end

function M.unpin()
  execute('irlens.unpinBaseline', function(files)
    return ('unpinned the baseline of %s.'):format(files)
  end, 'no baseline was pinned.')
end

return M
