--- Runs the tests of every *_spec.lua beside it, or those whose name holds the argument. Start it with scripts/test-nvim.
local folder = vim.fs.dirname(vim.fs.abspath(arg[0]))
package.path = folder .. '/?.lua;' .. package.path

local editor = require('editor')
local failed, passed = 0, 0

for _, file in ipairs(vim.fn.glob(folder .. '/*_spec.lua', true, true)) do
  for name, test in vim.spairs(dofile(file)) do
    local title = ('%s: %s'):format(vim.fs.basename(file), name)
    if title:find(arg[1] or '', 1, true) then
      editor.set_up()
      local ok, failure = xpcall(function()
        test()
        editor.equal(vim.v.errmsg, '')
      end, debug.traceback)
      io.stdout:write(('%s %s\n'):format(ok and 'ok  ' or 'FAIL', title))
      if ok then
        passed = passed + 1
      else
        failed = failed + 1
        io.stdout:write(('%s\nmessages: %s\n'):format(failure, vim.inspect(editor.messages)))
      end
      editor.tear_down()
    end
  end
end

io.stdout:write(('%d passed, %d failed\n'):format(passed, failed))
os.exit((failed == 0 and passed > 0) and 0 or 1)
