--- Sends a prompt, with the file in view and the lines that the person chose.
local chat = require('tandem.ui.chat')
local documents = require('tandem.buffer.documents')
local server = require('tandem.server')

local api = vim.api

local M = {}

--- The current file or, from the chat and the like, the one that the person came from.
--- @return tandem.Place?
local function active_file()
  for _, buf in ipairs({ api.nvim_get_current_buf(), vim.fn.winbufnr(vim.fn.winnr('#')) }) do
    if documents.is_file(buf) then
      return { uri = vim.uri_from_bufnr(buf) }
    end
  end
  return nil
end

--- @param lines string[]
--- @return string
local function fenced(lines)
  local body, fence = table.concat(lines, '\n'), '```'
  while body:find(fence, 1, true) do
    fence = fence .. '`'
  end
  return table.concat({ fence, body, fence }, '\n')
end

--- @param text string
--- @param queue boolean Wait for the running turn, rather than steer it.
--- @param range? [integer, integer] The first and last line to attach, from 1.
function M.send(text, queue, range)
  --- @type tandem.PromptOptions
  local options = { queue = queue, active = active_file() }
  if range then
    local buf = api.nvim_get_current_buf()
    local first, last = math.max(range[1], 1) - 1, math.max(range[2], 1) - 1
    local lines = api.nvim_buf_get_lines(buf, first, last + 1, true)
    if documents.is_file(buf) then
      local span = {
        start = { line = first, character = 0 },
        ['end'] = { line = last, character = #lines[#lines] },
      }
      options.attach = { { uri = vim.uri_from_bufnr(buf), range = span } }
    else
      -- The server cannot see a terminal or a scratch buffer.
      text = text .. '\n\n' .. fenced(lines)
    end
  end
  if server.execute('tandem.prompt', { text, options }) then
    chat.open()
  end
end

return M
