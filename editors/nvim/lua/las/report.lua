--- A run in words: one line for the status line, a page for `:Las results`, and the quickfix list.
local results = require('las.results')
local side = require('las.side')

local M = {}

local QUICKFIX_TITLE = 'Uncovered examples'
--- Costs stand in a column beside rules up to this long.
local ALIGNED_WIDTH = 48
local HEADLINES = {
  running = 'Learning',
  optimal = 'Optimal',
  unsatisfiable = 'No solution',
  stopped = 'Stopped',
  tested = 'Tested',
  error = 'Failed',
}

--- @class las.Place
--- @field uri string
--- @field line integer From 0.

--- @class las.ReportLine
--- @field text string
--- @field place? las.Place Where <CR> goes.

--- @param result las.Result
--- @return string
local function headline(result)
  if result.kind == 'test' and result.running then
    return 'Testing'
  end
  return result.status == 'tested' and not result.score and 'Not a solution' or HEADLINES[result.status]
end

--- A result has the lines of the text that was learned. The marks say where edits have moved them.
--- @param run las.Run
--- @return { id?: string, penalty?: integer, uri: string, line: integer }[]
local function uncovered(run)
  local examples, moved_files = {}, {}
  for _, example in ipairs(run.result.uncovered) do
    local uri = example.location.uri
    local marks = run.outdated and not run.result.running and results.marks(uri)
    if not marks then
      local line = example.location.range.start.line
      table.insert(examples, { id = example.id, penalty = example.penalty, uri = uri, line = line })
    elseif not moved_files[uri] then
      moved_files[uri] = true
      for _, mark in ipairs(marks.uncovered) do
        table.insert(examples, { id = mark.id, penalty = mark.penalty, uri = uri, line = mark.line })
      end
    end
  end
  return examples
end

--- @param rule { text: string, location?: lsp.Location }
--- @return las.Place?
local function declaration(rule)
  if not rule.location then
    return nil
  end
  local marks = results.marks(rule.location.uri)
  local mark = vim.iter(marks and marks.rules or {}):find(function(candidate)
    return candidate.text == rule.text
  end)
  return { uri = rule.location.uri, line = mark and mark.line or rule.location.range.start.line }
end

--- @param result las.Result
--- @param other las.Result
--- @return string[] # The rules of `result` that `other` lacks.
local function rules_only_in(result, other)
  local function texts(rules)
    return vim.tbl_map(function(rule)
      return rule.text
    end, rules)
  end
  local others = texts(other.rules)
  return vim.tbl_filter(function(text)
    return not vim.list_contains(others, text)
  end, texts(result.rules))
end

