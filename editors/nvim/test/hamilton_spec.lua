--- The main job, on the noisy example that the README shows.
local editor = require('editor')

local tests = {}

tests['edit, hover, preview and learn, and find the two wrong labels'] = function()
  editor.open_task('examples/hamilton.las')
  local function unsafe_lines()
    return editor.diagnostic_lines('unsafe-variable')
  end

  local fork = editor.go_to('fork(X) :-')
  editor.type('fXrW')
  editor.becomes(unsafe_lines, { fork })
  vim.cmd('silent undo')
  editor.becomes(unsafe_lines, {})

  local head = editor.go_to('#modeh')
  editor.contains(editor.hover(), 'Head mode')
  editor.contains(editor.text(editor.open_beside('space')), '2 ~ reach(V1) :- in(1,V1).')

  local result = editor.run_job('Las learn')
  editor.equal({ result.status, result.penalty }, { 'optimal', 6 })
  local wrong = { editor.go_to('ladder@'), editor.go_to('kite@') }
  editor.becomes(function()
    return editor.diagnostic_lines('uncovered-example')
  end, wrong)
  editor.becomes(function()
    return editor.marks().beside
  end, { [wrong[1]] = 'uncovered, penalty 3', [wrong[2]] = 'uncovered, penalty 3' })

  local below = editor.marks().below
  editor.equal(#vim.iter(vim.tbl_values(below)):flatten():totable(), #result.rules)
  editor.contains(table.concat(below[head], '\n'), '⇒ reach(V1) :- in(1,V1).')
end

return tests
