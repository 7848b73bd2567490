-- Chooses the workspace folder, which is what a report covers and what trust is given to.
local M = {}

-- In order of preference. Cargo.lock stands at the top of a Cargo workspace, above the members' manifests.
local MARKERS = { 'irlens.toml', '.git', 'Cargo.lock', 'Cargo.toml', 'compile_commands.json', 'compile_flags.txt' }

---Going to a definition in a library should neither start a server nor raise the question of trust.
---@param path string
---@return boolean
local function is_installed_library(path)
  local cargo = vim.fs.normalize(vim.env.CARGO_HOME or '~/.cargo')
  local folders = { cargo .. '/registry', cargo .. '/git', '/usr/include', '/usr/local/include', '/usr/lib' }
  return path:find('/lib/rustlib/', 1, true) ~= nil
    or vim.iter(folders):any(function(folder)
      return vim.startswith(path, folder .. '/')
    end)
end

---The clone of irlens that this plugin is a part of.
---@return string
function M.of_irlens()
  local this_file = vim.fs.abspath(debug.getinfo(1, 'S').source:sub(2))
  local plugin = vim.fn.fnamemodify(this_file, ':h:h:h')
  return vim.fn.fnamemodify(vim.fn.resolve(plugin), ':h:h')
end

---@param folder string
---@return string
function M.of_folder(folder)
  local home = vim.uv.os_homedir()
  for _, marker in ipairs(vim.lsp.config.irlens.root_markers or MARKERS) do
    -- A repository of dotfiles would make one workspace of the whole home folder.
    local found = vim.fs.find(marker, { path = folder, upward = true, stop = home })[1]
    if found then
      return vim.fs.dirname(found)
    end
  end
  return folder
end

---@param buffer integer
---@return string? root nil for a buffer that irlens leaves alone
function M.of_buffer(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  if name == '' or name:find('^%a[%w+.-]+://') or vim.bo[buffer].buftype ~= '' then
    return nil
  end
  local path = vim.fs.normalize(name, { expand_env = false })
  return not is_installed_library(path) and M.of_folder(vim.fs.dirname(path)) or nil
end

return M
