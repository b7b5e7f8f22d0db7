--- The model's reply as it streams in.
local transcript = require('tandem.ui.transcript')

local M = {}

--- Deltas are gathered this long, so that a fast model costs one redraw a frame.
local FRAME_MS = 16

--- The stretch of text or of thinking that is being written.
--- @type { block: tandem.Block, group: string?, deltas: string[], breaks: string }?
local stretch

--- @type tandem.Block[] The blocks of this reply, in case it is taken back.
local written = {}

function M.flush()
  if not stretch or #stretch.deltas == 0 then
    return
  end
  -- Line breaks at the end wait for more text, so that a stretch never ends in empty lines.
  local more = stretch.breaks .. table.concat(stretch.deltas)
  local last = #more
  while more:find('^[\r\n]', last) and last > 0 do
    last = last - 1
  end
  stretch.deltas, stretch.breaks = {}, more:sub(last + 1)
  transcript.extend(stretch.block, (more:sub(1, last):gsub('\r\n', '\n')))
end

--- Ends the stretch. A code fence left open would swallow the rest of the chat.
function M.interrupt()
  M.flush()
  if not stretch then
    return
  end
  local open --- @type string?
  for _, line in ipairs(stretch.block.lines) do
    local fence, rest = (line[1] and line[1][1] or ''):match('^%s*([`~][`~][`~]+)(.*)')
    if fence and not open and not rest:find('`') then
      open = fence
    elseif fence and open and vim.startswith(fence, open) and not rest:find('%S') then
      open = nil
    end
  end
  if open then
    transcript.extend(stretch.block, '\n' .. open)
  end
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
