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

--- The fence that is open after a line, and its language.
--- @type table<tandem.Line, { fence: string?, language: string? }>
local fences = setmetatable({}, { __mode = 'k' })

--- Captures that stand for no colour.
local UNSEEN = { spell = true, nospell = true, conceal = true }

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
  local last_known = count
  while last_known > 0 and not fences[lines[last_known]] do
    last_known = last_known - 1
  end
  local open = fences[lines[last_known]] or {}
  for index = last_known + 1, count do
    local fence, rest = text_of(lines[index]):match('^%s*([`~][`~][`~]+)(.*)')
    if fence and not open.fence and not rest:find('`') then
      open = { fence = fence, language = rest }
    elseif fence and open.fence and vim.startswith(fence, open.fence) and not rest:find('%S') then
      open = {}
    end
    fences[lines[index]] = open
  end
  return open.fence, open.language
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
      local bottom = UNSEEN[query.captures[id]] and 0 or math.min(to + top, last)
      for index = math.max(from + top, first), bottom do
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

--- Spares most frames of a stream their parse: more words in plain prose change no colour.
--- @param line tandem.Line
--- @param shorter tandem.Line What it has grown from.
function M.inherit(line, shorter)
  local seam = #text_of(shorter) - 1
  local is_plain = seam > 0
    and text_of(line):find("^%a[%w ,.'-]*$", seam)
    and vim.iter(known[shorter] or {}):all(function(colour)
      return colour.last < seam
    end)
  known[line] = is_plain and known[shorter] or nil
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
