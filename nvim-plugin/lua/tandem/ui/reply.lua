--- The model's reply as it streams in.
local markdown = require('tandem.ui.markdown')
local transcript = require('tandem.ui.transcript')

local M = {}

--- Deltas are gathered this long, so that a fast model costs one redraw a frame.
local FRAME_MS = 33

--- Neovim lays a line out anew whenever it grows, so prose goes on in a new line after this.
local LONGEST_LINE_BYTES = 2000

--- The stretch of text or of thinking that is being written.
--- @type { block: tandem.Block, group: string?, deltas: string[], breaks: string }?
local stretch

--- @type tandem.Block[] The blocks of this reply, in case it is taken back.
local written = {}

--- Whether the last line is long, and plain prose where it ends.
--- @param lines tandem.Line[]
--- @return boolean
local function may_break(lines)
  local line = lines[#lines][1][1]
  return #line > LONGEST_LINE_BYTES
    and not line:find('^[%s>|]')
    and select(2, line:gsub('`', '')) % 2 == 0
    and not markdown.open_fence(lines, #lines)
end

function M.flush()
  if not stretch or #stretch.deltas == 0 then
    return
  end
  local lines, more = stretch.block.lines, stretch.breaks .. table.concat(stretch.deltas)
  if may_break(lines) then
    -- Only before a word, since a sign at the start of a line is markup.
    more = more:gsub('^([^%s`]*) ([%a\128-\255])', '%1\n%2')
  end
  -- Line breaks at the end wait for more text, so that a stretch never ends in empty lines.
  local last = #more
  while more:find('^[\r\n]', last) and last > 0 do
    last = last - 1
  end
  stretch.deltas, stretch.breaks = {}, more:sub(last + 1)
  transcript.extend(stretch.block, (more:sub(1, last):gsub('\r\n', '\n')))
end

--- Ends the stretch. To other plugins, a code fence left open would swallow the rest of the chat.
function M.interrupt()
  M.flush()
  if not stretch then
    return
  end
  local open = markdown.open_fence(stretch.block.lines, #stretch.block.lines)
  if open then
    transcript.extend(stretch.block, '\n' .. open)
  end
  transcript.finish(stretch.block)
  stretch = nil
end

--- @param delta string
--- @param group string? The highlight that sets thinking apart from text.
function M.add(delta, group)
  if stretch and stretch.group ~= group then
    M.interrupt()
  end
  if not stretch then
    delta = delta:gsub('^[\r\n]+', '')
    if delta == '' then
      return
    end
    local block = transcript.append({ {}, { { '', group } } })
    block.markdown = 'growing'
    stretch = { block = block, group = group, deltas = {}, breaks = '' }
    table.insert(written, block)
  end
  table.insert(stretch.deltas, delta)
  if #stretch.deltas == 1 then
    vim.defer_fn(M.flush, FRAME_MS)
  end
end

--- @param kept boolean
function M.finish(kept)
  M.interrupt()
  if not kept then
    for _, block in ipairs(written) do
      transcript.replace(block, {})
    end
  end
  written = {}
end

return M