--- The page is a valid clingo program, so it can be yanked or written as it is.
--- @param run? las.Run
--- @return las.ReportLine[]
local function page(run)
  if not run then
    return { { text = '% No result. Run :Las learn.' } }
  end
  local result, lines = run.result, {}
  --- @param text string
  --- @param place? las.Place
  local function add(text, place)
    table.insert(lines, { text = text, place = place })
  end
  --- @param text string
  --- @param place? las.Place
  local function comment(text, place)
    for line in vim.gsplit(text, '\n', { plain = true }) do
      add('% ' .. line, place)
    end
  end

  comment(M.summary(run))
  if result.score then
    comment(('Score %d = length %d + penalty %d'):format(result.score, result.cost, result.penalty))
  end
  if not result.running then
    comment(('%d examples in %.2f s'):format(result.examples, result.elapsed))
  end
  if result.cause then
    comment(result.cause)
  end

  add('')
  local width = vim.iter(result.rules):fold(0, function(widest, rule)
    return math.max(widest, #rule.text)
  end)
  for _, rule in ipairs(result.rules) do
    local padding = (' '):rep(math.min(width, ALIGNED_WIDTH) - #rule.text)
    add(('%s%s  %% cost %d'):format(rule.text:gsub('\n', ' '), padding, rule.cost), declaration(rule))
  end

  local previous = run.previous
  if previous and result.score and not result.running then
    local removed, added = rules_only_in(previous, result), rules_only_in(result, previous)
    if #removed + #added > 0 or previous.score ~= result.score then
      add('')
      comment(('Since the last run, which scored %d:'):format(previous.score))
    end
    for _, text in ipairs(removed) do
      comment('  - ' .. text)
    end
    for _, text in ipairs(added) do
      comment('  + ' .. text)
    end
  end

  for index, example in ipairs(uncovered(run)) do
    if index == 1 then
      add('')
      comment('Uncovered examples (<CR> jumps):')
    end
    local penalty = example.penalty and ('penalty %d'):format(example.penalty) or 'must be covered'
    comment(('  %-12s line %-6d %s'):format(example.id or '', example.line + 1, penalty), example)
  end
  return lines
end

--- @param task string
--- @return string[]
local function page_text(task)
  return vim.tbl_map(function(line)
    return line.text
  end, page(results.of_task(task)))
end

--- @param place? las.Place
local function jump(place)
  if not place then
    return
  end
  local bufnr = vim.uri_to_bufnr(place.uri)
  if vim.fn.win_gotoid(vim.fn.bufwinid(bufnr)) == 0 then
    vim.cmd.sbuffer(bufnr)
  end
  vim.cmd("normal! m'")
  vim.fn.cursor(place.line + 1, 1)
  vim.cmd('normal! zvzz')
end

--- Replaces our own list if it is the current one, and otherwise leaves the user's a `:colder` away.
--- @param run las.Run
local function fill_quickfix(run)
  local items = vim.tbl_map(function(example)
    local verdict = require('las.marks').verdict(example.penalty)
    local text = example.id and ('%s: %s'):format(example.id, verdict) or verdict
    return { filename = vim.uri_to_fname(example.uri), lnum = example.line + 1, text = text }
  end, uncovered(run))
  local ours = vim.fn.getqflist({ title = true }).title == QUICKFIX_TITLE
  if ours or #items > 0 then
    vim.fn.setqflist({}, ours and 'r' or ' ', { title = QUICKFIX_TITLE, items = items })
  end
end

--- @param run las.Run
--- @return string
function M.summary(run)
  local result = run.result
  local parts = { headline(result) }
  if result.score then
    table.insert(parts, ('score %d'):format(result.score))
  end
  if (result.running or result.status == 'stopped') and (result.lower_bound or 0) > 0 then
    table.insert(parts, ('bound %d'):format(result.lower_bound))
  end
  if not result.running and #result.uncovered > 0 then
    table.insert(parts, ('%d uncovered'):format(#result.uncovered))
  end
  if not result.running and run.outdated then
    table.insert(parts, 'outdated')
  end
  return table.concat(parts, ' · ')
end

--- Tells the user that a job has ended.
--- @param run las.Run
function M.announce(run)
  fill_quickfix(run)
  if run.result.live then
    return
  end
  local cause = run.result.cause and ' · ' .. run.result.cause or ''
  local level = run.result.status == 'error' and vim.log.levels.ERROR or vim.log.levels.INFO
  vim.notify('las: ' .. M.summary(run) .. cause, level)
end

--- @param task_bufnr integer
function M.open(task_bufnr)
  local run = results.of_buffer(task_bufnr)
  local task = run and run.result.uri or vim.uri_from_bufnr(task_bufnr)
  local bufnr = side.open('results', task, page_text(task))
  vim.keymap.set('n', '<CR>', function()
    jump(page(results.of_task(task))[vim.fn.line('.')].place)
  end, { buffer = bufnr, desc = 'Go to the declaration or example' })
end

--- @param task string
function M.refresh(task)
  local bufnr = side.find('results', task)
  if bufnr then
    side.fill(bufnr, page_text(task))
  end
end

return M
