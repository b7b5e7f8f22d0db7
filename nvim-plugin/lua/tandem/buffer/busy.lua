--- Requests also arrive while Neovim is halfway through something that has noted line numbers.
--- Lines that move then make it change the wrong text: completion overwrites another line, an
--- operator takes the wrong range, and a formatter writes back the text as it was.
local wait = require('tandem.wait')

local api = vim.api

local M = {}

local LIMIT_MS = 10000

--- @param buf integer
--- @return string? activity
local function activity(buf)
  if vim.fn.state('x') ~= '' and tonumber(vim.fn.expand('<abuf>')) == buf then
    return 'an autocommand is running'
  elseif buf ~= api.nvim_get_current_buf() then
    return nil
  elseif vim.fn.complete_info({ 'mode' }).mode ~= '' then
    return 'the person is completing a word'
  elseif
    vim.fn.state('o') ~= ''
    or vim.fn.mode():find('^[rsS\19]')
    or vim.fn.getcmdtype() == '-'
  then
    return 'the person is halfway through a command'
  end
  return nil
end

--- Suspends the request's coroutine until the buffer can be changed. Neovim carries on meanwhile.
--- @param buf integer
--- @return string? reason Why it still cannot.
function M.wait(buf)
  local is_free = wait.till(vim.uv.now() + LIMIT_MS, function()
    return not activity(buf)
  end)
  return not is_free and activity(buf) .. ' in that buffer; try again' or nil
end

return M
