--- `:Las` and its subcommands.
local server = require('las.server')

local M = {}

--- @class las.Invocation
--- @field task integer The task's buffer.
--- @field argument? string What follows the subcommand.
--- @field verbatim? string The same with its backslashes and runs of spaces, which matter in a rule's strings.
--- @field selection? string The lines of the range, if one was given.

--- @class las.Subcommand
--- @field run fun(invocation: las.Invocation)
--- @field complete? fun(word: string): string[] Only a subcommand with this takes an argument.

--- @param words string[]
--- @param start string
--- @return string[]
local function starting_with(words, start)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, start)
  end, words)
end

--- @param invocation las.Invocation
local function test(invocation)
  --- @param file? string
  local function test_file(file)
    if file and file ~= '' then
      local uri = vim.uri_from_fname(vim.fs.abspath(vim.fs.normalize(file)))
      server.execute(invocation.task, 'las.test', { uri = uri })
    end
  end
  if invocation.selection then
    server.execute(invocation.task, 'las.test', { text = invocation.selection })
  elseif invocation.argument then
    test_file(invocation.argument)
  else
    vim.ui.input({ prompt = 'File with the rules to test: ', completion = 'file' }, test_file)
  end
end

--- @type table<string, las.Subcommand>
local subcommands = {
  learn = {
    run = function(invocation)
      server.execute(invocation.task, 'las.learn')
    end,
  },
  cancel = {
    run = function(invocation)
      server.execute(invocation.task, 'las.cancel')
    end,
  },
  space = {
    run = function(invocation)
      require('las.preview').open(invocation.task)
    end,
  },
  test = {
    run = test,
    complete = function(word)
      return vim.fn.getcompletion(word, 'file')
    end,
  },
  explain = {
    run = function(invocation)
      require('las.explain').outcome(invocation)
    end,
  },
  why = {
    run = function(invocation)
      require('las.explain').rule(invocation)
    end,
    complete = function()
      return {}
    end,
  },
  accept = {
    run = function(invocation)
      server.execute(invocation.task, 'las.accept', invocation.argument or 'background')
    end,
    complete = function(word)
      return starting_with({ 'background', 'file' }, word)
    end,
  },
  elicit = {
    run = function(invocation)
      require('las.elicit').open(invocation.task, invocation.argument or 'choice')
    end,
    complete = function(word)
      return starting_with({ 'choice', 'improvement' }, word)
    end,
  },
  results = {
    run = function(invocation)
      require('las.report').open(invocation.task)
    end,
  },
  clear = {
    run = function(invocation)
      server.execute(invocation.task, 'las.clear', nil, function()
        require('las.results').forget(invocation.task)
      end)
    end,
  },
  ['build-parser'] = {
    run = function()
      require('las.treesitter').build()
    end,
  },
}

--- @return string[]
local function names()
  local all = vim.tbl_keys(subcommands)
  table.sort(all)
  return all
end

--- @param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name = command.fargs[1]
  local subcommand = subcommands[name]
  local argument = command.fargs[2] and table.concat(command.fargs, ' ', 2)
  if not subcommand then
    vim.notify(("las: no command '%s'; try %s"):format(name, table.concat(names(), ', ')), vim.log.levels.ERROR)
  elseif argument and not subcommand.complete then
    vim.notify(('las: :Las %s takes no argument'):format(name), vim.log.levels.ERROR)
  else
    subcommand.run({
      task = require('las.side').task_buffer(0),
      argument = argument,
      verbatim = command.args:match('^%S+%s+(%S.*)'),
      selection = command.range > 0
          and table.concat(vim.api.nvim_buf_get_lines(0, command.line1 - 1, command.line2, true), '\n')
        or nil,
    })
  end
end

--- @param word string
--- @param line string
--- @return string[]
function M.complete(word, line)
  local name = line:match('Las%s+(%S+)%s')
  if not name then
    return starting_with(names(), word)
  end
  local complete = vim.tbl_get(subcommands, name, 'complete')
  return complete and complete(word) or {}
end

--- Runs the commands of lenses and code actions that need more than a request to the server.
--- @param command lsp.Command
function M.run_from_lens(command)
  local name = ({ ['las.previewSpace'] = 'space', ['las.test'] = 'test', ['las.clear'] = 'clear' })[command.command]
  local task, hypothesis = unpack(command.arguments --[[@as any[] ]])
  if hypothesis then
    server.execute(vim.uri_to_bufnr(task), command.command, hypothesis)
  else
    subcommands[name].run({ task = vim.uri_to_bufnr(task) })
  end
end

return M
