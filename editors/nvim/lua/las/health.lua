--- `:checkhealth las`.
local M = {}

local function check_server()
  local program = require('las.server').program()
  if not program then
    vim.health.info('The server is started by a function in your configuration')
  elseif vim.fn.executable(program) == 0 then
    vim.health.error(("Cannot run '%s'"):format(program), {
      'Put `las` on the PATH: in the repository, run `pip install .` or `make install`.',
      "Or name it: vim.lsp.config('las', { cmd = { '/path/to/las', 'lsp' } })",
    })
  else
    local answer = vim.system({ program, '--version' }, { text = true }):wait(10000)
    if answer.code == 0 then
      vim.health.ok(('%s at %s'):format(vim.trim(answer.stdout), vim.fn.exepath(program)))
    else
      vim.health.error(("'%s --version' failed: %s"):format(program, answer.stderr))
    end
  end
  vim.health.info(('Running servers: %d'):format(#vim.lsp.get_clients({ name = 'las' })))
end

local function check_parser()
  local treesitter = require('las.treesitter')
  local state = treesitter.state()
  if state == 'built' then
    vim.health.ok('The parser is built')
    return
  end
  local advice = { 'Run :Las build-parser for tree-sitter highlights, folds and indents.' }
  if vim.fn.executable(treesitter.compiler()[1]) == 0 then
    table.insert(advice, 1, 'Install a C compiler, or name one in $CC.')
  end
  vim.health.warn('The parser is ' .. state, advice)
end

function M.check()
  vim.health.start('Server')
  check_server()
  vim.health.start('Tree-sitter')
  check_parser()
end

return M
