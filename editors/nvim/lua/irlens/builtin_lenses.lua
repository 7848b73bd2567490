-- Living beside vim.lsp.codelens, which a user may switch on for other servers.
-- It must not draw our lenses a second time, yet its run() must still find them.
local M = {}

local is_0_11 = vim.fn.has('nvim-0.12') == 0

---The namespace in which it would draw our lenses, by buffer.
---@type table<integer, integer>
local namespaces = {}

---@type table<vim.lsp.Client, true>
local exempted = setmetatable({}, { __mode = 'k' })

---0.12 draws a buffer's lenses once for each version of the text, so our quick answer would shut out a slower
---server's. Switching it off for one client lasts only until it is switched on for a buffer; so the client also
---denies having lenses when asked without a buffer, as the drawing asks and run() does not.
---@param client vim.lsp.Client
local function exempt(client)
  exempted[client] = true
  vim.lsp.codelens.enable(false, { client_id = client.id })
  local supports_method = client.supports_method
  ---@diagnostic disable-next-line: duplicate-set-field
  client.supports_method = function(self, method, buffer)
    return (method ~= 'textDocument/codeLens' or buffer ~= nil) and supports_method(self, method, buffer)
  end
end

---@param client vim.lsp.Client
---@param buffer integer
function M.attach(client, buffer)
  namespaces[buffer] = vim.api.nvim_create_namespace('nvim.lsp.codelens:' .. client.id)
  if not is_0_11 and not exempted[client] then
    exempt(client)
  end
end

---@param buffer integer
function M.detach(buffer)
  namespaces[buffer] = nil
end

---In 0.11 run() looks among the saved lenses; later versions ask the server.
---@param client vim.lsp.Client
---@param buffer integer
---@param lenses lsp.CodeLens[]
function M.offer_to_run(client, buffer, lenses)
  if is_0_11 then
    ---@diagnostic disable-next-line: deprecated
    vim.lsp.codelens.save(lenses, buffer, client.id)
  end
end

-- 0.11 draws the lenses of every server on refresh(), so the copies of ours are taken away before they are seen.
vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace('irlens.builtin_lenses'), {
  on_win = function(_, _, buffer, top, bottom)
    if namespaces[buffer] then
      vim.api.nvim_buf_clear_namespace(buffer, namespaces[buffer], top, bottom + 1)
    end
    return false
  end,
})

return M
