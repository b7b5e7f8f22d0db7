--- Text as a list of lines, joined by line breaks. A final newline is a last, empty line.
local M = {}

--- @class tandem.Hunk
--- @field row integer Where it starts in the old lines, from 0.
--- @field old string[]
--- @field new string[]

--- @class tandem.Change
--- @field range lsp.Range
--- @field lines string[] What replaces the range.

--- @param row integer
--- @param column integer
--- @return lsp.Position
local function position(row, column)
  return { line = row, character = column }
end

--- @param row integer The row that `text` starts on.
--- @param text string
--- @return lsp.Position
local function position_after(row, text)
  local _, breaks = text:gsub('\n', '')
  return position(row + breaks, #text - (text:match('^.*\n()') or 1) + 1)
end

--- @param byte integer?
--- @return boolean
local function continues_character(byte)
  return byte ~= nil and byte >= 0x80 and byte < 0xC0
end

--- @param text string
--- @return string[]
function M.split(text)
  return vim.split(text, '\n', { plain = true })
end

--- The lines that a buffer would hold for the text of a file.
--- @param text string
--- @return string[]
function M.lines(text)
  return M.split((text:gsub('\r\n', '\n'):gsub('\n$', '')))
end

--- Vim's functions and virtual text take a NUL for the end, or fail. They spell it as LF.
--- @param line string
--- @return string
function M.for_vim(line)
  return (line:gsub('%z', '\n'))
end

--- Where a line is once the hunks are applied.
--- @param line integer From 1.
--- @param hunks tandem.Hunk[]
--- @return integer
function M.follow(line, hunks)
  local moved = line
  for _, hunk in ipairs(hunks) do
    if hunk.row + #hunk.old < line then
      moved = moved + #hunk.new - #hunk.old
    end
  end
  return moved
end

--- The hunk without the lines that stay the same at its two ends.
--- @param hunk tandem.Hunk
--- @return tandem.Hunk
function M.trim(hunk)
  local old, new = hunk.old, hunk.new
  local shared = math.min(#old, #new)
  local head, tail = 0, 0
  while head < shared and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while head + tail < shared and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  return {
    row = hunk.row + head,
    old = vim.list_slice(old, head + 1, #old - tail),
    new = vim.list_slice(new, head + 1, #new - tail),
  }
end

--- Splits a hunk into the runs of lines that differ, from the top down.
--- @param hunk tandem.Hunk
--- @return tandem.Hunk[]
function M.differences(hunk)
  hunk = M.trim(hunk)
  local old, new = hunk.old, hunk.new
  if #old <= 1 or #new <= 1 then
    return #old + #new > 0 and { hunk } or {}
  end
  --- @diagnostic disable-next-line: deprecated
  local diff = vim.text.diff or vim.diff -- Neovim 0.11 has only the second.
  local runs = diff(table.concat(old, '\n') .. '\n', table.concat(new, '\n') .. '\n', {
    result_type = 'indices',
  }) --[[@as integer[][] ]]
  return vim.tbl_map(function(run)
    local old_start, old_count, new_start, new_count = unpack(run)
    return {
      -- An insertion is numbered by the line before it.
      row = hunk.row + old_start - (old_count > 0 and 1 or 0),
      old = vim.list_slice(old, old_start, old_start + old_count - 1),
      new = vim.list_slice(new, new_start, new_start + new_count - 1),
    }
  end, runs)
end

--- The smallest change that makes the hunk's old lines its new ones. Neither may be empty.
--- @param hunk tandem.Hunk
--- @param kept? integer Bytes at the end that are known to be untouched.
--- @return tandem.Change
function M.narrow(hunk, kept)
  local old, new = table.concat(hunk.old, '\n'), table.concat(hunk.new, '\n')
  local shared = math.min(#old, #new)
  local head, tail = 0, 0
  while head < shared - (kept or 0) and old:byte(head + 1) == new:byte(head + 1) do
    head = head + 1
  end
  while head > 0 and continues_character(old:byte(head + 1)) do
    head = head - 1
  end
  while head + tail < shared and old:byte(#old - tail) == new:byte(#new - tail) do
    tail = tail + 1
  end
  while tail > 0 and continues_character(old:byte(#old - tail + 1)) do
    tail = tail - 1
  end
  return {
    range = {
      start = position_after(hunk.row, old:sub(1, head)),
      ['end'] = position_after(hunk.row, old:sub(1, #old - tail)),
    },
    lines = M.split(new:sub(head + 1, #new - tail)),
  }
end

--- The change that a hunk makes to `lines`.
--- @param lines string[]
--- @param hunk tandem.Hunk
--- @return tandem.Change
function M.change(lines, hunk)
  local row, after = hunk.row, hunk.row + #hunk.old
  if #hunk.old > 0 and #hunk.new > 0 then
    return M.narrow(hunk)
  elseif after < #lines then
    return {
      range = { start = position(row, 0), ['end'] = position(after, 0) },
      lines = vim.list_extend(vim.list_slice(hunk.new), { '' }),
    }
  end
  -- The last line has no break of its own, so the one before it comes or goes.
  return {
    range = { start = position(row - 1, #lines[row]), ['end'] = position(after - 1, #lines[after]) },
    lines = vim.list_extend({ '' }, hunk.new),
  }
end

--- Applies a hunk to `lines`, in place.
--- @param lines string[]
--- @param hunk tandem.Hunk
function M.splice(lines, hunk)
  local count, growth = #lines, #hunk.new - #hunk.old
  local first_kept = hunk.row + #hunk.old + 1
  if growth > 0 then
    for index = count, first_kept, -1 do
      lines[index + growth] = lines[index]
    end
  elseif growth < 0 then
    for index = first_kept, count - growth do
      lines[index + growth] = lines[index]
    end
  end
  for index, line in ipairs(hunk.new) do
    lines[hunk.row + index] = line
  end
end

return M
