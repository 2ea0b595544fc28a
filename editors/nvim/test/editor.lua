--- What the tests do to the editor, and what they see in it. Every wait is for a condition, never for a time.
local M = {}

--- Only a broken test waits this long.
local PATIENCE_MILLISECONDS = 120000

M.repository = vim.fs.normalize(vim.fs.dirname(vim.fs.abspath(arg[0])) .. '/../../..')

--- @type string[] What the plug-in has told the user.
M.messages = {}

--- @type string The current test's own folder.
M.folder = ''

function M.set_up()
  M.messages, vim.v.errmsg = {}, ''
  --- @diagnostic disable-next-line: duplicate-set-field
  vim.notify = function(message)
    table.insert(M.messages, message)
  end
  M.folder = vim.fn.tempname() .. '/tâches à faire'
  vim.fn.mkdir(M.folder, 'p')
  vim.fn.chdir(M.folder)
end

function M.tear_down()
  M.stop_servers()
  vim.cmd('silent only! | silent %bwipeout!')
  vim.fn.setqflist({}, 'f')
end

function M.stop_servers()
  for _, client in ipairs(vim.lsp.get_clients({ _uninitialized = true })) do
    client:stop()
    M.wait('the server to end', function()
      return vim.lsp.get_client_by_id(client.id) == nil
    end)
  end
end

--- @generic T
--- @param what string
--- @param probe fun(): T?
--- @return T
function M.wait(what, probe)
  local found
  vim.wait(PATIENCE_MILLISECONDS, function()
    found = probe()
    return found and true or false
  end, 20)
  return found or error('gave up waiting for ' .. what, 2)
end

--- @param actual any
--- @param expected any
function M.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(('expected %s\nbut got %s'):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

--- @param text string
--- @param part string
function M.contains(text, part)
  if not text:find(part, 1, true) then
    error(('expected %s in\n%s'):format(part, text), 2)
  end
end

--- Waits until `look` gives the expected value.
--- @param look fun(): any
--- @param expected any
function M.becomes(look, expected)
  vim.wait(PATIENCE_MILLISECONDS, function()
    return vim.deep_equal(look(), expected)
  end, 20)
  M.equal(look(), expected)
end

--- Copies a file into the test's folder.
--- @param name string A file of editors/testdata, or a path in the repository.
--- @return string # The copy.
function M.copy(name)
  local copy = vim.fs.joinpath(M.folder, vim.fs.basename(name))
  assert(vim.uv.fs_copyfile(vim.fs.joinpath(M.repository, name:find('/') and '' or 'editors/testdata', name), copy))
  return copy
end

--- @param name string As for `copy`.
function M.open(name)
  vim.cmd.edit(vim.fn.fnameescape(M.copy(name)))
end

--- Opens a copy of a task, and waits for its server.
--- @param name string As for `copy`.
function M.open_task(name)
  M.open(name)
  M.wait('the server', function()
    return vim.lsp.get_clients({ bufnr = 0 })[1]
  end)
end

--- @param keys string
function M.type(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'mtx', false)
end

--- @param bufnr? integer
--- @return string
function M.text(bufnr)
  return table.concat(vim.api.nvim_buf_get_lines(bufnr or 0, 0, -1, true), '\n')
end

--- Moves the cursor to the first place that has the text.
--- @param text string
--- @return integer line From 1.
function M.go_to(text)
  vim.fn.cursor(1, 1)
  local line = vim.fn.search('\\V' .. text, 'cW')
  assert(line > 0, 'not in the buffer: ' .. text)
  return line
end

--- @param code string
--- @return integer[] # The lines, from 1, that have this diagnostic.
function M.diagnostic_lines(code)
  local lines = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(0)) do
    if diagnostic.code == code then
      table.insert(lines, diagnostic.lnum + 1)
    end
  end
  table.sort(lines)
  return lines
end

--- Presses K, and closes the window that opens.
--- @return string
function M.hover()
  M.type('K')
  local window = M.wait('a hover', function()
    return vim.iter(vim.api.nvim_list_wins()):find(function(window)
      return vim.api.nvim_win_get_config(window).relative ~= ''
    end)
  end)
  local text = M.text(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  return text
end

--- Runs `:Las space` or `:Las results`, and waits for its window.
--- @param kind las.SideKind
--- @return integer bufnr
function M.open_beside(kind)
  vim.cmd.Las(kind)
  return M.wait('the ' .. kind, function()
    return vim.iter(vim.fn.tabpagebuflist()):find(function(bufnr)
      return vim.endswith(vim.api.nvim_buf_get_name(bufnr), ('(%s)'):format(kind))
    end)
  end)
end

--- Runs a command that starts a job, and waits for the job's end.
--- @param command string
--- @return las.Result
function M.run_job(command)
  local before = require('las').result()
  vim.cmd(command)
  M.wait('the job to end', function()
    local result = require('las').result()
    return result and not result.running and result.job ~= (before and before.job)
  end)
  return assert(require('las').result())
end

--- @class las.test.Marks Each by its line, from 1.
--- @field signs table<integer, string>
--- @field beside table<integer, string>
--- @field below table<integer, string[]>

--- @return las.test.Marks
function M.marks()
  local function joined(chunks)
    return vim.trim(vim.iter(chunks):fold('', function(text, chunk)
      return text .. chunk[1]
    end))
  end
  local marks = { signs = {}, beside = {}, below = {} }
  local namespace = vim.api.nvim_create_namespace('las')
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })) do
    local line, details = mark[2] + 1, assert(mark[4])
    marks.signs[line] = details.sign_text and vim.trim(details.sign_text) or marks.signs[line]
    marks.beside[line] = details.virt_text and joined(details.virt_text) or marks.beside[line]
    marks.below[line] = details.virt_lines and vim.tbl_map(joined, details.virt_lines) or marks.below[line]
  end
  return marks
end

return M
