-- nvim --clean -l run.lua [TEXT]: runs the tests whose names contain TEXT, and prints a line for each.
local folder = vim.fs.dirname(vim.fs.abspath(arg[0]))
package.path = folder .. '/?.lua;' .. package.path
-- The size of the terminal that an editor with a user interface gets.
vim.o.columns, vim.o.lines = 200, 50

local Case = require('case')

local version = vim.version()

---@param name string
---@param body fun(case: test.Case)
local function run(name, body)
  local case = Case.new()
  local has_passed, failure = xpcall(function()
    body(case)
    case:check_nothing_went_wrong()
  end, debug.traceback)
  case:finish()
  io.write(('%s %d.%d %s\n'):format(has_passed and 'ok' or 'FAILED', version.major, version.minor, name))
  if not has_passed then
    io.write((('    ' .. failure):gsub('\n', '\n    ')), '\n')
  end
  io.flush()
end

for file in vim.fs.dir(folder) do
  local subject = file:match('^(.*)_test%.lua$')
  if subject then
    dofile(folder .. '/' .. file)(function(name, body)
      name = subject .. ': ' .. name
      if name:find(arg[1] or '', 1, true) then
        run(name, body)
      end
    end)
  end
end
