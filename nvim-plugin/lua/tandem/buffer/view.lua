--- Keeps the person's place while a buffer changes under them.
local text = require('tandem.buffer.text')

local api = vim.api

local M = {}

local NAMESPACE = api.nvim_create_namespace('tandem.view')

--- Notes where every window on the buffer is, before something rewrites the whole of it.
--- @param buf integer
--- @return fun() restore Puts each window back on the same text.
function M.remember(buf)
  local views = {} --- @type table<integer, vim.fn.winsaveview.ret>
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local old = api.nvim_buf_get_lines(buf, 0, -1, false)

  return function()
    if not api.nvim_buf_is_loaded(buf) then
      return
    end
    local new = api.nvim_buf_get_lines(buf, 0, -1, false)
    local hunks = text.differences({ row = 0, old = old, new = new })
    for win, view in pairs(views) do
      if api.nvim_win_is_valid(win) and api.nvim_win_get_buf(win) == buf then
        view.lnum, view.topline = text.follow(view.lnum, hunks), text.follow(view.topline, hunks)
        api.nvim_win_call(win, function()
          vim.fn.winrestview(view)
        end)
      end
    end
  end
end

--- Neovim moves the cursor with its text, but not the other end of a Visual selection.
--- @param buf integer
--- @return fun() restore
function M.remember_selection(buf)
  if buf ~= api.nvim_get_current_buf() or not vim.fn.mode():find('^[vV\22]') then
    return function() end
  end
  local anchor = vim.fn.getpos('v')
  local mark = api.nvim_buf_set_extmark(buf, NAMESPACE, anchor[2] - 1, anchor[3] - 1, {
    strict = false,
  })
  return function()
    local moved = api.nvim_buf_get_extmark_by_id(buf, NAMESPACE, mark, {})
    api.nvim_buf_del_extmark(buf, NAMESPACE, mark)
    local view = vim.fn.winsaveview()
    vim.cmd('normal! o')
    vim.fn.cursor(moved[1] + 1, moved[2] + 1)
    vim.cmd('normal! o')
    vim.fn.winrestview(view)
  end
end

return M
