--- Moving among hunks, across files.
local documents = require('tandem.buffer.documents')
local pane = require('tandem.ui.pane')

local api = vim.api

local M = {}

--- @class tandem.Spot
--- @field path string With links resolved, as the server names it.
--- @field row integer From 0.

--- @class tandem.HunkPlace: tandem.Spot
--- @field hunk tandem.ReviewHunk

--- The cursor, if it is in a file.
--- @return tandem.Spot?
function M.spot()
  if not documents.is_file(api.nvim_get_current_buf()) then
    return nil
  end
  return { path = vim.fn.resolve(api.nvim_buf_get_name(0)), row = vim.fn.line('.') - 1 }
end

--- @param a tandem.Spot
--- @param b tandem.Spot
--- @return boolean
local function is_before(a, b)
  return a.path < b.path or (a.path == b.path and a.row < b.row)
end

--- The next or previous place, round the ends.
--- @param list tandem.HunkPlace[] In order.
--- @param from tandem.Spot?
--- @param direction 1|-1
--- @return tandem.HunkPlace?
function M.step(list, from, direction)
  local first, last = 1, #list
  if direction < 0 then
    first, last = last, first
  end
  for index = first, last, direction do
    local place = list[index]
    if
      from
      and (direction > 0 and is_before(from, place) or direction < 0 and is_before(place, from))
    then
      return place
    end
  end
  return list[first]
end

--- The closest place in the same file, or else the first of all.
--- @param list tandem.HunkPlace[]
--- @param spot tandem.Spot?
--- @return tandem.HunkPlace?
function M.nearest(list, spot)
  local best, least = list[1], math.huge
  for _, place in ipairs(list) do
    if spot and place.path == spot.path and math.abs(place.row - spot.row) < least then
      best, least = place, math.abs(place.row - spot.row)
    end
  end
  return best
end

--- @param path string
--- @return integer buf
function M.buffer(path)
  local document = documents.at(path)
  local buf = document and document.buf or vim.fn.bufadd(vim.fn.fnamemodify(path, ':.'))
  vim.bo[buf].buflisted = true
  return buf
end

--- @param row integer
function M.put_cursor(row)
  vim.cmd(('normal! %dG^zv'):format(math.min(row + 1, vim.fn.line('$'))))
end

--- Shows a place in a window that has its file, or else in one of the person's own.
--- @param place tandem.Spot
function M.go(place)
  local buf = M.buffer(place.path)
  if api.nvim_get_current_buf() ~= buf then
    local win = pane.window(buf) or pane.file_window()
    if win then
      api.nvim_set_current_win(win)
    end
    vim.cmd((win and 'silent hide buffer ' or 'silent topleft sbuffer ') .. buf)
  end
  M.put_cursor(place.row)
end

return M
