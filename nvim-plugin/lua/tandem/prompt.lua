--- Sends a prompt, with the file in view, the lines that the person chose and their comments.
local chat = require('tandem.ui.chat')
local comments = require('tandem.review.comments')
local composer = require('tandem.ui.composer')
local documents = require('tandem.buffer.documents')
local message = require('tandem.ui.message')
local pane = require('tandem.ui.pane')
local server = require('tandem.server')

local api = vim.api

local M = {}

--- The current file or, from the chat and the like, the one that the person came from.
--- @return tandem.Place?
local function active_file()
  local win = pane.file_window()
  local buf = win and api.nvim_win_get_buf(win)
  return buf and documents.is_file(buf) and { uri = vim.uri_from_bufnr(buf) } or nil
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
--- @param queue? boolean Wait for the running turn, rather than steer it.
--- @param range? [integer, integer] The first and last line to attach, from 1.
function M.send(text, queue, range)
  --- @type tandem.PromptOptions
  local options = { queue = queue == true, active = active_file() }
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
  local put_back
  if comments.any() and not vim.startswith(text, '/') then
    options.comments, put_back = comments.take()
  end
  local is_sent = server.execute('tandem.prompt', { text, options }, function()
    if text ~= '' then
      composer.give_back(text)
    end
    if put_back then
      put_back()
    end
  end)
  if is_sent then
    chat.open()
  end
end

--- Sends the prompt buffer and the line comments.
--- @param queue boolean
function M.submit(queue)
  local text = vim.trim(composer.text())
  if text == '' and not comments.any() then
    return message.error('There is no prompt and no comment to send.')
  end
  composer.clear()
  M.send(text, queue)
end

--- Starts a prompt about some lines, for the person to finish.
--- @param start string
--- @param range [integer, integer]
function M.draft(start, range)
  local first, last = math.max(range[1], 1), math.max(range[2], 1)
  if not documents.is_file(api.nvim_get_current_buf()) then
    return composer.draft(
      start .. '\n' .. fenced(api.nvim_buf_get_lines(0, first - 1, last, true)) .. '\n'
    )
  end
  local client = server.ready()
  if client then
    local path = api.nvim_buf_get_name(0)
    path = vim.fs.relpath(client.root_dir or '/', path) or path
    local lines = first == last and first or first .. '-' .. last
    composer.draft((path:find('%s') and '%s@"%s":%s ' or '%s@%s:%s '):format(start, path, lines))
  end
end

--- @param instruction string? Written in the prompt buffer, if absent.
--- @param range [integer, integer]
function M.edit(instruction, range)
  if not documents.is_file(api.nvim_get_current_buf()) then
    message.error('The agent can edit only the lines of a file.')
  elseif instruction then
    M.send('/edit ' .. instruction, false, range)
  else
    M.draft('/edit ', range)
  end
end

return M
