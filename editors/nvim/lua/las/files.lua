--- Attaches the server to the buffers that `las/files` lists, whatever their file type, for as long as it lists them.
local M = {}

--- @type table<integer, table<string, true>> The listed paths, by client id.
local paths_by_client = {}

--- @type table<integer, table<integer, true>> The buffers that this module attached, by client id.
local parts_by_client = {}

--- @param path string
--- @return string # One path for a file, whichever symbolic link it was opened through.
local function resolve_path(path)
  return vim.fs.normalize(vim.uv.fs_realpath(path) or path, { expand_env = false })
end

--- @param client_id integer
--- @param bufnr integer
local function update_buffer(client_id, bufnr)
  local parts = parts_by_client[client_id]
  if not vim.api.nvim_buf_is_loaded(bufnr) then
    parts[bufnr] = nil
    return
  end
  local is_listed = vim.bo[bufnr].buftype == ''
    and paths_by_client[client_id][resolve_path(vim.api.nvim_buf_get_name(bufnr))]
  local is_task = vim.bo[bufnr].filetype == 'las'
  -- A part whose file type has become `las` is opened again, with that language id.
  if parts[bufnr] and (is_task or not is_listed) then
    parts[bufnr] = nil
    if vim.lsp.buf_is_attached(bufnr, client_id) then
      vim.lsp.buf_detach_client(bufnr, client_id)
    end
  end
  if is_listed and not vim.lsp.buf_is_attached(bufnr, client_id) then
    parts[bufnr] = not is_task or nil
    require('las.server').prepare(bufnr)
    vim.lsp.buf_attach_client(bufnr, client_id)
  end
end

--- @param bufnr integer
--- @param filetype string
--- @return string
function M.get_language_id(bufnr, filetype)
  for _, parts in pairs(parts_by_client) do
    if parts[bufnr] and filetype ~= 'las' then
      return 'las-part'
    end
  end
  return filetype
end

--- @param files las.Files
--- @param context lsp.HandlerContext
function M.on_files(_, files, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if not client then
    return
  end
  local paths = {}
  for _, uri in ipairs(files.files) do
    paths[resolve_path(vim.uri_to_fname(uri))] = true
  end
  paths_by_client[client.id], parts_by_client[client.id] = paths, parts_by_client[client.id] or {}
  for _, bufnr in ipairs(vim.api.nvim_list_bufs()) do
    update_buffer(client.id, bufnr)
  end
  -- This also flushes the debounced changes of every buffer.
  client:notify('las/filesSynced', { id = files.id }) --- @diagnostic disable-line: param-type-mismatch
end

vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufFilePost', 'FileType' }, {
  group = vim.api.nvim_create_augroup('las.files', {}),
  -- Scheduled, because `vim.lsp.enable` detaches a buffer of another file type on `FileType`.
  callback = vim.schedule_wrap(function(args)
    for client_id in pairs(paths_by_client) do
      local client = vim.lsp.get_client_by_id(client_id)
      if client and not client:is_stopped() then
        update_buffer(client_id, args.buf)
      else
        paths_by_client[client_id], parts_by_client[client_id] = nil, nil
      end
    end
  end),
})

return M
