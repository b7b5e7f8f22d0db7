--- What the tree of agents looks like. Data in, rows out.
local M = {}

--- @class tandem.TreeRow
--- @field line tandem.Line
--- @field task? tandem.Task Absent from a heading.

local MARKS = { agent = '● ', command = '$ ', schedule = '◷ ', task = '□ ' }

--- @param words string
--- @param width integer
--- @return string # Cut or padded.
local function fitted(words, width)
  if vim.api.nvim_strwidth(words) > width then
    words = vim.fn.printf(('%%.%dS…'):format(width - 1), words)
  end
  return words .. (' '):rep(width - vim.api.nvim_strwidth(words))
end

--- @param task tandem.Task
--- @param depth integer
--- @return string
local function name(task, depth)
  local id = task.kind == 'task' and task.id .. ' ' or ''
  return ('  '):rep(depth) .. (MARKS[task.kind] or '') .. id .. task.title
end

--- @param tasks tandem.Task[]
--- @return { task: tandem.Task?, name: string }[] # Each after its parent. Free tasks come last.
local function nested(tasks)
  local children, tops, free, list = {}, {}, {}, {}
  for _, task in ipairs(tasks) do
    children[task.id] = {}
  end
  for _, task in ipairs(tasks) do
    table.insert(children[task.parent] or task.kind == 'task' and free or tops, task)
  end
  local function add(level, depth)
    for _, task in ipairs(level) do
      table.insert(list, { task = task, name = name(task, depth) })
      add(children[task.id], depth + 1)
    end
  end
  add(tops, 0)
  if #free > 0 then
    table.insert(list, { name = ('Tasks that no agent has (%d)'):format(#free) })
    add(free, 1)
  end
  return list
end

--- @param tasks tandem.Task[]
--- @param room integer The window's width.
--- @return tandem.TreeRow[]
function M.rows(tasks, room)
  if #tasks == 0 then
    return { { line = { { 'No agent has been started, and nothing is in the background.' } } } }
  end
  local list, names, costs = nested(tasks), 0, 0
  for _, item in ipairs(list) do
    names = math.max(names, vim.api.nvim_strwidth(item.name))
    costs = math.max(costs, vim.api.nvim_strwidth(item.task and item.task.cost or ''))
  end
  names = math.min(names, math.max(20, math.floor(room * 0.55)))
  return vim.tbl_map(function(item)
    local task = item.task
    if not task then
      return { line = { { item.name, 'TandemMuted' } } }
    end
    local group = task.running and 'TandemInfo' or task.kind ~= 'task' and 'TandemMuted' or nil
    local line = {
      { fitted(item.name, names), group },
      { ('  %s  '):format(fitted(task.cost or '', costs)), 'TandemMuted' },
      { task.state },
    }
    return { task = task, line = line }
  end, list)
end

return M
