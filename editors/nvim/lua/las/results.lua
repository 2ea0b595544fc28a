--- What the server has reported: the one owner of the state that the marks, report and status line show.
local M = {}

--- @class las.Run
--- @field result las.Result
--- @field previous? las.Result The last earlier job that ended with a hypothesis.
--- @field outdated boolean

--- @type table<string, las.Run> By the URI of the task.
local runs = {}

--- @type table<string, las.Marks> By the URI of the file.
local marks_by_uri = {}

--- JSON's null can arrive as `vim.NIL`, which is not false.
--- @param message table
local function drop_nulls(message)
  for key, value in pairs(message) do
    if value == vim.NIL then
      message[key] = nil
    elseif type(value) == 'table' then
      drop_nulls(value)
    end
  end
end

--- @param uri string
--- @return string
local function task_of(uri)
  return marks_by_uri[uri] and marks_by_uri[uri].task or uri
end

--- @param task string
local function changed(task)
  require('las.report').refresh(task)
  vim.api.nvim_exec_autocmds('User', { pattern = 'LasResult', data = { uri = task }, modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

--- @param task string
--- @return las.Run?
function M.of_task(task)
  return runs[task_of(task)]
end

--- @param bufnr integer
--- @return las.Run?
function M.of_buffer(bufnr)
  return M.of_task(vim.uri_from_bufnr(require('las.side').task_buffer(bufnr)))
end

--- @param uri string
--- @return las.Marks?
function M.marks(uri)
  return marks_by_uri[uri]
end

--- @param result las.Result
function M.on_result(_, result)
  drop_nulls(result)
  local run = runs[result.uri]
  if run and result.job < run.result.job then
    return
  end
  if not run or run.result.job ~= result.job then
    run = { result = result, outdated = false, previous = run and (run.result.score and run.result or run.previous) }
    runs[result.uri] = run
  end
  run.result = result
  changed(result.uri)
  if not result.running then
    require('las.report').announce(run)
  end
end

--- @param marks las.Marks
function M.on_marks(_, marks)
  local bufnr = vim.uri_to_bufnr(marks.uri)
  if not vim.api.nvim_buf_is_loaded(bufnr) or vim.lsp.util.buf_versions[bufnr] ~= marks.version then
    return
  end
  drop_nulls(marks)
  marks_by_uri[marks.uri] = marks
  require('las.marks').draw(bufnr, marks)
  if runs[marks.task] then
    runs[marks.task].outdated = marks.outdated
    changed(marks.task)
  end
end

--- @param bufnr integer
function M.forget(bufnr)
  local uri = vim.uri_from_bufnr(bufnr)
  runs[uri], marks_by_uri[uri] = nil, nil
  require('las.marks').clear(bufnr)
  vim.schedule(function()
    changed(uri)
  end)
end

return M
