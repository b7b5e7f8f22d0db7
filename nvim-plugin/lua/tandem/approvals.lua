--- The approvals that the agent waits for, and the person's answers to them.
local chat = require('tandem.ui.chat')
local comments = require('tandem.review.comments')
local diff = require('tandem.ui.diff')
local message = require('tandem.ui.message')
local prompt = require('tandem.prompt')
local proposal = require('tandem.review.proposal')
local server = require('tandem.server')
local status = require('tandem.status')
local trust = require('tandem.trust')

local M = {}

--- @type tandem.Approval[] The oldest first.
local pending = {}

--- @param id? integer Any approval with a diff, if absent.
--- @return tandem.Approval?
function M.find(id)
  return vim.iter(pending):find(function(approval)
    return approval.id == id or (id == nil and approval.diff ~= nil)
  end)
end

--- The approval that an answer is for: the edit that is shown, or else the oldest.
--- @return tandem.Approval?
local function current()
  return M.find(proposal.approval()) or pending[1]
end

--- @param action fun(approval: tandem.Approval)
local function with_current(action)
  local approval = current()
  if approval then
    proposal.flush()
    action(approval)
  elseif status.now.unreviewed > 0 then
    message.error('Nothing is waiting. For changes, use :Agent keep or :Agent revert')
  elseif trust.pending then
    message.error('Nothing is waiting. To answer about the folder, use :Agent trust')
  else
    message.error('Nothing is waiting for an answer.')
  end
end

--- @param approval tandem.Approval
--- @param comment string?
local function deny(approval, comment)
  -- A plan goes back with the comments on its lines, and only a prompt can carry those.
  if approval.plan and comments.any() then
    prompt.send(comment or '')
  else
    server.execute('tandem.reject', { approval.id, comment })
  end
end

--- @param approval tandem.Approval
local function open_diff(approval)
  diff.show(approval, function()
    server.execute('tandem.reject', { approval.id })
  end)
end

--- @param approval tandem.Approval
local function call_attention(approval)
  if not chat.is_visible() then
    message.warn('Waiting for you (:Agent toggle): ' .. approval.title)
  end
end

--- Shows an edit in its files and, unless all of it can be read there, as a diff too.
--- @param id integer
local function present(id)
  proposal.show(id, function(is_in_view)
    local approval = M.find(id)
    if approval and is_in_view then
      call_attention(approval)
    elseif approval then
      open_diff(approval)
    end
  end)
end

--- @param approval tandem.Approval A new one, or what is left of a pending one.
function M.add(approval)
  for index, old in ipairs(pending) do
    if old.id == approval.id then
      pending[index] = approval
      diff.update(approval)
      return proposal.show(proposal.approval())
    end
  end
  table.insert(pending, approval)
  if not approval.diff then
    call_attention(approval)
  elseif not proposal.approval() then
    present(approval.id)
  end
end

--- @param id integer
function M.remove(id)
  pending = vim.tbl_filter(function(approval)
    return approval.id ~= id
  end, pending)
  if proposal.approval() == id then
    diff.close()
    proposal.show(nil)
    local following = M.find()
    if following then
      present(following.id)
    end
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
    deny(approval, comment)
  end)
end

--- @param params? { id: integer }
function M.show_diff(params)
  local approval = M.find(params and params.id or proposal.approval())
  if approval and approval.diff then
    proposal.show(approval.id)
    open_diff(approval)
  else
    message.error('No edit is waiting for an answer.')
  end
end

--- Offers the answers in a list.
function M.pick()
  with_current(function(approval)
    local no = { label = approval.plan and 'Send back' or 'Deny' }
    vim.ui.select(vim.list_extend(vim.list_slice(approval.choices), { no }), {
      prompt = approval.title,
      format_item = function(choice)
        return choice.label
      end,
    }, function(choice)
      if choice == no then
        deny(approval)
      elseif choice then
        server.execute('tandem.approve', { approval.id, choice.id })
      end
    end)
  end)
end

return M
