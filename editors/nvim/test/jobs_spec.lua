--- Long jobs, and what is left when they end badly.
local editor = require('editor')
local las = require('las')
local processes = require('processes')

local tests = {}

--- @return las.test.Process server
--- @return las.test.Process worker Deep in a grounding that cannot be interrupted.
local function start_endless_job()
  editor.open_task('endless.las')
  local server = processes.server()
  vim.cmd('Las learn')
  editor.becomes(las.status, 'Learning')
  return server,
    editor.wait('a busy worker', function()
      return vim.iter(processes.children(server.pid)):find(function(process)
        return process.busy
      end)
    end)
end

--- @param list las.test.Process[]
local function wait_until_gone(list)
  editor.wait('processes to end', function()
    return vim.iter(list):all(processes.is_gone)
  end)
end

tests['cancel ends a long run and leaves no process behind'] = function()
  local server, worker = start_endless_job()
  vim.cmd('Las cancel')
  editor.becomes(las.status, 'Stopped')
  wait_until_gone({ worker })

  editor.go_to('3000')
  editor.type('cw3<Esc>')
  editor.equal(editor.run_job('Las learn').status, 'optimal')

  local workers = processes.children(server.pid)
  editor.stop_servers()
  wait_until_gone({ server, unpack(workers) })
end

tests['a server that dies takes its worker and its job with it'] = function()
  local server, worker = start_endless_job()
  vim.uv.kill(server.pid, 'sigkill')
  wait_until_gone({ server, worker })
  editor.becomes(las.status, '')
end

return tests
