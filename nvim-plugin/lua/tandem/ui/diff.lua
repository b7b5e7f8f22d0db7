--- The window with the diff of a pending edit.
local format = require('tandem.ui.format')
local pane = require('tandem.ui.pane')

local api = vim.api

local M = {}

--- @type { approval: tandem.Approval, buf: integer? }?
local shown

--- @return tandem.Approval?
function M.approval()
  return shown and shown.approval
end

--- Closes the window without that counting as an answer.
function M.close()
  local buf = shown and shown.buf
  shown = nil
  pane.when_unlocked(function()
    if buf and api.nvim_buf_is_valid(buf) then
      api.nvim_buf_delete(buf, { force = true })
    end
  end)
end

--- @param approval tandem.Approval
--- @return string
local function winbar(approval)
  return '%#TandemWarning#' .. pane.bar(approval.title, ':Agent accept · reject · next · review')
end

--- @param buf integer
--- @param approval tandem.Approval
--- @return integer lines
local function fill(buf, approval)
  local lines = format.diff_lines(approval.diff)
  pane.modify(buf, function()
    api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  end)
  return #lines
end

--- @param approval tandem.Approval
--- @return integer buf
local function open(approval)
  local buf = pane.create_buffer('diff/' .. approval.id, 'diff')
  vim.bo[buf].bufhidden = 'wipe'
  local height = math.min(fill(buf, approval), math.floor(vim.o.lines * 0.4)) + 1
  pane.open(
    buf,
    { split = 'below', height = height },
    { winfixheight = true, winbar = winbar(approval) }
  )
  return buf
end

--- Shows what is left of the edit, if its diff is open.
--- @param approval tandem.Approval
function M.update(approval)
  if shown and shown.approval.id == approval.id then
    shown.approval = approval
    for _, win in ipairs(shown.buf and vim.fn.win_findbuf(shown.buf) or {}) do
      fill(shown.buf, approval)
      vim.wo[win][0].winbar = winbar(approval)
    end
  end
end

--- @param approval tandem.Approval
--- @param on_closed fun() Called once, if it is the person who closes the window.
function M.show(approval, on_closed)
  if shown and shown.approval == approval and pane.window(shown.buf) then
    return
  end
  M.close()
  local this = { approval = approval }
  shown = this
  pane.when_unlocked(function()
    if shown ~= this then
      return
    end
    this.buf = open(this.approval)
    api.nvim_create_autocmd('BufWipeout', {
      buffer = this.buf,
      callback = function()
        if shown == this then
          shown = nil
          if not vim.b[this.buf].tandem_dismissed and vim.v.exiting == vim.NIL then
            on_closed()
          end
        end
      end,
    })
  end)
end

return M
