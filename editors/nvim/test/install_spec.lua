--- Each way to install the plug-in that docs/editors.md shows, in a new Neovim with an empty home.
local editor = require('editor')

local tests = {}

--- @param title string The comment that opens a block of Lua.
--- @return string
local function block(title)
  local page = table.concat(vim.fn.readfile(editor.repository .. '/docs/editors.md'), '\n')
  return (assert(page:match('```lua\n%-%- ' .. vim.pesc(title) .. '\n(.-)```')))
end

--- @param command string[]
--- @param options? vim.SystemOpts
--- @return string
local function run(command, options)
  local ended = vim.system(command, options):wait()
  assert(ended.code == 0, ended.stderr)
  return ended.stdout
end

--- Commits the files as they are now, so that the test needs neither a clean tree nor this repository's history.
--- @return string
local function clone()
  local folder = editor.folder .. '/las-analyzer'
  vim.fn.mkdir(folder .. '/editors', 'p')
  run({ 'cp', '-RP', editor.repository .. '/grammar', folder })
  run({ 'cp', '-RP', editor.repository .. '/editors/nvim', folder .. '/editors' })
  local commit = 'git init && git add . && git -c user.name=test -c user.email=test commit --no-gpg-sign -m test'
  run({ 'sh', '-c', commit }, { cwd = folder })
  return folder
end

--- @param init string The user's configuration.
local function learns_with(init)
  local home = editor.folder
  vim.fn.writefile(vim.split(('local URL = %q\n%s'):format('file://' .. clone(), init), '\n'), home .. '/init.lua')
  local session = [[lua local ok, failure = pcall(function()
    assert(vim.wait(120000, function() return #vim.lsp.get_clients() > 0 end), 'no server')
    vim.cmd('Las build-parser')
    vim.cmd('Las learn')
    vim.wait(120000, function() return vim.startswith(require('las').status(), 'Optimal') end)
    io.write(require('las').status(), ', highlights: ', tostring(vim.treesitter.query.get('las', 'highlights') ~= nil))
  end) io.write(ok and '' or failure) vim.cmd.quitall()]]
  local command = { vim.v.progpath, '--headless', '-u', 'init.lua', editor.copy('examples/birds.las'), '-c', session }
  local env = { HOME = home, XDG_CONFIG_HOME = home, XDG_DATA_HOME = home }
  editor.equal(run(command, { env = env }), 'Optimal · score 3, highlights: true')
end

if vim.fn.has('nvim-0.12') == 1 then
  tests["with Neovim's package manager"] = function()
    learns_with(block("With Neovim 0.12's own package manager"))
  end
end

-- lazy.nvim is on no registry. Like it, this turns off the loading of plug-ins and calls `config` with the clone.
tests['with a stand-in for lazy.nvim'] = function()
  local spec = block('With lazy.nvim')
  learns_with(('vim.go.loadplugins = false\nlocal spec = %s\nspec.config({ dir = spec.url:sub(8) })'):format(spec))
end

tests['from a clone'] = function()
  learns_with(block('From a clone'))
end

return tests
