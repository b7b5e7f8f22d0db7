--- Waiting inside a request from the server, each of which Neovim runs in a coroutine.
local M = {}

local POLL_MS = 10

--- Suspends the request until `condition` holds or the deadline passes. Neovim carries on.
--- @param deadline integer By `vim.uv.now()`.
--- @param condition fun(): any
--- @return boolean holds
function M.till(deadline, condition)
  local request = coroutine.running()
  while not condition() do
    if vim.uv.now() >= deadline then
      return false
    end
    vim.defer_fn(function()
      local ok, problem = coroutine.resume(request)
      assert(ok, problem)
    end, POLL_MS)
    coroutine.yield()
  end
  return true
end

return M
