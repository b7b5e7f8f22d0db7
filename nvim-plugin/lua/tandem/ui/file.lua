--- Shows a file for the server, such as a plan, as an ordinary buffer in a window of its own.
local disk = require('tandem.buffer.disk')
local pane = require('tandem.ui.pane')
local places = require('tandem.review.places')

local api = vim.api

local M = {}

--- @param buf integer
--- @return integer? win Absent if there is no room.
local function split(buf)
  local beside = pane.file_window()
  local config = beside and { win = beside, split = 'below' } or { win = -1, split = 'left' }
  local ok, win = pcall(api.nvim_open_win, buf, false, config)
  return ok and win or nil
end

--- @param event { path: string, focus: boolean }
function M.open(event)
  pane.when_unlocked(function()
    local buf = places.buffer(event.path)
    -- A model wrote it, and could have a modeline fold or conceal a part.
    vim.bo[buf].modeline = false
    -- A transcript is written anew each time that it is opened.
    if api.nvim_buf_is_loaded(buf) and not vim.bo[buf].modified then
      disk.read_again(buf)
    end
    -- Unlike a window, this never asks about a swap file.
    pcall(vim.fn.bufload, buf)
    local win = pane.window(buf) or split(buf)
    if win and event.focus then
      api.nvim_set_current_win(win)
    end
  end)
end

return M
