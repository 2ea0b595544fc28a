--- Files that a task includes and that are not tasks themselves.
local editor = require('editor')

local tests = {}

local TASK = { '#include "facts.lp".', '#modeh(p). #modeb(wet).', '#pos({p}, {}). #pos({wet}, {}).' }

--- @param name string
--- @param lines string[] The text on disk.
--- @return integer bufnr
local function open_file(name, lines)
  vim.fn.writefile(lines, name)
  vim.cmd.edit(name)
  return vim.api.nvim_get_current_buf()
end

--- @return integer bufnr
local function open_task()
  local bufnr = open_file('task.las', TASK)
  editor.wait('the server', function()
    return vim.lsp.get_clients({ bufnr = bufnr })[1]
  end)
  return bufnr
end

--- @param bufnr integer
--- @param expected boolean
local function wait_until_attached(bufnr, expected)
  editor.becomes(function()
    return #vim.lsp.get_clients({ bufnr = bufnr }) > 0
  end, expected)
end

--- @param bufnr integer
--- @param line string
local function prepend_line(bufnr, line)
  vim.api.nvim_buf_set_lines(bufnr, 0, 0, true, { line })
end

tests['learn and rename use the edits made before the task was opened'] = function()
  local facts = open_file('facts.lp', { 'dry :- not wet.' })
  prepend_line(facts, 'rain. wet :- rain.')
  open_task()
  editor.equal(editor.run_job('Las learn').status, 'optimal')
  prepend_line(facts, '% unsaved')
  editor.go_to('wet')
  vim.lsp.buf.rename('damp')
  editor.becomes(function()
    return editor.text(facts)
  end, '% unsaved\nrain. damp :- rain.\ndry :- not damp.')
end

tests['a file is attached only while a task includes it'] = function()
  vim.fn.writefile({ 'wet.' }, 'facts.lp')
  local task = open_task()
  local unrelated = open_file('unrelated.lp', { 'p(X).' })
  local facts = open_file('facts.lp', { 'wet.' })
  local other = open_file('rules.asp', { 'q(X).' })
  wait_until_attached(facts, true)

  vim.api.nvim_buf_set_lines(task, 0, 1, true, { '#include "rules.asp".' })
  wait_until_attached(other, true)
  wait_until_attached(facts, false)
  editor.becomes(function()
    return editor.diagnostic_lines('unsafe-variable')
  end, { 1 })

  vim.cmd.edit()
  wait_until_attached(other, true)
  vim.api.nvim_buf_delete(task, { force = true })
  wait_until_attached(other, false)
  editor.equal(vim.diagnostic.get(other), {})
  editor.equal(vim.lsp.get_clients({ bufnr = unrelated }), {})
end

tests['rename changes a closed task that shares a file, and its unsaved part'] = function()
  vim.fn.writefile({ 'wet.' }, 'facts.lp')
  vim.fn.mkdir('other')
  vim.fn.writefile({ '#include "../facts.lp". #include "extra.lp".', '#modeb(wet).' }, 'other/second.las')
  local extra = open_file('other/extra.lp', { 'q :- wet.' })
  prepend_line(extra, 'r :- not wet.')
  open_task()
  editor.go_to('wet')
  vim.lsp.buf.rename('damp')
  editor.becomes(function()
    return editor.text(extra)
  end, 'r :- not damp.\nq :- damp.')
  editor.contains(editor.text(vim.fn.bufnr('second.las')), '#modeb(damp).')
  editor.equal(editor.text(vim.fn.bufnr('facts.lp')), 'damp.')
end

tests['a test scores the unsaved text of the hypothesis file'] = function()
  vim.fn.writefile({ 'wet.' }, 'facts.lp')
  prepend_line(open_file('guess.lp', { '' }), 'p.')
  open_task()
  editor.equal(editor.run_job('Las test guess.lp').uncovered, {})
end

tests['a part becomes a task when its file type is set'] = function()
  local facts = open_file('facts.lp', { 'wet. p(X).' })
  local task = open_task()
  wait_until_attached(facts, true)
  vim.bo[facts].filetype = 'las'
  editor.run_job('Las learn')
  vim.api.nvim_buf_set_lines(task, 0, 1, true, {})
  editor.run_job('Las learn')
  vim.cmd.buffer(facts)
  prepend_line(facts, '')
  editor.becomes(function()
    return editor.diagnostic_lines('unsafe-variable')
  end, { 2 })
end

return tests
