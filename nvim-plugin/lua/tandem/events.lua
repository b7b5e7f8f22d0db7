--- Routes each `tandem/event` to the parts that show it.
local approvals = require('tandem.approvals')
local chat = require('tandem.ui.chat')
local conversation = require('tandem.ui.conversation')
local message = require('tandem.ui.message')

local M = {}

local working = false

--- What an event does beyond its lines in the chat.
--- @type table<string, fun(event: table)>
local EFFECTS = {
  status = chat.set_status,
  turnStarted = function()
    working = true
  end,
  turnEnded = function(event)
    working = false
    if event.message and not chat.is_visible() then
      message.warn(event.message)
    end
  end,
  approval = function(approval)
    approvals.add(approval)
    if not approval.diff and not chat.is_visible() then
      message.warn('Waiting for you (:Agent toggle): ' .. approval.title)
    end
  end,
  approvalEnded = function(event)
    approvals.remove(event.id)
  end,
  notice = function(event)
    if event.level ~= 'info' and not chat.is_visible() then
      message.warn(event.text)
    end
  end,
  unsent = function(event)
    vim.fn.histadd('cmd', 'Agent ' .. event.text)
  end,
}

--- @param event { type: string }
function M.dispatch(event)
  conversation.show(event)
  if EFFECTS[event.type] then
    EFFECTS[event.type](event)
    chat.set_activity(approvals.any() and 'waiting for you' or working and 'working' or nil)
  end
end

function M.server_stopped()
  vim.tbl_map(M.dispatch, conversation.loose_ends())
  M.dispatch({
    type = 'turnEnded',
    reason = 'failed',
    message = 'The server has stopped. The next :Agent starts it again.',
  })
end

return M
