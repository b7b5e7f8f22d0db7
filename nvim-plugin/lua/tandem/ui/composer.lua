--- The buffer in which the person writes a prompt, in a window below the chat.
local chat = require('tandem.ui.chat')
local completion = require('tandem.completion')
local documents = require('tandem.buffer.documents')
local pane = require('tandem.ui.pane')
local text = require('tandem.buffer.text')

local api = vim.api

local M = {}

local HEIGHT = 6

--- @type integer?
local buffer

--- @param buf integer
local function map_keys(buf)
  local function map(modes, key, desc, action, expr)
    vim.keymap.set(modes, key, action, { buffer = buf, desc = desc, expr = expr })
  end
  map('n', '<CR>', 'Send the prompt', '<Cmd>Agent send<CR>')
  map({ 'n', 'i' }, '<C-s>', 'Send the prompt', '<Cmd>Agent send<CR>')
  map('n', 'g<CR>', 'Queue the prompt for the next turn', function()
    require('tandem.prompt').submit(true)
  end)
  map('i', '<Tab>', 'Next completion', function()
    return vim.fn.pumvisible() == 1 and '<C-n>' or '<Tab>'
  end, true)
end

--- @return integer buf
local function ensure()
  if not buffer or not api.nvim_buf_is_loaded(buffer) then
    buffer = pane.create_buffer('prompt', documents.PROMPT_LANGUAGE)
    vim.bo[buffer].modifiable, vim.bo[buffer].undolevels = true, vim.go.undolevels
    vim.bo[buffer].syntax = 'markdown'
    map_keys(buffer)
    completion.offer_in(buffer)
    documents.catch_up()
  end
  return buffer
end

--- @return string
function M.text()
  local is_loaded = buffer and api.nvim_buf_is_loaded(buffer)
  return is_loaded and table.concat(api.nvim_buf_get_lines(ensure(), 0, -1, true), '\n') or ''
end

--- Empties the buffer. Undo brings the prompt back.
function M.clear()
  if M.text() ~= '' then
    api.nvim_buf_set_lines(ensure(), 0, -1, true, {})
  end
end

--- @param on_open? fun(win: integer)
local function open(on_open)
  chat.open(function(above)
    local win = pane.window(ensure())
      or pane.open(ensure(), { win = above, split = 'below', height = HEIGHT }, {
        winfixheight = true,
        linebreak = true,
        fillchars = 'eob: ',
        winbar = pane.bar('Prompt', 'Ctrl-S sends · @file · /help'),
      })
    chat.open()
    if win and on_open then
      on_open(win)
    end
  end)
end

--- Puts the cursor at the end of the prompt, in Insert mode.
function M.focus()
  open(function(win)
    api.nvim_set_current_win(win)
    api.nvim_win_set_cursor(win, { vim.fn.line('$'), 0 })
    vim.cmd('startinsert!')
  end)
end

--- Adds to the prompt what the person chose with a code action, and lets them go on typing.
--- @param addition string
function M.draft(addition)
  local typed, lines = M.text(), text.split(addition)
  if vim.startswith(addition, '/') and not vim.startswith(typed, '/') then
    -- A slash command counts only at the start.
    api.nvim_buf_set_text(ensure(), 0, 0, 0, 0, lines)
  else
    lines[1] = (typed:find('%S$') and ' ' or '') .. lines[1]
    api.nvim_buf_set_text(ensure(), -1, -1, -1, -1, lines)
  end
  if vim.fn.mode():find('^[nvV\22]') then
    vim.cmd('normal! \27')
    M.focus()
  else
    open()
  end
end

--- Puts a prompt that was not sent below whatever is being written. The cursor stays.
--- @param prompt string
function M.give_back(prompt)
  if M.text() == '' then
    api.nvim_buf_set_lines(ensure(), 0, -1, true, text.split(prompt))
  else
    api.nvim_buf_set_lines(ensure(), -1, -1, true, text.split('\n' .. prompt))
  end
  if chat.is_visible() then
    open()
  end
end

return M
