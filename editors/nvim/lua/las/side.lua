--- Read-only buffers that belong to a task and open beside it: its space, its results and explanations.
local M = {}

--- @alias las.SideKind 'space'|'results'|'explanation'

--- @param bufnr integer
--- @return integer # The task's buffer, so that commands also work from its side buffers.
function M.task_buffer(bufnr)
  bufnr = bufnr == 0 and vim.api.nvim_get_current_buf() or bufnr
  local side = vim.b[bufnr].las_side
  return side and vim.uri_to_bufnr(side.task) or bufnr
end

--- @param kind las.SideKind
--- @param task string
--- @return integer?
function M.find(kind, task)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(bufnr)
    return vim.deep_equal(vim.b[bufnr].las_side, { kind = kind, task = task })
  end)
end

--- Shows the buffer without taking the focus. It lives only as long as a window shows it.
--- @param kind las.SideKind
--- @param task string
--- @param lines string[]
--- @return integer bufnr
--- @return boolean created
function M.open(kind, task, lines)
  local existing = M.find(kind, task)
  local bufnr = existing or vim.api.nvim_create_buf(false, true)
  M.fill(bufnr, lines)
  if vim.fn.bufwinid(bufnr) == -1 then
    local wide = vim.api.nvim_win_get_width(0) >= 120
    local placement = wide and { split = 'right', width = math.floor(vim.api.nvim_win_get_width(0) * 0.45) }
      or { split = 'below' }
    local options = vim.wo[vim.api.nvim_open_win(bufnr, false, placement)][0]
    options.number, options.relativenumber, options.signcolumn = false, false, 'no'
    options.wrap, options.linebreak, options.breakindent, options.breakindentopt = true, true, true, 'shift:4'
  end
  if not existing then
    vim.b[bufnr].las_side = { kind = kind, task = task }
    vim.api.nvim_buf_set_name(bufnr, ('las://%s (%s)'):format(vim.fn.fnamemodify(vim.uri_to_fname(task), ':~:.'), kind))
    vim.bo[bufnr].bufhidden = 'wipe'
    vim.bo[bufnr].undolevels = -1
    vim.bo[bufnr].modeline = false
    -- Not a file type, which would load the whole listing into tree-sitter again after every edit.
    vim.bo[bufnr].syntax = 'las'
    vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = bufnr, desc = 'Close' })
  end
  return bufnr, not existing
end

--- @param bufnr integer
--- @param lines string[]
function M.fill(bufnr, lines)
  vim.bo[bufnr].modifiable = true
  vim.api.nvim_buf_set_lines(bufnr, 0, -1, false, lines)
  vim.bo[bufnr].modifiable = false
end

return M
