--- The hypothesis space beside its task, following edits.
local server = require('las.server')
local side = require('las.side')

local M = {}

--- @param space las.Space
--- @return string[]
local function lines_of(space)
  return vim.split(space.text, '\n', { plain = true, trimempty = true })
end

--- @param task_bufnr integer
function M.open(task_bufnr)
  server.execute(task_bufnr, 'las.previewSpace', nil, function(space)
    local bufnr, created = side.open('space', space.uri, lines_of(space))
    if not created then
      return
    end
    vim.api.nvim_create_autocmd('BufWipeout', {
      buffer = bufnr,
      callback = function()
        if vim.api.nvim_buf_is_loaded(task_bufnr) and server.client(task_bufnr) then
          server.execute(task_bufnr, 'las.closePreview')
        end
      end,
    })
  end)
end

--- @param space las.Space
function M.on_space(_, space)
  local bufnr = side.find('space', space.uri)
  if bufnr then
    side.fill(bufnr, lines_of(space))
  end
end

return M
