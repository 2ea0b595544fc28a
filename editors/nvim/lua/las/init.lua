--- What a user's configuration may call. See `:help las`.
local M = {}

--- The state of a task's job for the status line, such as "Optimal · score 23 · 2 uncovered".
--- @param bufnr? integer The current buffer by default.
--- @return string # Empty if the buffer has no result.
function M.status(bufnr)
  local run = require('las.results').of_buffer(bufnr or 0)
  return run and require('las.report').summary(run) or ''
end

--- The latest result of a task, as the server sent it.
--- @param bufnr? integer The current buffer by default.
--- @return las.Result?
function M.result(bufnr)
  local run = require('las.results').of_buffer(bufnr or 0)
  return run and run.result
end

return M
