--- A copy of what the server knows of one buffer, and the changes that bring it up to date.
local text = require('tandem.buffer.text')

local api = vim.api

local ENDINGS = { unix = '\n', dos = '\r\n', mac = '\r' }

--- @class tandem.Mirror
--- @field buf integer
--- @field lines string[] With a last, empty line if the text ends in a newline.
--- @field ending string
--- @field terminated boolean Whether the text ends in a newline that is not a buffer line.
--- @field private count integer The buffer's line count, by the reports of its changes.
--- @field private above integer Lines at the top that no change has touched.
--- @field private below integer The same at the bottom.
local Mirror = {}
Mirror.__index = Mirror

--- Whether the buffer would be saved as no bytes at all, rather than as one empty line.
--- @param buf integer
--- @return boolean
function Mirror.is_empty(buf)
  return api.nvim_buf_line_count(buf) == 1
    and api.nvim_buf_get_offset(buf, 1) <= 1
    and api.nvim_buf_call(buf, vim.fn.wordcount).bytes == 0
end

--- @param buf integer
--- @return boolean
function Mirror.is_terminated(buf)
  return vim.bo[buf].endofline and not Mirror.is_empty(buf)
end

--- @param buf integer
--- @return tandem.Mirror
function Mirror.new(buf)
  local self = setmetatable({ buf = buf }, Mirror)
  self:reset()
  return self
end

function Mirror:reset()
  self.lines = api.nvim_buf_get_lines(self.buf, 0, -1, true)
  self.ending = ENDINGS[vim.bo[self.buf].fileformat]
  self.terminated = Mirror.is_terminated(self.buf)
  self.count, self.above, self.below = #self.lines, #self.lines, #self.lines
  if self.terminated then
    table.insert(self.lines, '')
  end
end

--- @return string
function Mirror:text()
  return table.concat(self.lines, self.ending)
end

--- Notes that rows `first` to `last` have become rows `first` to `new_last`.
--- @param first integer
--- @param last integer
--- @param new_last integer
function Mirror:touch(first, last, new_last)
  self.count = self.count + new_last - last
  self.above = math.min(self.above, first)
  self.below = math.max(0, math.min(self.below, self.count - new_last))
end

--- Catches up with the buffer, and returns the changes in the order in which they apply.
--- @param thorough? boolean Compare every line, not only those reported as touched.
--- @return lsp.TextDocumentContentChangeEvent[]
function Mirror:update(thorough)
  if self.ending ~= ENDINGS[vim.bo[self.buf].fileformat] then
    self:reset()
    return { { text = self:text() } }
  end

  local count, terminated = api.nvim_buf_line_count(self.buf), Mirror.is_terminated(self.buf)
  local old_count = #self.lines - (self.terminated and 1 or 0)
  local shared = math.min(count, old_count)
  local above = math.min(self.above, shared)
  local below = math.min(self.below, shared - above)
  -- The reports do not add up when a buffer is emptied, since it keeps one line.
  if thorough or count ~= self.count or terminated ~= self.terminated then
    above, below = 0, 0
  end
  local old = vim.list_slice(self.lines, above + 1, old_count - below)
  local new = api.nvim_buf_get_lines(self.buf, above, count - below, true)
  if terminated ~= self.terminated then
    table.insert(terminated and new or old, '')
  end

  local touched = { row = above, old = old, new = new }
  local hunks, changes = text.differences(touched), {}
  for index = #hunks, 1, -1 do
    local change = text.change(self.lines, hunks[index])
    table.insert(changes, { range = change.range, text = table.concat(change.lines, self.ending) })
  end
  text.splice(self.lines, touched)
  self.terminated = terminated
  self.count, self.above, self.below = count, count, count
  return changes
end

return Mirror
