-- Holds a build at a known point, so that a test can show what goes on meanwhile without timing anything.

---A build that reaches the gate makes the file `reached`, and waits for as long as the file `closed` exists.
---@class test.Gate
---@field closed string
---@field reached string
local Gate = {}
Gate.__index = Gate

---The gate is open at first. Its files go with the test's temporary folder, which frees a build that still waits.
---@param case test.Case
---@param name string
---@return test.Gate
function Gate.new(case, name)
  local path = case.home .. '/' .. name
  return setmetatable({ closed = path .. '.closed', reached = path .. '.reached' }, Gate)
end

function Gate:close()
  vim.fn.delete(self.reached)
  vim.fn.writefile({}, self.closed)
end

function Gate:open()
  vim.fn.delete(self.closed)
end

---@param editor test.Editor
function Gate:await_build(editor)
  editor:await_that('a build to reach ' .. self.closed, function()
    return vim.uv.fs_stat(self.reached)
  end)
end

---@return string command for a shell, which passes the gate
function Gate:in_shell()
  return (': >%s; while [ -e %s ]; do sleep 0.05; done'):format(
    vim.fn.shellescape(self.reached),
    vim.fn.shellescape(self.closed)
  )
end

---@return string statements in Rust, which pass the gate
function Gate:in_rust()
  return ([[
    std::fs::write(%q, "").unwrap();
    while std::path::Path::new(%q).exists() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
  ]]):format(self.reached, self.closed)
end

return Gate
