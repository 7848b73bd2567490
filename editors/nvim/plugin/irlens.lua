if vim.g.loaded_irlens then
  return
end
vim.g.loaded_irlens = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('irlens: the plugin needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Irlens', function(call)
  require('irlens.command').run(call.args)
end, {
  -- With `bar`, a double quote would start a comment and cut off a run's arguments. The command reads `|` itself.
  nargs = '*',
  desc = 'What functions compile to, in native code and WebAssembly',
  complete = function(_, line, column)
    return require('irlens.command').complete(line:sub(1, column))
  end,
})

local group = vim.api.nvim_create_augroup('irlens', {})

---@param event string
---@param callback fun(client: vim.lsp.Client, buffer: integer, data: table)
local function on_client_event(event, callback)
  vim.api.nvim_create_autocmd(event, {
    group = group,
    callback = function(arguments)
      local client = vim.lsp.get_client_by_id(arguments.data.client_id)
      if client and client.name == 'irlens' then
        callback(client, arguments.buf, arguments.data)
      end
    end,
  })
end

on_client_event('LspAttach', function(client, buffer)
  require('irlens.lenses').attach(client, buffer)
end)

on_client_event('LspDetach', function(client, buffer)
  require('irlens.lenses').detach(client, buffer)
end)

on_client_event('LspNotify', function(client, _, data)
  local uri = vim.tbl_get(data, 'params', 'textDocument', 'uri')
  if uri then
    require('irlens.lenses').on_document_sent(client, uri)
  end
end)
