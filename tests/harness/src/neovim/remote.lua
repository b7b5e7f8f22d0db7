-- Lets a test run Lua in this Neovim: one JSON string of code a line in, one JSON answer out.
-- The code runs when Neovim is idle, so after any keys that were fed before it.
local socket = assert(vim.uv.new_pipe())

local function evaluate(code)
  local chunk = loadstring('return ' .. code) or assert(loadstring(code))
  return chunk()
end

local function answer(line)
  -- Not from inside a command of the plugin's that is waiting for the server.
  if debug.traceback():find('tandem/server.lua', 1, true) then
    return vim.defer_fn(function()
      answer(line)
    end, 5)
  end
  local ok, value = pcall(evaluate, vim.json.decode(line))
  socket:write(vim.json.encode({ ok = ok, value = value }) .. '\n')
end

local function listen()
  local received = ''
  socket:read_start(function(_, data)
    if not data then
      -- The test is over. Now and then Neovim outlives its terminal, and keeps its servers.
      assert(vim.uv.new_timer()):start(3000, 0, function()
        vim.uv.kill(vim.uv.os_getpid(), 'sigkill')
      end)
      return
    end
    received = received .. data
    if vim.endswith(received, '\n') then
      vim.schedule_wrap(answer)(received)
      received = ''
    end
  end)
end

vim.api.nvim_create_autocmd('VimEnter', {
  callback = function()
    socket:connect(vim.fs.joinpath(vim.env.HOME, 'remote'), listen)
  end,
})
