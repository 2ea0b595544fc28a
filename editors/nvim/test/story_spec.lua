--- A user's way through a task, with only the plug-in loaded.
local editor = require('editor')
local las = require('las')

local RULE = 'fragile :- label("<img src=x onerror=alert(1)>"), not boxed.'

local tests = {}

tests['a mistake is reported, and its quick fix mends it'] = function()
  editor.open_task('parcels.las')
  local original = editor.text()
  editor.go_to('packing(box)')
  editor.type('cwpackng<Esc>')
  editor.becomes(function()
    return editor.diagnostic_lines('undefined-predicate')
  end, { 2 })

  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title:find('packing') ~= nil
    end,
  })
  editor.becomes(editor.text, original)
  editor.becomes(function()
    return editor.diagnostic_lines('undefined-predicate')
  end, {})
end

tests['hover explains a mode'] = function()
  editor.open_task('parcels.las')
  editor.go_to('#modeb(1, boxed)')
  editor.contains(editor.hover(), 'Body mode')
end

tests['the preview lists the space and follows edits'] = function()
  editor.open_task('parcels.las')
  local preview = editor.open_beside('space')
  editor.contains(editor.text(preview), '3 ~ ' .. RULE)
  editor.equal(vim.bo[preview].modifiable, false)
  editor.equal(vim.lsp.get_clients({ bufnr = preview }), {})

  editor.go_to('plain')
  editor.type('cwheavy<Esc>')
  editor.wait('the new constant', function()
    return editor.text(preview):find('label("heavy")', 1, true)
  end)
end

tests['the preview holds 100,000 rules'] = function()
  editor.open_task('wide.las')
  assert(vim.api.nvim_buf_line_count(editor.open_beside('space')) > 100000)
end

tests['learning marks rules and examples, and an edit moves and outdates them'] = function()
  editor.open_task('parcels.las')
  editor.equal(las.status(), '')
  editor.run_job('Las learn')
  editor.equal(las.status(), 'Optimal · score 4 · 1 uncovered')
  editor.becomes(editor.marks, {
    below = { [4] = { '⇒ ' .. RULE .. '  cost 3' } },
    signs = { [10] = '✓', [11] = '✓', [12] = '✓', [13] = '✗' },
    beside = { [13] = 'uncovered, penalty 1' },
  })
  vim.cmd('silent cfirst')
  editor.equal({ vim.fn.line('.'), #vim.fn.getqflist() }, { 13, 1 })

  editor.type('ggOsmall.<Esc>')
  editor.becomes(editor.marks, {
    below = { [5] = { '⇒ ' .. RULE .. '  cost 3, outdated' } },
    signs = { [11] = '✓', [12] = '✓', [13] = '✓', [14] = '✗' },
    beside = { [14] = 'uncovered, penalty 1' },
  })
  editor.equal(las.status(), 'Optimal · score 4 · 1 uncovered · outdated')

  vim.cmd('Las clear')
  editor.becomes(las.status, '')
  editor.equal(editor.marks(), { below = {}, signs = {}, beside = {} })
end

tests['the results show what changed, and lead to the examples'] = function()
  editor.open_task('parcels.las')
  local task = vim.api.nvim_get_current_buf()
  editor.run_job('Las learn')
  local results = editor.open_beside('results')
  editor.contains(editor.text(results), '% Score 4 = length 3 + penalty 1\n')
  editor.contains(editor.text(results), '\n' .. RULE .. '  % cost 3\n')

  vim.cmd.substitute({ '/anvil@1/anvil@9/', range = { 13 } })
  editor.run_job('Las learn')
  editor.contains(editor.text(results), '%   - ' .. RULE .. '\n%   + fragile :- not boxed.')

  editor.type('<C-w>w')
  editor.go_to('book')
  editor.type('<CR>')
  editor.equal({ vim.api.nvim_get_current_buf(), vim.fn.line('.') }, { task, 12 })
end

tests['a hypothesis is tested from a file or from a range'] = function()
  editor.open_task('parcels.las')
  editor.run_job('Las test ' .. vim.fn.fnameescape(editor.copy('guess.lp')))
  editor.equal(las.status(), 'Tested · score 7 · 1 uncovered')
  editor.becomes(function()
    return editor.marks().beside
  end, { [12] = 'uncovered, penalty 5' })

  vim.fn.append('$', 'fragile :- label("plain").')
  editor.equal(editor.run_job('$Las test').rules[1].text, 'fragile :- label("plain").')
end

tests['accept puts the rules in a file, or in the background'] = function()
  editor.open_task('parcels.las')
  local task = vim.api.nvim_get_current_buf()
  editor.run_job('Las learn')
  vim.cmd('Las accept file')
  editor.wait('the file of rules', function()
    return vim.fn.expand('%:t') == 'parcels.rules.lp'
  end)
  editor.contains(editor.text(), RULE)

  vim.cmd('hide buffer ' .. task)
  vim.cmd('Las accept')
  editor.wait('the rule in the task', function()
    return editor.text():find(RULE, 1, true)
  end)
  editor.equal(editor.run_job('Las learn').rules, {})
end

tests['subcommands complete, and misuse is explained'] = function()
  editor.equal(vim.fn.getcompletion('Las c', 'cmdline'), { 'cancel', 'clear' })
  editor.equal(vim.fn.getcompletion('Las accept ', 'cmdline'), { 'background', 'file' })
  editor.copy('guess.lp')
  editor.equal(vim.fn.getcompletion('Las test gu', 'cmdline'), { 'guess.lp' })

  vim.cmd('Las lern')
  vim.cmd('Las learn fast')
  vim.cmd('Las learn')
  editor.contains(editor.messages[1], "no command 'lern'")
  editor.contains(editor.messages[2], 'takes no argument')
  editor.contains(editor.messages[3], 'not a learning task')
end

return tests
