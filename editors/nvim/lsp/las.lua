--- Neovim reads this file at start-up, so each module is loaded only when the server first needs it.
--- @param module string
--- @param name string
--- @return fun(...): any
local function lazily(module, name)
  return function(...)
    return require(module)[name](...)
  end
end

local run_from_lens = lazily('las.commands', 'run_from_lens')

--- @type vim.lsp.Config
return {
  cmd = { 'las', 'lsp' },
  filetypes = { 'las' },
  root_markers = { '.git' },
  init_options = { drawsMarks = true, drawsPreview = true, syncsFiles = true },
  get_language_id = lazily('las.files', 'get_language_id'),
  handlers = {
    ['las/files'] = lazily('las.files', 'on_files'),
    ['las/result'] = lazily('las.results', 'on_result'),
    ['las/marks'] = lazily('las.results', 'on_marks'),
    ['las/space'] = lazily('las.preview', 'on_space'),
  },
  commands = {
    ['las.explain'] = lazily('las.explain', 'from_action'),
    ['las.previewSpace'] = run_from_lens,
    ['las.test'] = run_from_lens,
    ['las.clear'] = run_from_lens,
  },
}
