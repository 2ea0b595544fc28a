--- `las elicit` in a split below its task.
local server = require('las.server')

local M = {}

--- @param task integer The task's buffer.
--- @param ask string
function M.open(task, ask)
  local file = vim.api.nvim_buf_get_name(task)
  if vim.bo[task].filetype ~= 'las' then
    vim.notify('las: this buffer is not a learning task', vim.log.levels.ERROR)
    return
  elseif vim.bo[task].modified or not vim.uv.fs_stat(file) then
    vim.notify('las: write the task first, as the answers are appended to its file', vim.log.levels.ERROR)
    return
  end
  vim.cmd('belowright new')
  vim.fn.jobstart({ server.program() or 'las', 'elicit', '--ask', ask, file }, {
    term = true,
    -- Each answer is in the file before the next question is printed.
    on_stdout = function()
      if vim.api.nvim_buf_is_loaded(task) then
        vim.cmd.checktime(tostring(task))
      end
    end,
  })
  vim.cmd.startinsert()
end

return M
