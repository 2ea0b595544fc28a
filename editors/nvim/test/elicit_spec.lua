--- A dialogue about preferences, in a real terminal.
local editor = require('editor')

local tests = {}

--- @param bufnr integer
--- @param text string
local function shows(bufnr, text)
  editor.wait(text, function()
    return editor.text(bufnr):gsub('\n', ''):find(text, 1, true)
  end)
end

--- @param ... string
--- @return table
local function las(...)
  return vim.json.decode(vim.system({ 'las', '--json', ... }):wait().stdout)
end

tests['a dialogue leaves a sound task with the same weights'] = function()
  editor.open_task('picnic.las')
  local task = vim.api.nvim_get_current_buf()
  vim.cmd('Las elicit improvement')
  local terminal = vim.api.nvim_get_current_buf()
  --- @param line string
  local function say(line)
    vim.api.nvim_chan_send(vim.bo[terminal].channel, line .. '\r')
  end

  shows(terminal, 'Question 1. What would make this better?')
  local has_cake = editor.text(terminal):find('pack(cake)', 1, true)
  say('pack(soup), pack(ice)')
  shows(terminal, 'breaks `:- pack(soup), pack(ice).` (line 3)')
  say(has_cake and 'not pack(cake)' or 'pack(cake)')
  shows(terminal, 'What makes the first one better?')
  shows(task, '#brave_ordering(answer1@3')
  say('1')
  shows(terminal, 'Question 2.')
  shows(task, 'critique(1)')
  say('done')
  shows(terminal, 'Your weights')

  editor.equal(las('check', 'picnic.las').diagnostics, {})
  local fitted = las('learn', '--weights', 'picnic.las')
  editor.equal(#fitted.rules, 1)
  shows(terminal, fitted.rules[1].text)

  vim.cmd('stopinsert | wincmd p | undo')
  editor.equal(editor.text(task):find('critique', 1, true), nil)
end

return tests
