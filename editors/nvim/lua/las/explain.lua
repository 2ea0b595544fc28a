--- The server's answers to "why?", in a window beside the task.
local server = require('las.server')
local side = require('las.side')

local M = {}

local group = vim.api.nvim_create_augroup('las.explain', {})

--- @param task integer The task's buffer.
--- @param command string One that answers with a text.
--- @param argument? string|lsp.Position
function M.show(task, command, argument)
  local tick = vim.b[task].changedtick
  server.execute(task, command, argument, function(answer)
    local lines = vim.split(answer.text, '\n')
    local bufnr = side.open('explanation', vim.uri_from_bufnr(task), lines)
    vim.bo[bufnr].syntax = ''
    local function mark_if_outdated()
      if vim.api.nvim_buf_is_valid(bufnr) and vim.b[task].changedtick ~= tick then
        side.fill(bufnr, vim.list_extend({ 'Outdated: the task has changed since.', '' }, lines))
      end
    end
    mark_if_outdated()
    vim.api.nvim_clear_autocmds({ group = group, buffer = task })
    vim.api.nvim_create_autocmd(
      { 'TextChanged', 'TextChangedI' },
      { group = group, buffer = task, once = true, callback = mark_if_outdated }
    )
  end)
end

--- About the example under the cursor if there is one, and else about the task.
--- @param invocation las.Invocation
function M.outcome(invocation)
  local client = server.client(0)
  local position = client and vim.lsp.util.make_position_params(0, client.offset_encoding).position
  M.show(invocation.task, 'las.explain', position)
end

--- @param invocation las.Invocation
function M.rule(invocation)
  --- @param rule? string
  local function ask(rule)
    if rule and rule ~= '' then
      M.show(invocation.task, 'las.whyRule', rule)
    end
  end
  local rule = invocation.verbatim or invocation.selection
  if rule then
    ask(rule)
  else
    vim.ui.input({ prompt = 'Which rule did you expect? ' }, ask)
  end
end

--- Runs the command of a code action.
--- @param command lsp.Command
function M.from_action(command)
  local task, position = unpack(command.arguments --[[@as any[] ]])
  M.show(vim.uri_to_bufnr(task), command.command, position)
end

return M
