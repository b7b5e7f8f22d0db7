--- Colours the lines of a reply as they come into view. Neovim's own highlighter would parse the
--- whole chat again, and colour the whole window, for each frame of a stream.
local M = {}

--- How much of a growing reply is parsed above the lines that are to be coloured.
local CONTEXT_BYTES = 400

--- How many lines are coloured from one parse, on each side of the one that is needed.
local BATCH_LINES = 50

--- @class tandem.Colour
--- @field first integer Byte columns.
--- @field last integer
--- @field group string
--- @field priority integer

--- A line that changes is a new table, and so has none.
--- @type table<tandem.Line, tandem.Colour[]>
local known = setmetatable({}, { __mode = 'k' })

--- @param line tandem.Line
--- @return string
local function text_of(line)
  return line[1] and line[1][1] or ''
end

--- The code fence that is open after the first `count` lines.
--- @param lines tandem.Line[]
--- @param count integer
--- @return string? fence
--- @return string? language
function M.open_fence(lines, count)
  local open, language
  for index = 1, count do
    local fence, rest = text_of(lines[index]):match('^%s*([`~][`~][`~]+)(.*)')
    if fence and not open and not rest:find('`') then
      open, language = fence, rest
    elseif fence and open and vim.startswith(fence, open) and not rest:find('%S') then
      open, language = nil, nil
    end
  end
  return open, language
end

--- The text to parse for the block's lines `first` to `last`.
--- @param block tandem.Block
--- @param first integer
--- @param last integer
--- @return string source
--- @return integer top The line that the source's first row stands for.
local function excerpt(block, first, last)
  local top, room = first - 1, block.markdown == 'growing' and CONTEXT_BYTES or math.huge
  while top > 0 and #text_of(block.lines[top]) < room do
    top, room = top - 1, room - #text_of(block.lines[top]) - 1
  end
  local fence, language = M.open_fence(block.lines, top)
  local rows = vim.tbl_map(text_of, vim.list_slice(block.lines, top + 1, last))
  return ('%s\n%s\n'):format(fence and fence .. language or '', table.concat(rows, '\n')), top
end

--- @param block tandem.Block
--- @param needed integer
local function colour_around(block, needed)
  local lines = block.lines
  local first, last = needed, math.min(needed + BATCH_LINES, #lines)
  while first > math.max(needed - BATCH_LINES, 1) and not known[lines[first - 1]] do
    first = first - 1
  end
  for index = first, last do
    known[lines[index]] = {}
  end
  local source, top = excerpt(block, first, math.min(last + BATCH_LINES, #lines))
  local has_parser, parser = pcall(vim.treesitter.get_string_parser, source, 'markdown')
  if not has_parser then
    return
  end
  parser:parse({ first - top, last - top + 1 })
  parser:for_each_tree(function(tree, part)
    local query = vim.treesitter.query.get(part:lang(), 'highlights')
    if not query then
      return
    end
    for id, node, data in query:iter_captures(tree:root(), source, first - top, last - top + 1) do
      local from, from_column, _, to, to_column =
        unpack(vim.treesitter.get_range(node, source, data[id]))
      local priority = tonumber(data.priority or data[id] and data[id].priority)
      for index = math.max(from + top, first), math.min(to + top, last) do
        table.insert(known[lines[index]], {
          first = index == from + top and from_column or 0,
          last = index == to + top and to_column or #text_of(lines[index]),
          group = ('@%s.%s'):format(query.captures[id], part:lang()),
          priority = priority or vim.hl.priorities.treesitter,
        })
      end
    end
  end)
end

--- @param block tandem.Block
--- @param index integer Of one of its lines.
--- @return tandem.Colour[]
function M.colours(block, index)
  if not known[block.lines[index]] then
    colour_around(block, index)
  end
  return known[block.lines[index]]
end

--- Has a reply that has ended coloured again, now that all of it can be taken into account.
--- @param block tandem.Block
function M.finish(block)
  block.markdown = 'whole'
  for _, line in ipairs(block.lines) do
    known[line] = nil
  end
end

return M
