if vim.b.did_ftplugin then
  return
end
vim.b.did_ftplugin = true

vim.bo.commentstring = '% %s'
vim.bo.comments = 's:%*,m: ,ex:*%,:%!,:%'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.b.undo_ftplugin = 'setlocal commentstring< comments< expandtab< shiftwidth< indentexpr< indentkeys< foldmethod<'
  .. ' foldexpr< foldlevel< | call v:lua.vim.treesitter.stop()'

local bufnr = vim.api.nvim_get_current_buf()
require('las.treesitter').attach(bufnr)
if vim.bo.buftype == '' then
  require('las.server').prepare(bufnr)
end
