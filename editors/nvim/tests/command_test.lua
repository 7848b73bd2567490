local Case = require('case')

local SUBCOMMANDS = 'beside|cancel|clear|diff|hints|listing|log|mir|page|pin|profile|report|rerun|restart|run|sample|'
  .. 'show|size|target|toggle|trust|unpin|why'

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('completes', function(case)
    case:write('app', '')
    local editor = case:start()
    for line, expected in pairs({
      ['Irlens '] = vim.split(SUBCOMMANDS, '|'),
      ['silent Irl t'] = { 'target', 'toggle', 'trust' },
      ['Irlens report b'] = { 'blocks', 'bytes' },
      ['Irlens trust '] = { 'revoke' },
      ['Irlens show '] = {},
      ['Irlens report bytes '] = { 'app' },
      ['Irlens report bytes app '] = {},
      ['Irlens target n'] = { 'native' },
      ['Irlens beside w'] = { 'wasm' },
      ['Irlens target native '] = {},
    }) do
      Case.equal(editor:lua('return vim.fn.getcompletion(..., "cmdline")', line), expected)
    end
  end)

  test('answers wrong use with the right one', function(case)
    local editor = case:start()
    for line, expected in pairs({
      ['Irlens'] = SUBCOMMANDS .. '. See :help irlens-start.',
      ['Irlens report size'] = 'report [blocks|insts|calls|address_ops|bytes] [FILE]',
      ['Irlens target a b'] = 'target [wasm|native|TRIPLE]',
      ['Irlens run f 1'] = 'run [FUNCTION] [-- ARG...]',
      ['Irlens profile'] = 'profile FILE',
      ['Irlens clear all'] = 'clear',
      ['Irlens trust no'] = 'trust [revoke]',
    }) do
      editor:command(line)
      Case.equal(editor:take_warning(), 'irlens: usage: :Irlens ' .. expected)
    end
  end)

  test('has help for each subcommand', function(case)
    local editor = case:start()
    for _, name in ipairs(editor:eval('getcompletion("Irlens ", "cmdline")')) do
      editor:command('help :Irlens-' .. name)
      Case.contains(editor:eval('getline(".")'), '*:Irlens-' .. name .. '*')
    end
  end)
end
