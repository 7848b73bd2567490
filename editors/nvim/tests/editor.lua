-- A Neovim under test, driven from outside as a user would drive it.
local PLUGIN = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, 'S').source:sub(2))))

-- Only a test that fails waits this long.
local PATIENCE_MS = tonumber(vim.env.IRLENS_TEST_PATIENCE_MS) or 120000

---@class test.Editor
---@field job integer
---@field channel integer
---@field terminal? integer the buffer that shows its user interface, if it has one
local Editor = {}
Editor.__index = Editor

---@class test.Options
---@field config? string Lua that runs before `vim.lsp.enable`
---@field ui? boolean run in a terminal instead of headless
---@field env? table<string, string>

---@param what string
---@param condition fun(): any
---@param describe? fun(): string
local function await(what, condition, describe)
  local deadline = vim.uv.now() + PATIENCE_MS
  while not condition() do
    if vim.uv.now() > deadline then
      error(('gave up waiting for %s\n%s'):format(what, describe and describe() or ''), 0)
    end
    vim.wait(20)
  end
end

---@param home string holds the XDG folders
---@param folder string the working directory
---@param options test.Options
---@return test.Editor
function Editor.start(home, folder, options)
  local env = vim.tbl_extend('force', {
    IRLENS_PLUGIN = PLUGIN,
    IRLENS_TEST_CONFIG = options.config or 'return',
    XDG_CACHE_HOME = home .. '/cache',
    XDG_CONFIG_HOME = home .. '/config',
    XDG_DATA_HOME = home .. '/data',
    XDG_STATE_HOME = home .. '/state',
  }, options.env or {})
  local command = { vim.v.progpath, '-i', 'NONE', '-u', PLUGIN .. '/tests/init.lua' }
  local self = setmetatable({}, Editor)
  if options.ui then
    local socket = vim.fn.tempname()
    vim.cmd.enew({ bang = true })
    self.terminal = vim.api.nvim_get_current_buf()
    self.job =
      vim.fn.jobstart(vim.list_extend(command, { '--listen', socket }), { term = true, cwd = folder, env = env })
    await('Neovim to listen', function()
      local is_connected, channel = pcall(vim.fn.sockconnect, 'pipe', socket, { rpc = true })
      self.channel = channel
      return is_connected
    end)
  else
    self.job =
      vim.fn.jobstart(vim.list_extend(command, { '--embed', '--headless' }), { rpc = true, cwd = folder, env = env })
    self.channel = self.job
  end
  self:await('v:vim_did_enter', 1)
  return self
end

function Editor:stop()
  vim.fn.jobstop(self.job)
  vim.fn.jobwait({ self.job }, PATIENCE_MS)
end

---@param code string
---@return any
function Editor:lua(code, ...)
  return vim.rpcrequest(self.channel, 'nvim_exec_lua', code, { ... })
end

---@param expression string Vim script
---@return any
function Editor:eval(expression)
  return vim.rpcrequest(self.channel, 'nvim_eval', expression)
end

---@param command string
function Editor:command(command)
  vim.rpcrequest(self.channel, 'nvim_command', command)
end

---@param path string
function Editor:open(path)
  self:command('edit ' .. vim.fn.fnameescape(path))
end

---@param keys string
function Editor:type(keys)
  vim.rpcrequest(self.channel, 'nvim_input', keys)
end

---@return string
function Editor:screen()
  local lines = self.terminal and vim.api.nvim_buf_get_lines(self.terminal, 0, -1, true)
    or self:lua([[
      vim.cmd('redraw!')
      local lines = {}
      for row = 1, vim.o.lines - 1 do
        local cells = {}
        for column = 1, vim.o.columns do
          cells[column] = vim.fn.screenstring(row, column)
        end
        lines[row] = vim.fn.trim(table.concat(cells), ' ', 2)
      end
      return lines
    ]])
  return table.concat(lines, '\n')
end

---How often the screen shows `text`.
---@param text string
---@return integer
function Editor:count(text)
  return select(2, self:screen():gsub(vim.pesc(text), ''))
end

---@param what string
---@param condition fun(): any
function Editor:await_that(what, condition)
  await(what, condition, function()
    local said = self:eval('execute("messages") .. string(g:warnings)')
    return self:screen():gsub('\n~ *%f[\n]', '') .. said
  end)
end

---@param text string
function Editor:await_text(text)
  self:await_that(('"%s" on the screen'):format(text), function()
    return self:count(text) > 0
  end)
end

---@param text string
function Editor:await_gone(text)
  self:await_that(('"%s" to leave the screen'):format(text), function()
    return self:count(text) == 0
  end)
end

---@param expression string Vim script
---@param expected any
function Editor:await(expression, expected)
  self:await_that(('%s to be %s'):format(expression, vim.inspect(expected)), function()
    return vim.deep_equal(self:eval(expression), expected)
  end)
end

---@param expected string
function Editor:await_status(expected)
  self:await([[v:lua.require'irlens'.status()]], expected)
end

---Waits for one warning, and takes it off the record. A test fails if it leaves any there.
---@return string
function Editor:take_warning()
  self:await('len(g:warnings) > 0', 1)
  return self:lua([[
    local warnings = vim.g.warnings
    local first = table.remove(warnings, 1)
    vim.g.warnings = warnings
    return first
  ]])
end

---Presses K until the hover holds every one of `parts`, since a server that is loading has no answer yet.
---@param parts string[]
function Editor:await_hover(parts)
  self:await_that(('a hover with %s'):format(vim.inspect(parts)), function()
    local shown = self:lua([[
      local function hover_window()
        local window = vim.b.lsp_floating_preview
        return window and vim.api.nvim_win_is_valid(window) and window
      end
      vim.cmd.normal('K')
      local window = vim.wait(1000, hover_window) and hover_window()
      if not window then
        return ''
      end
      local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
      vim.api.nvim_win_close(window, true)
      return table.concat(lines, '\n')
    ]])
    for _, part in ipairs(parts) do
      if not shown:find(part, 1, true) then
        return false
      end
    end
    return true
  end)
end

---@return string
function Editor:buffer_text()
  return table.concat(self:eval('getline(1, "$")'), '\n')
end

return Editor
