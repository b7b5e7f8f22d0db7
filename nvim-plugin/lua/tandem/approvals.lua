--- The approvals that the agent waits for, and the person's answers to them.
local cards = require('tandem.ui.cards')
local chat = require('tandem.ui.chat')
local comments = require('tandem.review.comments')
local diff = require('tandem.ui.diff')
local message = require('tandem.ui.message')
local prompt = require('tandem.prompt')
local proposal = require('tandem.review.proposal')
local server = require('tandem.server')
local status = require('tandem.status')
local transcript = require('tandem.ui.transcript')
local trust = require('tandem.trust')

local M = {}

--- The first is the one that is shown and answered, so that a newcomer cannot get its answer.
--- @type tandem.Approval[]
local pending = {}

--- @param id? integer Any approval with a diff, if absent.
--- @return tandem.Approval?
function M.find(id)
  return vim.iter(pending):find(function(approval)
    return approval.id == id or (id == nil and approval.diff ~= nil)
  end)
end

--- @param id integer
--- @return tandem.Approval[]
local function all_but(id)
  return vim.tbl_filter(function(approval)
    return approval.id ~= id
  end, pending)
end

--- @param approvals tandem.Approval[]
local function set(approvals)
  pending = approvals
  transcript.set_footer(cards.approvals(pending))
end

--- @param action fun(approval: tandem.Approval)
local function with_current(action)
  local approval = pending[1]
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

--- An edit is shown in its files and, unless all of it can be read there, as a diff too.
--- @param first tandem.Approval
local function present(first)
  if not first.diff then
    return call_attention(first)
  end
  proposal.show(first.id, function(is_in_view)
    local approval = M.find(first.id)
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
      set(pending)
      diff.update(approval)
      return proposal.show(proposal.approval())
    end
  end
  set(vim.list_extend(pending, { approval }))
  if #pending == 1 then
    present(approval)
  end
end

--- @param id integer
function M.remove(id)
  local was_first = pending[1] and pending[1].id == id
  set(all_but(id))
  if was_first then
    diff.close()
    proposal.show(nil)
    if pending[1] then
      present(pending[1])
    end
  end
end

--- Makes an edit the approval that is shown and answered.
--- @param id? integer The first edit, if absent.
--- @return tandem.Approval?
function M.turn_to(id)
  local approval = M.find(id)
  if not (approval and approval.diff) then
    return nil
  elseif approval ~= pending[1] then
    set({ approval, unpack(all_but(approval.id)) })
    diff.close()
  end
  proposal.show(approval.id)
  return approval
end

--- @return tandem.Approval[]
function M.all()
  return pending
end

--- @return string[] ids The choices of the current approval.
function M.choices()
  return vim.tbl_map(function(choice)
    return choice.id
  end, pending[1] and pending[1].choices or {})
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
  local approval = M.turn_to(params and params.id)
  if approval then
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
