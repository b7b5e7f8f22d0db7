--- The chat's buffer, as a list of blocks. A change rewrites only the lines that it concerns.
local format = require('tandem.ui.format')
local markdown = require('tandem.ui.markdown')
local pane = require('tandem.ui.pane')
local text = require('tandem.buffer.text')

local api = vim.api

local M = {}

local COLOURS = api.nvim_create_namespace('tandem.markdown')

--- @alias tandem.Span [string, string?] Text without line breaks, and its highlight group.
--- @alias tandem.Line tandem.Span[]

--- @class tandem.Block
--- @field row integer
--- @field lines tandem.Line[] Kept, to fill the buffer again if the person deletes it.
--- @field fold? fun(open: boolean?) Opens or closes it, or with no argument does the opposite.
--- @field markdown? 'growing'|'whole' For a reply, whose lines are one span each.

--- Stays last, so that nothing that a model writes can come below it and pass for it.
--- @type tandem.Block
local footer = { row = 0, lines = {} }

--- @type tandem.Block[]
local blocks = { footer }

--- @type integer?
local buffer

--- Whether changes to the blocks are kept from the buffer.
local is_held = false

--- @return integer
local function height()
  return footer.row + #footer.lines
end

--- @param row integer
--- @return tandem.Block?
local function block_at(row)
  local low, high = 1, #blocks
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if blocks[middle].row <= row then
      low = middle
    else
      high = middle - 1
    end
  end
  return row < height() and blocks[low] or nil
end

api.nvim_set_decoration_provider(COLOURS, {
  on_win = function(_, _, buf)
    return buf == buffer
  end,
  on_line = function(_, _, buf, row)
    local block = block_at(row)
    if block and block.markdown then
      for _, colour in ipairs(markdown.colours(block, row - block.row + 1)) do
        api.nvim_buf_set_extmark(buf, COLOURS, row, colour.first, {
          end_col = colour.last,
          hl_group = colour.group,
          priority = colour.priority,
          ephemeral = true,
          strict = false,
        })
      end
    end
  end,
})

--- @return integer[]
function M.windows()
  return buffer and vim.fn.win_findbuf(buffer) or {}
end

--- @return integer # Of the chat's window, or of the one that it would get.
function M.width()
  local win = M.windows()[1]
  return win and api.nvim_win_get_width(win) or math.min(math.floor(vim.o.columns * 0.45), 90)
end

