--- Turns events into blocks of the transcript.
local cards = require('tandem.ui.cards')
local format = require('tandem.ui.format')
local reply = require('tandem.ui.reply')
local transcript = require('tandem.ui.transcript')

local M = {}

--- More than the chat shows of a command's output.
local OUTPUT_BYTES = 4000

--- @class tandem.RunningTool
--- @field call tandem.ToolStarted
--- @field block tandem.Block
--- @field spaced boolean Whether an empty line comes before it.
--- @field output string
--- @field is_open? boolean

--- The blocks that can still change.
--- @class tandem.LiveBlocks
--- @field tools table<string, tandem.RunningTool>
--- @field held { text: string, block: tandem.Block }[]
--- @field todos? tandem.Block
--- @field kept table<string, { block: tandem.Block, data: table }?>
--- @field last_tool? tandem.Block
local live = { tools = {}, held = {}, kept = {} }

--- @param lines tandem.Line[]
--- @return tandem.Block
local function paragraph(lines)
  if #lines > 0 and transcript.last() then
    table.insert(lines, 1, {})
  end
  return transcript.append(lines)
end

--- @param block tandem.Block?
local function erase(block)
  if block then
    transcript.replace(block, {})
  end
end

--- @param prompt string
local function release(prompt)
  for index, held in ipairs(live.held) do
    if held.text == prompt then
      return erase(table.remove(live.held, index).block)
    end
  end
end

--- @param tool tandem.RunningTool
--- @param result? tandem.ToolEnded
local function draw(tool, result)
  local lines = format.tool(tool.call, tool.output, result, tool.is_open)
  transcript.replace(tool.block, vim.list_extend(tool.spaced and { {} } or {}, lines))
end

--- @type table<string, fun(event: table)>
local on = {}

function on.conversation()
  reply.finish(true)
  transcript.clear()
  live = { tools = {}, held = {}, kept = {} }
end

function on.user(event)
  reply.finish(true)
  release(event.text)
  paragraph(format.user(event.text, event.attached or {}))
end

function on.held(event)
  local note = event.queued and 'queued for the next turn' or 'waiting for the next step'
  local block = paragraph(format.waiting_prompt(event.text, note))
  table.insert(live.held, { text = event.text, block = block })
end

function on.taken(event)
  release(event.text)
end

function on.unsent(event)
  release(event.text)
  paragraph(format.waiting_prompt(event.text, 'not sent: it is back in the prompt'))
end

function on.text(event)
  reply.add(event.delta, nil)
end

function on.thinking(event)
  reply.add(event.delta, 'TandemMuted')
end

function on.replyEnded(event)
  reply.finish(event.kept)
end

function on.toolStarted(call)
  reply.interrupt()
  local spaced = transcript.last() ~= live.last_tool
  local tool = { call = call, block = transcript.append({}), spaced = spaced, output = '' }
  live.tools[call.id], live.last_tool = tool, tool.block
  draw(tool)
end

function on.toolOutput(event)
  local tool = live.tools[event.id]
  if tool then
    tool.output = tool.output .. event.delta
    if #tool.output > OUTPUT_BYTES then
      tool.output = tool.output:sub(-OUTPUT_BYTES):gsub('^[\128-\191]*', '…', 1)
    end
    draw(tool)
  end
end

function on.toolEnded(result)
  local tool = live.tools[result.id]
  if tool then
    draw(tool, result)
    live.tools[result.id] = nil
    function tool.block.fold(open)
      tool.is_open = open or (open == nil and not tool.is_open)
      draw(tool, result)
    end
  end
end

function on.todos(event)
  erase(live.todos)
  live.todos = paragraph(format.todos(event.todos))
end

function on.notice(event)
  paragraph(format.notice(event.level, event.text, transcript.width()))
end

function on.turnEnded(event)
  reply.finish(true)
  -- Calls that are open after a whole turn belong to agents that have moved to the background.
  if event.reason ~= 'done' then
    -- The history of a turn that was cut off has no end for its last calls.
    for id in pairs(live.tools) do
      on.toolEnded({ id = id, ok = false, summary = 'Interrupted' })
    end
    paragraph(format.ending(event.reason, event.message))
  end
end

--- @param event { type: string }
function M.show(event)
  if on[event.type] then
    on[event.type](event)
  end
end

--- Shows one card for something that lasts. It moves to the end of the chat when that changes.
--- @param card 'trust'|'goal'|'tasks'|'unreviewed'
--- @param data table? Absent to remove the card.
--- @param stays_last? boolean
function M.keep(card, data, stays_last)
  local old = live.kept[card]
  if
    old
    and vim.deep_equal(old.data, data)
    and (not stays_last or old.block == transcript.last())
  then
    return
  end
  erase(old and old.block)
  live.kept[card] = data and { block = paragraph(cards[card](data)), data = data }
end

--- @return string[] # The prompts that have yet to reach the model.
function M.held()
  return vim.tbl_map(function(held)
    return held.text
  end, live.held)
end

return M
