--- The approvals that are pending, and the person's answers to them.
local diff = require('tandem.ui.diff')
local message = require('tandem.ui.message')
local server = require('tandem.server')

local M = {}

--- @type tandem.Approval[] The oldest first.
local pending = {}

--- @param id? integer Any approval with a diff, if absent.
--- @return tandem.Approval?
local function find(id)
  return vim.iter(pending):find(function(approval)
    return approval.id == id or (id == nil and approval.diff ~= nil)
  end)
end

--- The approval that an answer is for: the one whose diff is in view, or else the oldest.
--- @return tandem.Approval?
local function current()
  return diff.approval() or pending[1]
end

--- @param action fun(approval: tandem.Approval)
local function with_current(action)
  local approval = current()
  if approval then
    action(approval)
  else
    message.error('Nothing is waiting for an answer.')
  end
end

--- @param approval tandem.Approval
local function show(approval)
  diff.show(approval, function()
    server.execute('tandem.reject', { approval.id })
  end)
end

--- @param approval tandem.Approval
function M.add(approval)
  table.insert(pending, approval)
  if approval.diff and not diff.approval() then
    show(approval)
  end
end

--- @param id integer
function M.remove(id)
  pending = vim.tbl_filter(function(approval)
    return approval.id ~= id
  end, pending)
  local shown = diff.approval()
  if shown and shown.id ~= id then
    return
  end
  local following = find()
  if following then
    show(following)
  else
    diff.close()
  end
end

--- @return boolean
function M.any()
  return #pending > 0
end

--- @return string[] ids The choices of the current approval.
function M.choices()
  local approval = current()
  return vim.tbl_map(function(choice)
    return choice.id
  end, approval and approval.choices or {})
end

--- @param choice? string A choice's id or number. The first, if absent.
function M.accept(choice)
  with_current(function(approval)
    local id = choice
    if choice and choice:find('^%d+$') then
      local numbered = approval.choices[tonumber(choice)]
      if not numbered then
        return message.error(('There is no choice %s.'):format(choice))
      end
      id = numbered.id
    end
    server.execute('tandem.approve', { approval.id, id })
  end)
end

--- @param words string?
function M.answer(words)
  with_current(function(approval)
    if not approval.freeText then
      return message.error('This takes :Agent accept, or :Agent reject: COMMENT')
    end
    server.execute('tandem.approve', { approval.id, vim.NIL, words })
  end)
end

--- @param comment string?
function M.reject(comment)
  with_current(function(approval)
    server.execute('tandem.reject', { approval.id, comment })
  end)
end

--- @param params? { id: integer }
function M.show_diff(params)
  local approval = params and find(params.id) or diff.approval() or find()
  if approval and approval.diff then
    show(approval)
  else
    message.error('No edit is waiting for an answer.')
  end
end

--- Stands in for the code actions in the chat and the diff, which are no documents of the server.
function M.pick()
  with_current(function(approval)
    local deny = { label = 'Deny' }
    vim.ui.select(vim.list_extend(vim.list_slice(approval.choices), { deny }), {
      prompt = approval.title,
      format_item = function(choice)
        return choice.label
      end,
    }, function(choice)
      if choice == deny then
        server.execute('tandem.reject', { approval.id })
      elseif choice then
        server.execute('tandem.approve', { approval.id, choice.id })
      end
    end)
  end)
end

return M