--- @param open boolean?
local function fold_at_cursor(open)
  local block = block_at(vim.fn.line('.') - 1)
  if block and block.fold then
    block.fold(open)
    vim.fn.cursor(block.row + (#block.lines[1] == 0 and 2 or 1), 1)
  end
end

--- @param open boolean
local function fold_all(open)
  for _, block in ipairs(blocks) do
    if block.fold then
      block.fold(open)
    end
  end
end

--- Tool calls fold by being drawn again. Neovim's own folds would cut their first line short, and
--- are not updated while the person is in Insert mode.
--- @param buf integer
local function map_keys(buf)
  local function map(keys, desc, action, argument)
    for _, key in ipairs(keys) do
      vim.keymap.set('n', key, function()
        action(argument)
      end, { buffer = buf, desc = desc })
    end
  end
  map({ '<CR>', 'za' }, 'Open or close the tool call', fold_at_cursor)
  map({ 'zo' }, 'Open the tool call', fold_at_cursor, true)
  map({ 'zc' }, 'Close the tool call', fold_at_cursor, false)
  map({ 'zR' }, 'Open all tool calls', fold_all, true)
  map({ 'zM' }, 'Close all tool calls', fold_all, false)
  map({ 'i', 'a', 'o', 'A' }, 'Write a prompt', vim.cmd.Agent)
end

--- @return integer? buf
local function loaded()
  return buffer and api.nvim_buf_is_loaded(buffer) and buffer or nil
end

--- @param buf integer
local function fill(buf)
  local lines = {}
  for _, block in ipairs(blocks) do
    vim.list_extend(lines, block.lines)
  end
  pane.write(buf, 0, -1, lines)
end

--- @return integer buf
function M.buffer()
  if not buffer or not api.nvim_buf_is_loaded(buffer) then
    buffer = pane.create_buffer('chat', 'markdown')
    vim.treesitter.stop(buffer)
    vim.bo[buffer].syntax = ''
    map_keys(buffer)
    vim.bo[buffer].formatlistpat = format.HANGING
    fill(buffer)
  end
  return buffer
end

--- @param win integer
function M.scroll_to_end(win)
  local buf = api.nvim_win_get_buf(win)
  local last = api.nvim_buf_get_lines(buf, -2, -1, true)[1]
  api.nvim_win_set_cursor(win, { api.nvim_buf_line_count(buf), #last })
  api.nvim_win_call(win, function()
    -- Fills the window again after lines were removed. Not by `zb`, which would end Visual mode.
    local view = vim.fn.winsaveview()
    view.topline, view.skipcol = math.max(1, view.lnum - vim.fn.winheight(0)), 0
    vim.fn.winrestview(view)
    vim.fn.winline()
  end)
end

--- Replaces the block's lines from `from` on.
--- @param block tandem.Block
--- @param from integer From 0.
--- @param lines tandem.Line[]
local function splice(block, from, lines)
  local index = #blocks
  while index > 0 and blocks[index] ~= block do
    index = index - 1
  end
  if index == 0 then
    return
  end

  local buf = loaded()
  if buf and not is_held then
    local count = api.nvim_buf_line_count(buf)
    local following = vim.tbl_filter(function(win)
      return api.nvim_win_get_cursor(win)[1] == count
    end, M.windows())
    -- An empty buffer still has one line.
    pane.write(buf, block.row + from, height() == 0 and -1 or block.row + #block.lines, lines)
    vim.tbl_map(M.scroll_to_end, following)
  end

  local growth = from + #lines - #block.lines
  text.splice(block.lines, { row = from, old = vim.list_slice(block.lines, from + 1), new = lines })
  for later = index + 1, #blocks do
    blocks[later].row = blocks[later].row + growth
  end
end

--- @param lines tandem.Line[]
--- @return tandem.Block
function M.append(lines)
  local block = { row = footer.row, lines = {} }
  table.insert(blocks, #blocks, block)
  splice(block, 0, lines)
  return block
end

--- @param block tandem.Block
--- @param lines tandem.Line[]
function M.replace(block, lines)
  splice(block, 0, lines)
end

--- @param lines tandem.Line[]
function M.set_footer(lines)
  splice(footer, 0, lines)
end

--- Continues the block's last line, which must be one span.
--- @param block tandem.Block
--- @param more string
function M.extend(block, more)
  local span = block.lines[#block.lines][1]
  local lines = vim.tbl_map(function(line)
    return { { line, span[2] } }
  end, text.split(span[1] .. more))
  markdown.inherit(lines[1], block.lines[#block.lines])
  splice(block, #block.lines - 1, lines)
end

--- @param block tandem.Block A reply that will grow no more.
function M.finish(block)
  markdown.finish(block)
  if loaded() and not is_held then
    api.nvim__redraw({ buf = buffer, valid = false, flush = false })
  end
end

--- The last block that has any lines, above the footer.
--- @return tandem.Block?
function M.last()
  for index = #blocks - 1, 1, -1 do
    if #blocks[index].lines > 0 then
      return blocks[index]
    end
  end
  return nil
end

local function show_anew()
  local buf = loaded()
  if buf then
    fill(buf)
    vim.tbl_map(M.scroll_to_end, M.windows())
  end
end

function M.clear()
  blocks, footer.row = { footer }, 0
  show_anew()
end

--- While a conversation is replayed the buffer stays as it is, and is then written once.
--- @param is_wanted boolean
function M.hold(is_wanted)
  local was_held = is_held
  is_held = is_wanted
  if was_held and not is_held then
    show_anew()
  end
end

return M
