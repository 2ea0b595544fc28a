if vim.g.loaded_las then
  return
end
vim.g.loaded_las = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('las-analyzer needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

-- Registered here rather than in ftdetect/, so that sourcing this one file loads the whole plug-in.
vim.filetype.add({
  extension = {
    las = function(_, bufnr)
      return require('las.recognise').las_file(bufnr)
    end,
  },
  pattern = vim.iter({ 'lp', 'txt', 'pl' }):fold({}, function(patterns, extension)
    -- A pattern that yields nothing leaves the file to Neovim's own rule for the extension.
    patterns['.*%.' .. extension] = function(_, bufnr)
      return require('las.recognise').borrowed_file(bufnr)
    end
    return patterns
  end),
})

vim.lsp.enable('las')

vim.api.nvim_create_user_command('Las', function(invocation)
  require('las.commands').run(invocation)
end, {
  nargs = '+',
  range = true,
  desc = 'Learn, test and inspect the current task',
  complete = function(word, line)
    return require('las.commands').complete(word, line)
  end,
})

for group, link in pairs({
  LasRule = 'DiagnosticOk',
  LasCovered = 'DiagnosticOk',
  LasUncovered = 'DiagnosticError',
  LasDetail = 'Comment',
  LasOutdated = 'NonText',
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end
