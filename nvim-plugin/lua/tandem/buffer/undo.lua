local M = {}

--- @param buf integer
local function close_step(buf)
  vim.api.nvim_buf_call(buf, function()
    -- Setting the option ends the undo step, in Insert mode too, and needs no keys to be fed.
    vim.cmd('noautocmd let &l:undolevels = &l:undolevels')
  end)
end

--- Runs `change` as an undo step of its own, apart from the typing before and after it.
--- @param buf integer
--- @param change fun()
--- @return boolean ok
--- @return string? problem
function M.step(buf, change)
  close_step(buf)
  local ok, problem = pcall(change)
  if vim.api.nvim_buf_is_loaded(buf) then
    close_step(buf)
  end
  return ok, problem and (tostring(problem):match('E%d+: [^\n]*') or tostring(problem))
end

return M
