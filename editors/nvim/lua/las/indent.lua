--- Indents a line by the token before it. Tokens, unlike the nodes above them, are right while a statement is half typed.
local M = {}

local OPENS = { ['('] = true, ['{'] = true, ['['] = true, [':-'] = true, [':~'] = true }
local OPENER_OF = { [')'] = '(', ['}'] = '{', [']'] = '[' }
local COMMENT = { comment = true, block_comment = true }
local VERBATIM = { block_comment = true, code = true, script = true, program_string = true }
local KEEP = -1

--- @param node TSNode
--- @return integer
local function indent_of(node)
  return vim.fn.indent(node:start() + 1)
end

--- @param root TSNode
--- @param row integer From 0.
--- @return TSNode? # The last token before the row, comments aside.
local function token_before(root, row)
  local line = vim.fn.prevnonblank(row)
  local text = vim.fn.getline(line)
  while line > 0 do
    local column = #vim.fn.trim(text, '', 2) - 1
    if column < 0 then
      line = vim.fn.prevnonblank(line - 1)
      text = vim.fn.getline(line)
    else
      local token = root:descendant_for_range(line - 1, column, line - 1, column + 1)
      if not token or not COMMENT[token:type()] then
        return token
      end
      local start_row, start_column = token:start()
      line = start_row + 1
      text = vim.fn.getline(line):sub(1, start_column)
    end
  end
end

--- @param closer TSNode
--- @return TSNode?
local function opener_of(closer)
  local sibling = closer:prev_sibling()
  while sibling and sibling:type() ~= OPENER_OF[closer:type()] do
    sibling = sibling:prev_sibling()
  end
  return sibling
end

--- @param token TSNode
--- @return TSNode? # The statement that ends with this token.
local function statement_ended_by(token)
  local parent = token:parent()
  local is_end = token:type() == '.' or token:type() == ']' and parent and parent:type() ~= 'costs'
  return is_end and parent or nil
end

--- @param token TSNode
--- @return integer # The indent of the line that follows the token.
local function indent_after(token)
  local step = vim.fn.shiftwidth()
  if OPENS[token:type()] then
    return indent_of(token) + step
  end
  local statement = statement_ended_by(token)
  if not statement then
    -- The first line of a statement is the one after the end of another, or after a context's brace.
    local before = token_before(token:tree():root(), (token:start()))
    local parent = before and before:parent()
    local is_first = not before
      or statement_ended_by(before)
      or before:type() == '{' and parent and parent:type() == 'context'
    return indent_of(token) + (is_first and step or 0)
  end
  local context = statement:parent()
  local shares_line = context and context:type() == 'context' and context:start() == statement:start()
  return indent_of(statement) + (shares_line and step or 0)
end

--- The value of 'indentexpr'.
--- @return integer
function M.expression()
  local root = assert(vim.treesitter.get_parser(0, 'las')):parse()[1]:root()
  local row = vim.v.lnum - 1
  local column = #vim.fn.getline(vim.v.lnum):match('^%s*')
  local first = root:descendant_for_range(row, column, row, column + 1)
  if first and VERBATIM[first:type()] and first:start() < row then
    return KEEP
  end
  local opener = first and OPENER_OF[first:type()] and opener_of(first)
  if opener then
    return indent_of(opener)
  end
  local previous = token_before(root, row)
  return previous and indent_after(previous) or 0
end

return M
