--- The entry points that a person's configuration may call.
local M = {}

--- Optional. A running server keeps its options once it has been used.
--- @param options? tandem.Config
function M.setup(options)
  require('tandem.config').set(options or {})
  if vim.v.vim_did_enter == 1 then
    vim.schedule(M.autostart)
  end
end

--- For a statusline: the state, the hunks to review, the goal, the context used and the cost.
--- @return string # Plain text. Empty until there is something to say.
function M.statusline()
  return require('tandem.status').line()
end

--- @return tandem.State
function M.status()
  return vim.deepcopy(require('tandem.status').now)
end

--- Starts the server with the first file, so that it sees the person's typing from the start.
--- @private
function M.autostart()
  if vim.fn.has('nvim-0.11') == 0 then
    return
  end
  local documents = require('tandem.buffer.documents')
  --- @return boolean
  local function start_if_needed()
    if not vim.iter(vim.api.nvim_list_bufs()):any(documents.is_file) then
      return false
    end
    -- A failure stays silent here. `:Agent` tries again and explains it.
    require('tandem.server').start()
    return true
  end

  local group = vim.api.nvim_create_augroup('tandem.autostart', {})
  if not start_if_needed() then
    vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufWritePost' }, {
      group = group,
      callback = start_if_needed,
    })
  end
end

return M
