vim.keymap.set('n', 'q', '<Cmd>quit<CR>', { buffer = true, nowait = true, desc = 'Close the listing' })
vim.keymap.set('n', '<CR>', function()
  require('irlens.source').go_from_cursor()
end, { buffer = true, desc = 'Go to the source line' })
vim.wo[0][0].wrap = false
vim.wo[0][0].spell = false
vim.wo[0][0].number = false
vim.wo[0][0].relativenumber = false

vim.b.undo_ftplugin = 'setlocal wrap< spell< number< relativenumber< '
  .. [[| silent! execute 'nunmap <buffer> q' | silent! execute 'nunmap <buffer> <CR>']]
