-- Splits a command line as a shell would, but expands nothing.
local M = {}

---@class irlens.Line
---@field words string[]
---@field is_in_word boolean no white space has ended the last word
---@field open_quote? string
---@field next_command? string what follows a `|`

---@param text string
---@return irlens.Line
function M.split(text)
  ---@type string[], string?, string?, string?
  local words, word, quote, next_command = {}, nil, nil, nil
  local position = 1
  while position <= #text and not next_command do
    local character, following = text:sub(position, position), text:sub(position + 1, position + 1)
    position = position + 1
    if character == '\\' and quote ~= "'" and following:find(quote and '["\\]' or '.') then
      word, position = (word or '') .. following, position + 1
    elseif character == quote then
      quote = nil
    elseif quote or not character:find('[ \t|\'"]') then
      word = (word or '') .. character
    elseif character == '|' then
      next_command = text:sub(position)
    elseif character:find('[\'"]') then
      word, quote = word or '', character
    else
      words[#words + 1], word = word, nil
    end
  end
  words[#words + 1] = word
  return { words = words, is_in_word = word ~= nil, open_quote = quote, next_command = next_command }
end

---@param word string
---@return string text that splits into this one word
function M.escape(word)
  return word == '' and "''" or (word:gsub('[ \t|\'"\\]', '\\%0'))
end

---@param words string[]
---@return string
function M.join(words)
  return table.concat(vim.tbl_map(M.escape, words), ' ')
end

return M
