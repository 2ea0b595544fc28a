--- Which files the plug-in takes, and what it does for them without a server's help.
local editor = require('editor')

local tests = {}

tests['tasks named .lp or .txt are recognised by their directives'] = function()
  for _, name in ipairs({ 'task.lp', 'listed.txt' }) do
    editor.open_task(name)
    editor.equal(vim.bo.filetype, 'las')
  end
end

tests['a plain clingo file is left to its own tools'] = function()
  vim.filetype.add({ extension = { lp = 'clingo' } })
  editor.open('plain.lp')
  editor.equal(vim.bo.filetype, 'clingo')
end

tests['a LiDAR scan and a well log get one message each'] = function()
  for index, name in ipairs({ 'scan.las', 'well.las' }) do
    editor.open(name)
    editor.equal(vim.bo.filetype, 'text')
    editor.wait('a message', function()
      return editor.messages[index]
    end)
  end
  editor.equal(editor.messages, {
    'las: this is a LiDAR scan, not a learning task',
    'las: this is a well log, not a learning task',
  })
  editor.equal(vim.lsp.get_clients({ _uninitialized = true }), {})
end

tests['one command builds the parser, for highlights, folds and indents'] = function()
  editor.open('endless.las')
  editor.equal(vim.fn.synIDattr(vim.fn.synID(2, 1, 1), 'name'), 'lasDirective')

  vim.cmd('Las build-parser')
  editor.equal(editor.messages, { 'las: built the parser' })
  vim.treesitter.get_parser():parse()
  editor.contains(vim.treesitter.get_captures_at_pos(0, 1, 0)[1].capture, 'keyword')
  editor.becomes(function()
    return { vim.fn.foldlevel(2), vim.fn.foldlevel(4) }
  end, { 0, 1 })

  local indented = {
    'p(X) :-',
    '  q(X), % why',
    '  r(X).',
    's :- t,',
    '  u,',
    '  v.',
    '#pos(e, {p(1)}, {}, {',
    '  q(1).',
    '  r(X) :-',
    '    q(X).',
    '}).',
    ':~ s. [1@1]',
    'w.',
  }
  vim.cmd('%delete')
  editor.type('i' .. table.concat(vim.tbl_map(vim.trim, indented), '<CR>') .. '<Esc>')
  editor.equal(editor.text(), table.concat(indented, '\n'))
  vim.cmd('%left | silent normal! gg=G')
  editor.equal(editor.text(), table.concat(indented, '\n'))
end

tests['checkhealth finds the server, or says how to name it'] = function()
  vim.cmd('silent checkhealth las')
  editor.contains(editor.text(), 'OK las ')

  local cmd = vim.lsp.config.las.cmd
  vim.lsp.config('las', { cmd = { 'las-that-is-missing', 'lsp' } })
  vim.cmd('silent checkhealth las')
  local report = editor.text()
  vim.lsp.config('las', { cmd = cmd })
  editor.contains(report, "ERROR Cannot run 'las-that-is-missing'")
end

tests['the help opens, and its tags are fresh'] = function()
  vim.cmd.help('las')
  editor.equal(vim.fn.expand('%:t'), 'las.txt')
  editor.copy('editors/nvim/doc/las.txt')
  vim.cmd.helptags('.')
  editor.equal(vim.fn.readfile(editor.repository .. '/editors/nvim/doc/tags'), vim.fn.readfile('tags'))
end

return tests
