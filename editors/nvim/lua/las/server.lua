--- A buffer's connection to `las lsp`.
local M = {}

local group = vim.api.nvim_create_augroup('las.server', {})

--- @return string? # The configured program, unless the user starts the server with a function.
function M.program()
  local cmd = vim.lsp.config.las.cmd
  return type(cmd) == 'table' and cmd[1] or nil
end

--- @param bufnr integer
local function show_lenses(bufnr)
  if vim.fn.has('nvim-0.12') == 1 then
    vim.lsp.codelens.enable(true, { bufnr = bufnr })
    return
  end
  -- Neovim 0.11 never asks by itself. Diagnostics arrive after each edit, and again once the space is counted.
  vim.api.nvim_create_autocmd('DiagnosticChanged', {
    group = group,
    buffer = bufnr,
    callback = function()
      vim.lsp.codelens.refresh({ bufnr = bufnr }) --- @diagnostic disable-line: deprecated
    end,
  })
end

--- @param bufnr integer
--- @param event 'LspAttach'|'LspDetach'
--- @param action fun(bufnr: integer)
local function on_our_client(bufnr, event, action)
  vim.api.nvim_create_autocmd(event, {
    group = group,
    buffer = bufnr,
    callback = function(args)
      local client = vim.lsp.get_client_by_id(args.data.client_id)
      if client and client.name == 'las' then
        action(bufnr)
      end
    end,
  })
end

--- Readies a task's buffer for the server. These are not in lsp/las.lua, where a user's `on_attach` would replace them.
--- @param bufnr integer
function M.prepare(bufnr)
  local program = M.program()
  if program and vim.fn.executable(program) == 0 then
    vim.schedule(function()
      vim.notify_once(("las: cannot run '%s'; see :help las-install"):format(program), vim.log.levels.WARN)
    end)
  end
  vim.api.nvim_clear_autocmds({ group = group, buffer = bufnr })
  on_our_client(bufnr, 'LspAttach', show_lenses)
  on_our_client(bufnr, 'LspDetach', require('las.results').forget)
end

--- @param bufnr integer
--- @return vim.lsp.Client?
function M.client(bufnr)
  return vim.lsp.get_clients({ name = 'las', bufnr = bufnr })[1]
end

--- Runs a server command on a task, and tells the user if it fails.
--- @param bufnr integer
--- @param command string
--- @param argument? string|table What follows the task's URI.
--- @param on_answer? fun(answer: any)
function M.execute(bufnr, command, argument, on_answer)
  local client = M.client(bufnr)
  if not client then
    local cause = vim.bo[bufnr].filetype == 'las' and 'the server is not running; see :checkhealth las'
      or 'this buffer is not a learning task'
    vim.notify('las: ' .. cause, vim.log.levels.ERROR)
    return
  end
  local params = { command = command, arguments = { vim.uri_from_bufnr(bufnr), argument } }
  client:request('workspace/executeCommand', params, function(err, answer)
    if err then
      vim.notify('las: ' .. err.message, vim.log.levels.ERROR)
    elseif on_answer then
      on_answer(answer)
    end
  end, bufnr)
end

return M
