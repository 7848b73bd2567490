local Case = require('case')

local PAIR = [[
int load_cell(int *cells, int index) {
  int cell = cells[index];
  return cell * index;
}

int blend(int left, int right) {
  return left ^ right;
}
]]

---Waits until the lines that are marked as counterparts in a window, joined, match a pattern.
---@param editor test.Editor
---@param window integer its number
---@param pattern string
local function await_marked(editor, window, pattern)
  editor:await_that(('the marked lines to match %s'):format(pattern), function()
    local marked = editor:lua(
      [[
      local buffer, lines = vim.fn.winbufnr(...), {}
      local namespace = vim.api.nvim_get_namespaces()['irlens.counterparts']
      for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, {})) do
        table.insert(lines, vim.trim(vim.fn.getbufoneline(buffer, mark[2] + 1)))
      end
      return table.concat(lines, '\n')
    ]],
      window
    )
    return marked:find(pattern)
  end)
end

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('follows the cursor and the builds, and marks the counterpart of a line', function(case)
    local editor = case:edit('a.c', PAIR, { config = Case.TRUSTED })
    editor:await_text('1 inst ·')
    editor:command('5 | Irlens listing')
    editor:await_text('Put the cursor in a function')
    editor:type('7G')
    editor:await_text('= i32.xor')
    editor:type('3G')
    editor:await_text(';; load_cell')
    await_marked(editor, 2, '^;; 3: [^\n]*\nv%d+: i32 = i32%.mul')
    editor:type('Vk')
    await_marked(editor, 2, 'i32%.load.*i32%.mul')
    editor:type([[<Esc><C-W>l/i32\.load<CR>]])
    await_marked(editor, 1, '^int cell = cells%[index%];$')
    await_marked(editor, 2, '^$')

    editor:type('<C-W>h2GA cell >>=<Esc>')
    editor:await_text('This listing is from an older text')
    editor:type('A 3;<Esc>')
    editor:await_text('= i32.shr_s')
    editor:await_gone('older text')
    editor:command('2quit')
    await_marked(editor, 1, '^$')
  end)

  test('that was opened for a function stays with it, and says when it is old', function(case)
    local editor = case:edit('a.c', PAIR, { config = Case.TRUSTED })
    editor:await_text('1 inst ·')
    editor:command('7 | Irlens show')
    editor:await_text(';; 7: return left ^ right;')
    editor:command([[1wincmd w | call setline(7, '  return left') | call append(0, ['#error', '']) | 4 | 2wincmd w]])
    editor:await_text(';; 9: return left ^ right;')
    Case.contains(editor:buffer_text(), 'from an older text')
    editor:type([[/= i32\.xor<CR><CR>]])
    editor:await('[winnr(), line(".")]', { 1, 9 })
    editor:command('8,$delete')
    editor:await_text('This listing is old')
    Case.equal(editor:eval('getbufoneline(winbufnr(2), 1)'), ';; blend (int, int)')
  end)

  test('of two targets says when it is old', function(case)
    local editor = case:edit('a.c', Case.C, { config = Case.TRUSTED })
    editor:await_text('1 inst ·')
    editor:command('Irlens beside thumbv7em-none-eabihf')
    editor:await_text('Left, wasm32')
    editor:command([[1wincmd w | call append(0, '#error')]])
    editor:await_text('This listing is old')
  end)

  test('shows before and after in diff mode, and follows edits', function(case)
    local editor = case:edit('a.wat', Case.WAT)
    editor:await_text('3 insts')
    editor:command([[call setline(5, '    i32.sub)') | 4 | Irlens diff]])
    editor:await('map(range(1, winnr("$")), "getwinvar(v:val, \'&diff\')")', { 0, 1, 1 })
    editor:await_text('i32.add v0, v1')
    local changed = 'map(filter(range(1, line("$")), "diff_hlID(v:val, 1)"), "trim(getline(v:val))")'
    editor:await(changed, { 'v2: i32 = i32.sub v0, v1' })
    editor:command([[call setbufline('a.wat', 5, '    i32.add)')]])
    editor:await(changed, {})

    editor:command('1wincmd w | Irlens show')
    editor:await('[winnr("$"), bufname(), &diff]', { 2, 'irlens://add', 0 })
    editor:command('Irlens diff')
    editor:await('winnr("$")', 3)
    editor:type('q')
    editor:await('[winnr("$"), len(getbufinfo()), &diff]', { 1, 1, 0 })
  end)
end
