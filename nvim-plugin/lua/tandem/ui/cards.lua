--- The parts of the chat that say what the person can do now. Data in, lines out.
local format = require('tandem.ui.format')
local text = require('tandem.buffer.text')

local M = {}

--- With more at work than this, only the tree names them.
local MOST_STOPS = 3

--- A longer detail may push the question out of the window, and leave only a harmless end in view.
local SHORT_LINES, SHORT_BYTES = 5, 240

local first_line, marked, quoted = format.first_line, format.marked, format.quoted

--- @param command string
--- @param label string
--- @return tandem.Line
local function offered(command, label)
  local padding = (' '):rep(math.max(1, 11 - vim.fn.strchars(command)))
  return { { '  :Agent ' .. command, 'TandemInfo' }, { padding .. first_line(label) } }
end

--- @param words string
--- @return tandem.Line
local function hint(words)
  return { { '  ' .. first_line(words), 'TandemMuted' } }
end

--- @param number integer
--- @param noun string
--- @return string
local function count(number, noun)
  return ('%d %s%s'):format(number, noun, number == 1 and '' or 's')
end

--- @param approval tandem.Approval
--- @param group string
--- @return tandem.Line[]
local function question(approval, group)
  local lines = marked('? ', approval.title, group, '  ')
  for _, line in ipairs(approval.detail and text.lines(approval.detail) or {}) do
    table.insert(lines, quoted(line))
  end
  return lines
end

--- @param choices tandem.Choice[]
--- @return string? # The words that two or more "Always allow" choices all start with.
local function shared_words(choices)
  local shared, found = nil, 0
  for _, choice in ipairs(choices) do
    if vim.startswith(choice.label, 'Always allow ') then
      shared, found = shared or choice.label, found + 1
      while not vim.startswith(choice.label, shared) do
        shared = shared:match('^(.* ).')
      end
    end
  end
  return found > 1 and shared or nil
end

--- @param approval tandem.Approval
--- @return tandem.Line[]
local function answerable(approval)
  local lines, always = question(approval, 'TandemWarning'), {}
  local height = #lines - 1
  if not approval.plan and (height > SHORT_LINES or #(approval.detail or '') > SHORT_BYTES) then
    local reminder = ('%s (%s above)'):format(approval.title, count(height, 'line'))
    vim.list_extend(lines, marked('? ', reminder, 'TandemWarning', '  '))
  end
  -- A question's options are the model's words, and stay as they are.
  local is_verbatim = approval.kind == 'question'
  local shared = not is_verbatim and shared_words(approval.choices)
  for index, choice in ipairs(approval.choices) do
    local command, label = index == 1 and 'accept' or 'accept ' .. index, choice.label
    if shared and vim.startswith(label, shared) then
      table.insert(always, offered(command, label:sub(#shared + 1)))
    else
      table.insert(lines, offered(command, is_verbatim and label or (label:gsub('^Allow: ', ''))))
    end
  end
  if approval.freeText then
    table.insert(lines, offered('answer: …', 'In your own words'))
  end
  local deny = approval.plan and 'Send back' or 'Deny'
  table.insert(lines, offered('reject', deny))
  table.insert(lines, offered('reject: …', deny .. ', and say why'))
  if shared then
    table.insert(lines, hint(vim.trim(shared)))
    vim.list_extend(lines, always)
  end
  if approval.plan then
    table.insert(lines, offered('comment: …', 'On a line of the plan'))
    table.insert(lines, offered('/plan open', 'Edit it, saved or not'))
  end
  local more = approval.diff and 'or gra, or :Agent next, accept hunk, review'
  table.insert(lines, hint(more or 'or choose with gra'))
  return lines
end

--- Only the first has the commands, which answer no other, and it comes last to stay in view.
--- @param approvals tandem.Approval[]
--- @return tandem.Line[]
function M.approvals(approvals)
  if #approvals == 0 then
    return {}
  end
  local lines = { {} }
  for index = 2, #approvals do
    vim.list_extend(lines, marked('· ', 'Asks next: ' .. approvals[index].title, 'TandemMuted'))
  end
  return vim.list_extend(lines, answerable(approvals[1]))
end

--- @param approval tandem.Approval
--- @return tandem.Line[]
function M.trust(approval)
  return vim.list_extend(question(approval, 'TandemInfo'), {
    offered('trust yes', 'Trust this folder'),
    offered('trust no', 'Not now'),
  })
end

--- @param goal tandem.Goal
--- @return tandem.Line[]
function M.goal(goal)
  local title = (goal.paused and 'Goal paused: ' or 'Goal: ') .. first_line(goal.condition)
  local lines = marked('◎ ', title, goal.paused and 'TandemWarning' or 'TandemInfo')
  if goal.reason then
    table.insert(lines, hint(('After %s: %s'):format(count(goal.turns, 'turn'), goal.reason)))
  end
  table.insert(
    lines,
    hint((':Agent /goal %s, or clear'):format(goal.paused and 'resume' or 'pause'))
  )
  return lines
end

--- @param tasks { id: string, kind: string, title: string }[] Those that are running.
--- @return tandem.Line[]
function M.tasks(tasks)
  local counts, stops = {}, {}
  for _, kind in ipairs({ 'agent', 'command', 'schedule' }) do
    local these = vim.tbl_filter(function(task)
      return task.kind == kind
    end, tasks)
    counts[#counts + 1] = these[1] and count(#these, kind)
  end
  for _, task in ipairs(#tasks <= MOST_STOPS and tasks or {}) do
    table.insert(stops, offered('/stop ' .. task.id, task.title))
  end
  local lines = marked('… ', 'Running: ' .. table.concat(counts, ', '), 'TandemInfo')
  table.insert(lines, offered('agents', 'Show the tree'))
  return vim.list_extend(lines, stops)
end

--- @param counts { hunks: integer, files: integer }
--- @return tandem.Line[]
function M.unreviewed(counts)
  local title = ('%s to review in %s'):format(
    count(counts.hunks, 'change'),
    count(counts.files, 'file')
  )
  return vim.list_extend(marked('± ', title, 'TandemWarning'), {
    offered('next', 'Go to a hunk'),
    offered('keep', 'Hunk, file, all'),
    offered('revert', 'Hunk, file, all'),
    offered('review', 'Side by side'),
  })
end

return M
