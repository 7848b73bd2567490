local Case = require('case')
local Gate = require('gate')

local OTHER = 'int other_%d(int x) { int not_cut_out = x * %d; return not_cut_out / (x | 1); }\n'
-- An argument such as `a.c;COPY` gives clang the text that it is to compile.
local IF_TEXT_IS_WHOLE = [[
for argument in "$@"; do
  case "$argument" in *"a.c;"*) if grep -q not_cut_out "${argument#*;}"; then %s; fi; esac
done]]

---@param test fun(name: string, body: fun(case: test.Case))
return function(test)
  test('is labelled in the lens and in the listing until the real build ends', function(case)
    local gate = Gate.new(case, 'clang')
    case:run_before_clang(IF_TEXT_IS_WHOLE:format(gate:in_shell()))
    local text = Case.C
    for number = 2, 11 do
      text = text .. OTHER:format(number, number)
    end
    local editor = case:edit('a.c', text, { config = Case.TRUSTED })
    editor:await_text('· 1 inst ·')
    editor:lua([[require('irlens').configure({ build = { previewAboveMs = 0 } })]])
    editor:command('2 | Irlens listing')
    editor:await_text('= i32.mul')

    gate:close()
    editor:type('2G$i ^ a<Esc>')
    editor:await_text('2 insts (+1) · 0 calls · 0 addr ops · preview')
    editor:await_text('= i32.xor')
    editor:await_text('preview from a partial build')
    gate:open()
    editor:await_gone('preview')
    editor:await_text('· 2 insts (+1) ·')
  end)
end
