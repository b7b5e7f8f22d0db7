--- The window with the live tree of agents, tasks and background work, and the keys in it.
local message = require('tandem.ui.message')
local pane = require('tandem.ui.pane')
local server = require('tandem.server')
local tree = require('tandem.ui.tree')

local api = vim.api

local M = {}

local KEYS = 'Enter transcript · i message · x stop · gb background · q close'

--- @type tandem.Task[]
local tasks = {}

--- @type tandem.TreeRow[] What the buffer holds.
local rows = {}

--- @type integer? Lives only as long as a window shows it.
local buffer

--- @param win integer
--- @return tandem.Task?
local function task_at_cursor(win)
  return (rows[api.nvim_win_get_cursor(win)[1]] or {}).task
end

--- Rows come and go above the cursor, which must stay on the one that a key is meant for.
--- @param win integer
--- @return fun() restore
local function hold_cursor(win)
  local held, view = task_at_cursor(win), api.nvim_win_call(win, vim.fn.winsaveview)
  return function()
    for number, row in ipairs(rows) do
      if held and row.task and row.task.id == held.id then
        view.lnum, view.topline = number, math.max(1, view.topline + number - view.lnum)
      end
    end
    api.nvim_win_call(win, function()
      vim.fn.winrestview(view)
    end)
  end
end

local function draw()
  local wins = buffer and vim.fn.win_findbuf(buffer) or {}
  if not buffer or #wins == 0 then
    return
  end
  local restores = vim.tbl_map(hold_cursor, wins)
  rows = tree.rows(tasks, api.nvim_win_get_width(wins[1]))
  local lines = vim.tbl_map(function(row)
    return row.line
  end, rows)
  pane.write(buffer, 0, -1, lines)
  for _, restore in ipairs(restores) do
    restore()
  end
end

--- @param command string
local function run(command)
  server.execute('tandem.prompt', { command })
end

--- @param action fun(agent: tandem.Task)
--- @return function # Runs it for the agent at the cursor, or the one that has what is there.
local function with_agent(action)
  return function()
    local task = task_at_cursor(0)
    local id = task and (task.kind == 'agent' and task.id or task.parent)
    local agent = vim.iter(tasks):find(function(each)
      return each.id == id
    end)
    if agent then
      action(agent)
    else
      message.error('There is no agent on this line.')
    end
  end
end

--- @param agent tandem.Task
local function open_transcript(agent)
  run('/agents open ' .. agent.id)
end

--- @param agent tandem.Task
local function tell(agent)
  vim.ui.input({ prompt = ('To %s: '):format(agent.title:match('%S*')) }, function(words)
    if words and words:find('%S') then
      run(('/tell %s %s'):format(agent.id, words))
    end
  end)
end

local function stop()
  local task = task_at_cursor(0)
  if task and task.running then
    run('/stop ' .. task.id)
  else
    message.error('There is nothing to stop on this line.')
  end
end

--- @return integer buf
local function ensure()
  if not buffer or not api.nvim_buf_is_loaded(buffer) then
    buffer, rows = pane.create_buffer('agents', 'tandem-agents'), {}
    vim.bo[buffer].bufhidden = 'wipe'
    local function map(key, desc, action)
      vim.keymap.set('n', key, action, { buffer = buffer, desc = desc })
    end
    map('<CR>', "Open the agent's transcript", with_agent(open_transcript))
    map('i', 'Send the agent a message', with_agent(tell))
    map('x', 'Stop it', stop)
    map('gb', 'Let the turn go on without waiting for its agents', function()
      run('/background')
    end)
    map('q', 'Close the tree', '<Cmd>quit<CR>')
  end
  return buffer
end

--- @param all tandem.Task[]
function M.set(all)
  tasks = all
  draw()
end

--- @return tandem.Task[]
function M.running()
  return vim.tbl_filter(function(task)
    return task.running
  end, tasks)
end

--- Puts the cursor in the tree.
function M.focus()
  pane.when_unlocked(function()
    local height = math.min(math.max(#tasks + 2, 8), math.floor(vim.o.lines * 0.4))
    local win = pane.window(ensure())
      or pane.open(ensure(), { split = 'below', height = height }, {
        winfixheight = true,
        wrap = false,
        cursorline = true,
        fillchars = 'eob: ',
        winbar = pane.bar('Agents', KEYS),
      })
    if win then
      api.nvim_set_current_win(win)
      draw()
    end
  end)
end

api.nvim_create_autocmd('WinResized', {
  group = api.nvim_create_augroup('tandem.agents', {}),
  callback = draw,
})

return M
