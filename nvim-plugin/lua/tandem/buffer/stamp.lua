--- Whether a file has changed since its buffer read or wrote it. A server that was not running at
--- the time cannot tell that from unsaved typing.
local M = {}

--- @param buf integer
--- @return string
local function of(buf)
  local stat = vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf))
  return stat and ('%d.%d %d'):format(stat.mtime.sec, stat.mtime.nsec, stat.size) or ''
end

vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufWritePost', 'BufFilePost' }, {
  group = vim.api.nvim_create_augroup('tandem.stamp', {}),
  callback = function(event)
    -- `:write other.txt` fires the same event.
    if event.match == vim.api.nvim_buf_get_name(event.buf) then
      vim.b[event.buf].tandem_stamp = of(event.buf)
    end
  end,
})

--- @param buf integer
--- @return boolean
function M.is_behind(buf)
  local now = of(buf)
  vim.b[buf].tandem_stamp = vim.b[buf].tandem_stamp or now
  return vim.b[buf].tandem_stamp ~= now
end

return M
