--- What each thing in the chat looks like. Data in, lines out.
local text = require('tandem.buffer.text')

local M = {}

--- How much of a command's output, and of a diff, the chat shows.
local OUTPUT_LINES, DIFF_LINES = 8, 20

--- Matches the start of a line that its wrapped part should line up after.
M.HANGING = [=[\v^(  :Agent .{11}|\s*(- \[.\]|[-*>?!·│…✓✗]|\d+\.) )]=]

local TODO_MARKS = {
  pending = { '[ ] ' },
  in_progress = { '[>] ', 'TandemWarning' },
  completed = { '[x] ', 'TandemMuted' },
}

local LEVELS = { info = 'TandemInfo', warning = 'TandemWarning', error = 'TandemError' }

local DIFF_SIGNS = { ['+'] = 'TandemAdded', ['-'] = 'TandemRemoved' }

local ENDINGS = {
  cancelled = 'Cancelled.',
  modelError = 'The model request failed.',
  refusal = 'The model refused.',
  turnCap = 'Stopped at the turn cap.',
  budget = 'Stopped at the budget.',
}

--- @param body string
--- @return string[]
local function split(body)
  return text.split((body:gsub('\r\n', '\n'):gsub('\n$', '')))
end

--- @param body string
--- @return string
local function first_line(body)
  return (body:gsub('\n.*', ' …'))
end

--- @param mark string Starts the first line.
--- @param body string
--- @param group string?
--- @param indent? string Starts the other lines. The mark, if absent.
--- @return tandem.Line[]
local function marked(mark, body, group, indent)
  local lines = {}
  for index, line in ipairs(split(body)) do
    lines[index] = { { (index > 1 and indent or mark) .. line, group } }
  end
  return lines
end

--- The gutter also keeps a line of output from opening a Markdown fence.
--- @param line string
--- @param group string?
--- @return tandem.Line
local function quoted(line, group)
  return { { '  │ ', 'TandemMuted' }, { line, group } }
end

--- @param diff string
--- @return string[] # Without the two lines that name the file, as the title does.
function M.diff_lines(diff)
  return split((diff:gsub('^%-%-%- [^\n]*\n%+%+%+ [^\n]*\n', '')))
end

--- @param prompt string
--- @param attached string[]
--- @return tandem.Line[]
function M.user(prompt, attached)
  local lines = marked('> ', prompt, 'TandemUser')
  for _, label in ipairs(attached) do
    vim.list_extend(lines, marked('> + ', label, 'TandemMuted'))
  end
  return lines
end

--- @param prompt string
--- @param note string Why it has not reached the model.
--- @return tandem.Line[]
function M.waiting_prompt(prompt, note)
  return marked('> ', ('%s\n(%s)'):format(prompt, note), 'TandemMuted')
end

--- @param call tandem.ToolStarted
--- @param output string The end of its live output.
--- @param result? tandem.ToolEnded
--- @return tandem.Line[]
function M.tool(call, output, result)
  local mark = { '… ', 'TandemWarning' }
  if result then
    mark = result.ok and { '✓ ', 'TandemOk' } or { '✗ ', 'TandemError' }
  end
  local head = { mark, { call.name, 'TandemInfo' } }
  if call.title ~= '' then
    table.insert(head, { ' ' .. first_line(call.title) })
  end
  if result and result.summary ~= '' then
    local group = result.ok and 'TandemMuted' or 'TandemError'
    table.insert(head, { ' · ' .. first_line(result.summary), group })
  end

  local lines = { head }
  local shown = output == '' and {} or split(output)
  if #shown > OUTPUT_LINES then
    table.insert(lines, quoted('…', 'TandemMuted'))
  end
  for index = math.max(1, #shown - OUTPUT_LINES + 1), #shown do
    table.insert(lines, quoted(shown[index], 'TandemMuted'))
  end

  local diff = result and result.diff and M.diff_lines(result.diff) or {}
  for _, line in ipairs(vim.list_slice(diff, 1, DIFF_LINES)) do
    table.insert(lines, quoted(line, DIFF_SIGNS[line:sub(1, 1)] or 'TandemMuted'))
  end
  if #diff > DIFF_LINES then
    table.insert(lines, quoted(('… %d more lines'):format(#diff - DIFF_LINES), 'TandemMuted'))
  end
  return lines
end

--- @param approval tandem.Approval
--- @return tandem.Line[]
function M.approval(approval)
  local lines = marked('? ', approval.title, 'TandemWarning', '  ')
  for _, line in ipairs(approval.detail and split(approval.detail) or {}) do
    table.insert(lines, quoted(line))
  end
  --- @param command string
  --- @param label string
  local function offer(command, label)
    local padding = (' '):rep(math.max(1, 11 - vim.fn.strchars(command)))
    table.insert(lines, { { '  :Agent ' .. command, 'TandemInfo' }, { padding .. label } })
  end
  for index, choice in ipairs(approval.choices) do
    offer(index == 1 and 'accept' or 'accept ' .. index, first_line(choice.label))
  end
  if approval.freeText then
    offer('answer: …', 'In your own words')
  end
  offer('reject', 'Deny')
  offer('reject: …', 'Deny, and say why')
  table.insert(lines, { { '  or choose with gra', 'TandemMuted' } })
  return lines
end

--- @param todos tandem.Todo[]
--- @return tandem.Line[]
function M.todos(todos)
  return vim.tbl_map(function(todo)
    local mark = TODO_MARKS[todo.status] or TODO_MARKS.pending
    return { { '- ' .. mark[1] .. first_line(todo.content), mark[2] } }
  end, todos)
end

--- @param level string
--- @param body string
--- @return tandem.Line[]
function M.notice(level, body)
  return marked(level == 'info' and '· ' or '! ', body, LEVELS[level], '  ')
end

--- @param reason string
--- @param detail string?
--- @return tandem.Line[]
function M.ending(reason, detail)
  local level = reason == 'cancelled' and 'warning' or 'error'
  return M.notice(level, detail or ENDINGS[reason] or ('Stopped: %s.'):format(reason))
end

return M
