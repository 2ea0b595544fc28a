--- The processes that this Neovim has started, as `ps` sees them.
local M = {}

--- @class las.test.Process
--- @field pid integer
--- @field parent integer
--- @field busy boolean It has used a second of CPU time or more.

--- @return las.test.Process[] # Every living process but `ps` itself.
local function all()
  local ps = vim.system({ 'ps', '-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'stat=', '-o', 'time=' })
  local processes = {}
  for pid, parent, state, time in ps:wait().stdout:gmatch('(%d+) +(%d+) +(%S+) +([%d:-]+)%S*') do
    if tonumber(pid) ~= ps.pid and not vim.startswith(state, 'Z') then
      table.insert(processes, { pid = tonumber(pid), parent = tonumber(parent), busy = time:find('[1-9]') ~= nil })
    end
  end
  return processes
end

--- @param pid integer
--- @return las.test.Process[]
function M.children(pid)
  return vim.tbl_filter(function(process)
    return process.parent == pid
  end, all())
end

--- @param process las.test.Process
--- @return boolean
function M.is_gone(process)
  return not vim.iter(all()):any(function(other)
    return other.pid == process.pid
  end)
end

--- @return las.test.Process
function M.server()
  local children = M.children(vim.fn.getpid())
  assert(#children == 1, 'expected the server and no other child')
  return children[1]
end

return M
