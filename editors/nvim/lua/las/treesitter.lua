--- Builds the repository's grammar, and turns on highlights, folds and indents with it.
local M = {}

--- A tree takes about 95 times its text in memory, and longer to update as it grows. Larger files get syntax/las.vim.
local MAX_BYTES = 256 * 1024

local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, 'S').source:sub(2))))
local sources = vim.fs.normalize(vim.fs.joinpath(vim.uv.fs_realpath(plugin) or plugin, '../../grammar/src'))
local source = vim.fs.joinpath(sources, 'parser.c')
local library = vim.fs.joinpath(vim.fn.stdpath('data'), 'las', 'parser.so')

--- @return 'built'|'missing'|'outdated' # An outdated parser may lack nodes that the queries name.
function M.state()
  local built = vim.fn.getftime(library)
  return built == -1 and 'missing' or built < vim.fn.getftime(source) and 'outdated' or 'built'
end

--- @return string[]
function M.compiler()
  return vim.split(vim.env.CC or 'cc', '%s+', { trimempty = true })
end

--- @param bufnr integer
function M.attach(bufnr)
  local size = vim.api.nvim_buf_get_offset(bufnr, vim.api.nvim_buf_line_count(bufnr))
  if size > MAX_BYTES or M.state() ~= 'built' then
    return
  end
  assert(vim.treesitter.language.add('las', { path = library }))
  vim.treesitter.start(bufnr, 'las')
  vim.bo[bufnr].indentexpr = "v:lua.require'las.indent'.expression()"
  vim.bo[bufnr].indentkeys = '0},0),0],!^F,o,O'
  for _, window in ipairs(vim.fn.win_findbuf(bufnr)) do
    local options = vim.wo[window][0]
    options.foldmethod, options.foldexpr, options.foldlevel = 'expr', 'v:lua.vim.treesitter.foldexpr()', 99
  end
end

--- Waits for the compiler, so that a plug-in manager's build step can call it.
function M.build()
  local compiler = M.compiler()
  if vim.fn.executable(compiler[1]) == 0 then
    vim.notify(("las: cannot run '%s'; install a C compiler or set $CC"):format(compiler[1]), vim.log.levels.ERROR)
    return
  end
  vim.fn.mkdir(vim.fs.dirname(library), 'p')
  -- Another Neovim may have the old library mapped, so it is replaced rather than overwritten.
  local output = ('%s.%d'):format(library, vim.fn.getpid())
  local command = vim.list_extend(compiler, { '-shared', '-fPIC', '-O1', '-I', sources, source, '-o', output })
  local compiled = vim.system(command, { text = true }):wait()
  if compiled.code ~= 0 then
    vim.notify('las: the parser did not compile\n' .. compiled.stderr, vim.log.levels.ERROR)
    return
  end
  assert(vim.uv.fs_rename(output, library))
  for _, bufnr in ipairs(vim.api.nvim_list_bufs()) do
    if vim.bo[bufnr].filetype == 'las' then
      M.attach(bufnr)
    end
  end
  vim.notify('las: built the parser')
end

return M
