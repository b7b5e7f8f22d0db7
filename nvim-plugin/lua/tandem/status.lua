--- What the agent is doing, for the chat's bar and the person's statusline.
local M = {}

--- @class tandem.State
--- @field state 'off'|'idle'|'working'|'waiting'
--- @field unreviewed integer Hunks.
--- @field mode? string
--- @field model? string
--- @field context? integer Percent of the window in use.
--- @field cost? number In US dollars.

--- @type tandem.State
M.now = { state = 'off', unreviewed = 0 }

local ACTIVITIES = { working = 'working', waiting = 'waiting for you' }

--- @param reported tandem.Status?
--- @param state 'off'|'idle'|'working'|'waiting'
--- @param unreviewed integer
--- @return boolean has_changed
function M.set(reported, state, unreviewed)
  local old, new = M.now, { state = state, unreviewed = unreviewed }
  if reported then
    new.mode, new.model, new.cost = reported.mode, reported.model, reported.costUsd
    new.context = math.ceil(100 * reported.contextTokens / math.max(reported.contextWindow, 1))
  end
  M.now = new
  return not vim.deep_equal(old, new)
end

--- @return string?
function M.activity()
  return ACTIVITIES[M.now.state]
end

--- @return string[]
function M.usage()
  local list = {}
  if (M.now.context or 0) > 0 then
    table.insert(list, ('%d%% context'):format(M.now.context))
  end
  if (M.now.cost or 0) >= 0.005 then
    table.insert(list, ('$%.2f'):format(M.now.cost))
  end
  return list
end

--- @return string # Empty until there is something to say.
function M.line()
  local parts = M.usage()
  if M.now.unreviewed > 0 then
    table.insert(parts, 1, ('%d to review'):format(M.now.unreviewed))
  end
  if #parts == 0 and not M.activity() then
    return ''
  end
  return table.concat({ 'Agent ' .. (M.activity() or M.now.state), unpack(parts) }, ' · ')
end

return M
