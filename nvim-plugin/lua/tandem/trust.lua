--- The question whether to trust the folder. It is kept apart from the other approvals, so that an
--- answer meant for a tool can never reach it.
local chat = require('tandem.ui.chat')
local conversation = require('tandem.ui.conversation')
local message = require('tandem.ui.message')
local server = require('tandem.server')

local M = {}

--- @type tandem.Approval?
M.pending = nil

--- @param approval tandem.Approval
function M.ask(approval)
  M.pending = approval
  if not chat.is_visible() then
    message.info('See :Agent trust. ' .. approval.title)
  end
end

--- @param id integer
function M.withdraw(id)
  if M.pending and M.pending.id == id then
    M.pending = nil
  end
end

--- @param answer? 'yes'|'no' If absent, the question is shown again.
function M.answer(answer)
  if not M.pending then
    message.error('Nothing in this folder waits for trust.')
  elseif answer then
    server.execute(answer == 'yes' and 'tandem.approve' or 'tandem.reject', { M.pending.id })
  else
    conversation.keep('trust', nil)
    conversation.keep('trust', M.pending)
    chat.open()
  end
end

return M
