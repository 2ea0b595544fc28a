--- Tells tasks from other files with the same extensions. editors/vscode/src/recognise.ts applies the same tests.
local M = {}

local TASK_LINE = table.concat({
  [[\v\C^%([^%]*\.)?\s*#%(pos|neg|mode\l+|%(brave|cautious)_ordering|constant|maxv|bias)\s*\(]],
  [=[^\s*\d+\s*\~[^%]*:[-~]]=],
  [[^\%!\s*%(options|with):]],
}, '|')

--- @param bufnr integer
--- @return string? # What the file is, if it is in one of the two unrelated formats that share `.las`.
local function other_format(bufnr)
  local lines = vim.api.nvim_buf_get_lines(bufnr, 0, 100, false)
  if vim.startswith(lines[1] or '', 'LASF') then
    return 'a LiDAR scan'
  end
  local first_line = vim.iter(lines):find(function(line)
    return line:find('^%s*[^#%s]') ~= nil
  end)
  return first_line and first_line:find('^%s*~[Vv]') and 'a well log' or nil
end

--- The file type of a `.las` file.
--- @param bufnr? integer Absent when only a name is asked about.
--- @return string filetype
--- @return fun(bufnr: integer)? on_detect
function M.las_file(bufnr)
  local format = bufnr and other_format(bufnr)
  if not format then
    return 'las'
  end
  return 'text',
    vim.schedule_wrap(function()
      vim.notify(('las: this is %s, not a learning task'):format(format))
    end)
end

--- The file type of a `.lp`, `.txt` or `.pl` file, if it is a task. Its first directive may be on its last line.
--- @param bufnr? integer
--- @return string?
function M.borrowed_file(bufnr)
  if not bufnr then
    return nil
  end
  local task_line = vim.regex(TASK_LINE)
  for _, line in ipairs(vim.api.nvim_buf_get_lines(bufnr, 0, -1, false)) do
    -- The plain search first keeps a large log quick to open.
    if line:find('[#~!]') and not line:find('%z') and task_line:match_str(line) then
      return 'las'
    end
  end
end

return M
