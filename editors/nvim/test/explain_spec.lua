--- Asking why, and keeping the answer live.
local editor = require('editor')
local las = require('las')

local tests = {}

--- @param code string
--- @param part string
local function wait_for_diagnostic(code, part)
  editor.wait(part, function()
    return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
      return diagnostic.code == code and diagnostic.message:find(part, 1, true)
    end)
  end)
end

--- @param command string
--- @param part string
local function explains(command, part)
  vim.cmd(command)
  editor.wait(part, function()
    local bufnr = require('las.side').find('explanation', vim.uri_from_bufnr(0))
    return bufnr and editor.text(bufnr):find(part, 1, true)
  end)
end

--- @param task string
--- @param conflict string The start of the one example that cannot be covered.
--- @param fix string
--- @param score integer
local function fixes_and_learns(task, conflict, fix, score)
  editor.open_task(task)
  -- Only a task that was quick is learned again on save.
  repeat
    local result = editor.run_job('Las learn')
    editor.equal(result.status, 'unsatisfiable')
  until result.elapsed < 0.5
  local title = ('`%s` (score %d)'):format(fix, score)
  explains('Las explain', title)
  editor.becomes(function()
    return editor.diagnostic_lines('no-solution')
  end, { editor.go_to(conflict) })

  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.endswith(action.title, title)
    end,
  })
  editor.wait('the fix', function()
    return editor.text():find(fix, 1, true)
  end)
  local result = editor.run_job('silent write')
  editor.equal({ result.status, result.score }, { 'optimal', score })
  editor.equal(editor.diagnostic_lines('no-solution'), {})
end

tests['no solution, its quick fix, and a hypothesis on save'] = function()
  fixes_and_learns('family.las', '#pos(ann', '#maxv(2).', 2)
  explains('Las why parent(X) :- child(Y,X), child(X,Y).', 'Not in the space')
end

tests["no solution, its quick fix, and a hypothesis in FastLAS's dialect"] = function()
  fixes_and_learns('stalls.las', '#pos(market', '#modeb(not empty(var(stall))).', 3)
  editor.equal(las.result().dialect, 'fastlas')
end

tests["a rule's strings reach the server as they were typed"] = function()
  editor.open_task('family.las')
  explains([[Las why parent("a  b\\").]], [[parent("a  b\\")]])
end

tests['rules after try are tested as they are typed'] = function()
  editor.open_task('family.las')
  editor.type('Go%! try: parent(X) :- child(X,Y).<Esc>')
  wait_for_diagnostic('uncovered-example', 'fails at `child(ann,Y)`')
  wait_for_diagnostic('tried-rule', '#maxv')
  vim.cmd('$substitute/X,Y/Y,X/')
  wait_for_diagnostic('tried-rule', 'needed for 1 example: `ann`')
  editor.equal(editor.diagnostic_lines('uncovered-example'), {})
  editor.equal(las.result().kind, 'test')
  editor.equal(editor.messages, {})
end

return tests
