--- Learned rules under their declarations, and a verdict beside each example.
local M = {}

local namespace = vim.api.nvim_create_namespace('las')

--- Above the sign of the `uncovered-example` diagnostic, which says the same thing less clearly.
local UNCOVERED_PRIORITY = 20
--- Below any diagnostic's.
local COVERED_PRIORITY = 5

--- @param bufnr integer
--- @param marks las.Marks
function M.draw(bufnr, marks)
  M.clear(bufnr)

  --- @param group string
  local function highlight(group)
    return marks.outdated and 'LasOutdated' or group
  end
  --- @param line integer
  --- @param options vim.api.keyset.set_extmark
  local function place(line, options)
    vim.api.nvim_buf_set_extmark(bufnr, namespace, line, 0, options)
  end

  local rules_by_line = vim.defaulttable(function()
    return {}
  end)
  for _, rule in ipairs(marks.rules) do
    table.insert(rules_by_line[rule.endLine], {
      { '  ⇒ ', highlight('LasDetail') },
      { rule.text, highlight('LasRule') },
      { ('  cost %d%s'):format(rule.cost, marks.outdated and ', outdated' or ''), highlight('LasDetail') },
    })
  end
  for line, rules in pairs(rules_by_line) do
    place(line, { virt_lines = rules })
  end

  for _, line in ipairs(marks.covered) do
    place(line, { sign_text = '✓', sign_hl_group = highlight('LasCovered'), priority = COVERED_PRIORITY })
  end
  for _, example in ipairs(marks.uncovered) do
    place(example.line, {
      sign_text = '✗',
      sign_hl_group = highlight('LasUncovered'),
      virt_text = { { ' ' .. M.verdict(example.penalty), highlight('LasUncovered') } },
      hl_mode = 'combine',
      priority = UNCOVERED_PRIORITY,
    })
  end
end

--- @param bufnr integer
function M.clear(bufnr)
  vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
end

--- @param penalty? integer
--- @return string
function M.verdict(penalty)
  return penalty and ('uncovered, penalty %d'):format(penalty) or 'uncovered'
end

return M
