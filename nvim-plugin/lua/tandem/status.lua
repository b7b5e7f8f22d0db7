--- What the agent is doing, for the chat's bar and the person's statusline.
local M = {}

--- @class tandem.State
--- @field state 'off'|'idle'|'working'|'waiting'
--- @field unreviewed integer Hunks.
--- @field tasks integer Agents, commands and schedules that are running.
--- @field untrusted boolean Whether the question of trust is open.
--- @field activity? string What the agent is busy with, such as loading a model.
--- @field mode? string
--- @field model? string
--- @field effort? string
--- @field goal? tandem.Goal
--- @field context? integer Percent of the window in use.
--- @field cost? number In US dollars.

--- @type tandem.State
M.now = { state = 'off', unreviewed = 0, tasks = 0, untrusted = false }

local ACTIVITIES = { working = 'working', waiting = 'waiting for you' }

local LONGEST_GOAL = 24

--- @param reported tandem.Status?
--- @param new tandem.State What the plugin has counted itself.
--- @return boolean has_changed
function M.set(reported, new)
  local old = M.now
  if reported then
    new.mode, new.model, new.effort = reported.mode, reported.model, reported.effort
    new.goal, new.cost = reported.goal, reported.costUsd
    new.context = math.ceil(100 * reported.contextTokens / math.max(reported.contextWindow, 1))
  end
  M.now = new
  return not vim.deep_equal(old, new)
end

--- @return string?
function M.activity()
  return M.now.activity or ACTIVITIES[M.now.state]
end

--- What outlasts a turn.
--- @param is_brief? boolean
--- @return string[]
function M.standing(is_brief)
  local list, goal = {}, M.now.goal
  if goal then
    local words = goal.condition:gsub('[%s%c]+', ' ')
    local start = vim.fn.strcharpart(words, 0, LONGEST_GOAL)
    local condition = (': %s%s'):format(start, start == words and '' or '…')
    table.insert(list, (goal.paused and 'goal paused' or 'goal') .. (is_brief and '' or condition))
  end
  if M.now.untrusted then
    table.insert(list, 'trust?')
  end
  if M.now.tasks > 0 then
    table.insert(list, ('%d in background'):format(M.now.tasks))
  end
  return list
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
  local parts = vim.list_extend(M.standing(), M.usage())
  if M.now.unreviewed > 0 then
    table.insert(parts, 1, ('%d to review'):format(M.now.unreviewed))
  end
  if #parts == 0 and not M.activity() then
    return ''
  end
  local doing = M.now.activity and ': ' .. M.now.activity or ' ' .. (M.activity() or M.now.state)
  return table.concat({ 'Agent' .. doing, unpack(parts) }, ' · ')
end

return M
