--- The answer sets of one example, through a standard code action.
local editor = require('editor')

local tests = {}

tests['an example is solved with the learned rules'] = function()
  editor.open_task('parcels.las')
  editor.run_job('Las learn')
  editor.go_to('vase@5')
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == 'Solve this example'
    end,
  })
  editor.becomes(function()
    return vim.fs.basename(vim.api.nvim_buf_get_name(0))
  end, 'parcels.answers-1.txt')
  editor.contains(editor.text(), 'fragile  by  fragile :- label(')
end

return tests
