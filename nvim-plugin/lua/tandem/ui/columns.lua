--- Fits text with columns, such as `/help` and `/context`, into a narrow window.
local M = {}

--- A line up to its last gap of two spaces, and the rest.
local COLUMNS = '^(.*%S)  +(%S.*)$'
local FULL, EMPTY, FEWEST_CELLS = '█', '░', 8

--- @param head string
--- @return integer? full Absent if it is no bar.
--- @return integer cells
local function read_bar(head)
  local rest, full = head:gsub(FULL, '')
  local other, empty = rest:gsub(EMPTY, '')
  return other == '' and full or nil, full + empty
end

--- Wrapping would break the columns. Bars shrink instead, all alike, and in any other row that is
--- too long the last column moves under the first.
--- @param lines string[]
--- @param room integer
--- @return string[]
function M.fit(lines, room)
  local excess = 0
  for _, line in ipairs(lines) do
    if line:find(COLUMNS) then
      excess = math.max(excess, vim.api.nvim_strwidth(line) - room)
    end
  end
  local fitted = {}
  for _, line in ipairs(lines) do
    local head, rest = line:match(COLUMNS)
    local full, cells = read_bar(head or line)
    if excess == 0 or not head then
      table.insert(fitted, line)
    elseif full then
      local fewer = math.max(cells - excess, math.min(cells, FEWEST_CELLS))
      local filled = math.ceil(full * fewer / cells)
      table.insert(fitted, FULL:rep(filled) .. EMPTY:rep(fewer - filled) .. '  ' .. rest)
    else
      vim.list_extend(fitted, { head, '    ' .. rest })
    end
  end
  return fitted
end

return M
