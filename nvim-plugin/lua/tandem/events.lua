--- Routes each `tandem/event` to the parts that show it.
local agents = require('tandem.agents')
local approvals = require('tandem.approvals')
local changes = require('tandem.review.changes')
local chat = require('tandem.ui.chat')
local composer = require('tandem.ui.composer')
local conversation = require('tandem.ui.conversation')
local file = require('tandem.ui.file')
local message = require('tandem.ui.message')
local review = require('tandem.review')
local status = require('tandem.status')
local transcript = require('tandem.ui.transcript')
local trust = require('tandem.trust')

local M = {}

--- The `User` autocommand of each event that has one.
local AUTOCOMMANDS = {
  turnStarted = 'TandemTurnStarted',
  turnEnded = 'TandemTurnEnded',
  toolStarted = 'TandemToolStarted',
  toolEnded = 'TandemToolEnded',
  approval = 'TandemApproval',
  approvalEnded = 'TandemApprovalEnded',
  changes = 'TandemChanges',
}

--- @type 'off'|'idle'|'working'
local state = 'off'

--- @type tandem.Status?, tandem.Status? What this server reported first, and last.
local first, reported

--- @type string?
local activity

--- How many of the coming events are history.
local replayed = 0

--- @type table? A notice to show again when the resumed conversation has replaced the chat.
local after_replay

--- @param pattern string
--- @param data table
local function announce(pattern, data)
  -- Later, so that a listener that fails or waits cannot disturb the order of events.
  vim.schedule(function()
    vim.api.nvim_exec_autocmds('User', { pattern = pattern, data = data, modeline = false })
  end)
end

--- What an event does beyond its lines in the chat.
--- @type table<string, fun(event: table)>
local EFFECTS = {
  status = function(event)
    first, reported = first or event, event
    state = state == 'off' and 'idle' or state
  end,
  conversation = function(event)
    replayed = event.replayed or 0
    agents.set({})
  end,
  turnStarted = function()
    state = 'working'
  end,
  turnEnded = function(event)
    state = 'idle'
    if event.message and not chat.is_visible() then
      message.warn(event.message)
    end
  end,
  approval = approvals.add,
  approvalEnded = function(event)
    approvals.remove(event.id)
    trust.withdraw(event.id)
  end,
  trust = trust.ask,
  open = file.open,
  tasks = function(event)
    agents.set(event.tasks)
  end,
  changes = review.on_changes,
  notice = function(event)
    if not chat.is_visible() then
      message[event.level == 'info' and 'info' or 'warn'](event.text)
    end
  end,
  draft = function(event)
    composer.draft(event.text)
  end,
  unsent = function(event)
    composer.give_back(event.text)
  end,
}

--- Leaves out each one's state, since the card moves whenever it changes.
--- @param running tandem.Task[]
--- @return table[]?
local function background(running)
  local list = vim.tbl_map(function(task)
    return { id = task.id, kind = task.kind, title = task.title }
  end, running)
  return list[1] and list
end

local function update_status()
  local hunks, files = changes.count()
  conversation.keep('trust', trust.pending)
  conversation.keep('goal', reported and reported.goal)
  local tasks = agents.running()
  conversation.keep('tasks', background(tasks))
  local reminds = state == 'idle' and hunks > 0
  conversation.keep('unreviewed', reminds and { hunks = hunks, files = files } or nil, true)
  local has_changed = status.set(reported, {
    state = approvals.all()[1] and 'waiting' or state,
    activity = activity,
    unreviewed = hunks,
    tasks = #tasks,
    untrusted = trust.pending ~= nil,
  })
  if has_changed then
    chat.refresh()
    vim.cmd('redrawstatus!')
    announce('TandemStatus', status.now)
  end
end

--- @param event { type: string, id: any, kind: string?, text: string? }
function M.dispatch(event)
  if event.type == 'approval' and event.kind == 'trust' then
    event.type = 'trust'
  end
  activity = event.type == 'activity' and event.text or nil
  conversation.show(event)
  local is_history = replayed > 0
  if is_history then
    replayed = replayed - 1
  else
    if AUTOCOMMANDS[event.type] and not (event.type == 'approval' and approvals.find(event.id)) then
      announce(AUTOCOMMANDS[event.type], event)
    end
    if EFFECTS[event.type] then
      EFFECTS[event.type](event)
    end
  end
  transcript.hold(replayed > 0)
  if replayed == 0 and (is_history or event.type == 'conversation') and after_replay then
    conversation.show(after_replay)
    after_replay = nil
  end
  if replayed == 0 and (is_history or EFFECTS[event.type] or activity ~= status.now.activity) then
    update_status()
  end
end

--- Ends what a server that is gone has left open.
--- @param why string? What to tell the person, if anything.
--- @return string[] # The slash commands that bring a new server to where this one was.
function M.server_stopped(why)
  replayed = 0
  transcript.hold(false)
  -- The last first, or each would be presented as the one before it ends.
  for approval in vim.iter(approvals.all()):rev() do
    M.dispatch({ type = 'approvalEnded', id = approval.id })
  end
  for _, text in ipairs(conversation.held()) do
    M.dispatch({ type = 'unsent', text = text })
  end
  if state == 'working' then
    M.dispatch({ type = 'turnEnded', reason = 'failed', message = why })
  elseif why then
    M.dispatch({ type = 'notice', level = 'error', text = why })
  end

  local commands = {}
  if first and reported then
    commands[1] = reported.conversation and '/resume ' .. reported.conversation or nil
    for _, name in ipairs({ 'mode', 'model', 'effort' }) do
      if reported[name] and reported[name] ~= first[name] then
        table.insert(commands, ('/%s %s'):format(name, reported[name]))
      end
    end
    after_replay = why
        and reported.conversation
        and { type = 'notice', level = 'warning', text = why }
      or nil
  end
  state, first, reported = 'off', nil, nil
  activity, trust.pending = nil, nil
  agents.set({})
  changes.forget()
  update_status()
  return commands
end

return M
