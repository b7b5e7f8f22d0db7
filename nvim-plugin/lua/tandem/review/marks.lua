--- Draws hunks in a real file. The side that the file holds is tinted, and the other side is
--- virtual lines, so the text itself is never touched.
local text = require('tandem.buffer.text')
require('tandem.ui.highlights')

local api = vim.api

local M = {}

--- @class tandem.Layer
--- @field namespace integer
--- @field held 'old'|'new' The side of each hunk that is in the file.

--- @type tandem.Layer
M.PROPOSAL = { namespace = api.nvim_create_namespace('tandem.proposal'), held = 'old' }

--- @type tandem.Layer
M.CHANGES = { namespace = api.nvim_create_namespace('tandem.changes'), held = 'new' }

local SIDES = {
  old = { group = 'TandemRemoved', sign = '-', other = 'new' },
  new = { group = 'TandemAdded', sign = '+', other = 'old' },
}

--- The bytes that differ in one line of a hunk whose sides pair up.
--- @param hunk tandem.ReviewHunk
--- @param side 'old'|'new'
--- @param index integer
--- @return integer first
--- @return integer last
local function differing(hunk, side, index)
  if #hunk.old ~= #hunk.new then
    return 0, 0
  end
  local line, other = hunk[side][index], hunk[SIDES[side].other][index]
  local range = text.narrow({ row = 0, old = { line }, new = { other } }).range
  return range.start.character, range['end'].character
end

--- @param hunk tandem.ReviewHunk
--- @param side 'old'|'new'
--- @return [string, string][][]
local function virtual_lines(hunk, side)
  local group, padding, lines = SIDES[side].group, (' '):rep(vim.o.columns), {}
  for index, line in ipairs(hunk[side]) do
    local first, last = differing(hunk, side, index)
    line = text.for_vim(line)
    lines[index] = {
      { line:sub(1, first), group .. 'Line' },
      { line:sub(first + 1, last), group .. 'Text' },
      { line:sub(last + 1) .. padding, group .. 'Line' },
    }
  end
  return lines
end

--- @param buf integer
--- @param layer tandem.Layer
--- @param hunk tandem.ReviewHunk
--- @return integer # How many virtual lines it has put above the first line.
local function draw_hunk(buf, layer, hunk)
  local count, side, held = api.nvim_buf_line_count(buf), SIDES[layer.held], hunk[layer.held]
  local function mark(row, column, options)
    options.strict = false
    api.nvim_buf_set_extmark(buf, layer.namespace, math.min(row, count - 1), column, options)
  end

  local after = hunk.line + #held
  if #held > 0 then
    local group = side.group
    mark(hunk.line, 0, { end_row = after, hl_group = group .. 'Line', hl_eol = true, priority = 1 })
    mark(hunk.line, 0, { end_row = after - 1, sign_text = side.sign, sign_hl_group = group })
  else
    mark(
      hunk.line,
      0,
      { sign_text = hunk.line < count and '‾' or '_', sign_hl_group = SIDES[side.other].group }
    )
  end
  for index = 1, #held do
    local first, last = differing(hunk, layer.held, index)
    if last > first then
      local emphasis = { end_col = last, hl_group = side.group .. 'Text', priority = 2 }
      mark(hunk.line + index - 1, first, emphasis)
    end
  end

  -- Old lines come before new ones.
  local lines = virtual_lines(hunk, side.other)
  local gap = layer.held == 'new' and hunk.line or after
  local is_above = gap == 0 or (layer.held == 'new' and gap < count)
  mark(is_above and gap or gap - 1, 0, { virt_lines = lines, virt_lines_above = is_above })
  return gap == 0 and #lines or 0
end

--- Neovim shows lines above the first only when it is scrolled to them, and garbles the window if
--- they go away while it is.
--- @param buf integer
--- @param count integer
local function fill_top(buf, count)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    api.nvim_win_call(win, function()
      if vim.fn.line('w0') == 1 and not vim.wo.diff then
        vim.fn.winrestview({ topfill = count })
      end
    end)
  end
end

--- @param layer tandem.Layer
--- @param buf? integer Every buffer, if absent.
function M.clear(layer, buf)
  for _, each in ipairs(buf and { buf } or api.nvim_list_bufs()) do
    local first = api.nvim_buf_get_extmarks(each, layer.namespace, 0, -1, { limit = 1 })[1]
    api.nvim_buf_clear_namespace(each, layer.namespace, 0, -1)
    if first and first[2] == 0 then
      fill_top(each, 0)
    end
  end
end

--- Replaces the layer's marks in the buffer. Beside a diff they would only put it out of line.
--- @param buf integer
--- @param layer tandem.Layer
--- @param hunks tandem.ReviewHunk[]
function M.draw(buf, layer, hunks)
  M.clear(layer, buf)
  local here = vim.fn.bufwinid(buf)
  if here ~= -1 and vim.wo[here].diff then
    return
  end
  local on_top = 0
  for _, hunk in ipairs(hunks) do
    on_top = on_top + draw_hunk(buf, layer, hunk)
  end
  if on_top > 0 then
    fill_top(buf, on_top)
  end
end

--- Whether a window shows all of a proposal's hunks. Virtual lines do not wrap.
--- @param win integer
--- @param hunks tandem.ReviewHunk[]
--- @return boolean
function M.are_readable(win, hunks)
  local info = vim.fn.getwininfo(win)[1]
  local room, last = info.width - info.textoff - 2, api.nvim_buf_line_count(info.bufnr) - 1
  return #hunks > 0
    and not vim.wo[win].diff
    and api.nvim_win_call(win, function()
      return vim.iter(hunks):all(function(hunk)
        local bottom = math.max(info.topline - 1, math.min(hunk.line + #hunk.old, last))
        local span = { start_row = info.topline - 1, end_row = bottom }
        return hunk.line >= info.topline - 1
          and api.nvim_win_text_height(win, span).all + #hunk.new <= info.height
          and vim.fn.foldclosed(math.min(hunk.line, last) + 1) == -1
          and vim.iter(hunk.new):all(function(line)
            return vim.fn.strdisplaywidth(text.for_vim(line)) <= room
          end)
      end)
    end)
end

--- The hunk whose side in the file is at `row`. An empty side is at both lines around its gap.
--- @generic T: tandem.ReviewHunk
--- @param hunks T[]
--- @param side 'old'|'new'
--- @param row integer
--- @return T?
function M.hunk_at(hunks, side, row)
  return vim.iter(hunks):find(function(hunk)
    local count = #hunk[side]
    return row >= hunk.line - (count == 0 and 1 or 0) and row < hunk.line + math.max(count, 1)
  end)
end

return M
