--- What each thing in the chat looks like. Data in, lines out.
local columns = require('tandem.ui.columns')
local text = require('tandem.buffer.text')

local M = {}

--- How much of a command's output the chat shows while it runs, and once it is folded.
local LIVE_LINES, FOLDED_LINES = 8, 2

--- Matches the start of a line that its wrapped part should line up after.
M.HANGING = [=[\v^(  :Agent .{11}|.{2}[█░]+  |\s*(- \[.\]|[-*>?!·│…✓✗◎]|\d+\.) )]=]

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

local split = text.lines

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

M.first_line, M.marked, M.quoted = first_line, marked, quoted

--- @param diff string
--- @return string[] # Without the two lines that name the file, if there is only one.
function M.diff_lines(diff)
  local _, files = ('\n' .. diff):gsub('\n%-%-%- [^\n]*\n%+%+%+ ', '')
  return split(files > 1 and diff or (diff:gsub('^%-%-%- [^\n]*\n%+%+%+ [^\n]*\n', '')))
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
--- @param is_open? boolean
--- @return tandem.Line[]
function M.tool(call, output, result, is_open)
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

  if result then
    table.insert(head, { is_open and ' ▾' or ' ▸', 'TandemMuted' })
  end

  local lines, shown = { head }, output == '' and {} or split(output)
  if result and is_open then
    for _, line in ipairs(call.title:find('\n') and split(call.title) or {}) do
      table.insert(lines, quoted(line))
    end
    for _, line in ipairs(result.diff and M.diff_lines(result.diff) or {}) do
      table.insert(lines, quoted(line, DIFF_SIGNS[line:sub(1, 1)] or 'TandemMuted'))
    end
    shown = result.output and split(result.output) or shown
  else
    local most = result and result.ok and FOLDED_LINES or LIVE_LINES
    shown = vim.tbl_filter(function(line)
      return line:find('%S') ~= nil
    end, shown)
    shown = vim.list_slice(shown, math.max(1, #shown - most + 1))
  end
  for _, line in ipairs(shown) do
    table.insert(lines, quoted(line, 'TandemMuted'))
  end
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
--- @param width? integer Of the window that its columns should fit.
--- @return tandem.Line[]
function M.notice(level, body, width)
  if width and body:find('\n') then
    body = table.concat(columns.fit(split(body), width - 2), '\n')
  end
  return marked(level == 'info' and '· ' or '! ', body, LEVELS[level], '  ')
end

--- @param reason string
--- @param detail string?
--- @return tandem.Line[]
function M.ending(reason, detail)
  local level = (reason == 'cancelled' or reason == 'stopped') and 'warning' or 'error'
  return M.notice(level, detail or ENDINGS[reason] or ('Stopped: %s.'):format(reason))
end

return M
