--- One file of a proposal, side by side, where the person may change it. Every change goes to the
--- server as an amendment. Nothing here approves.
local compare = require('tandem.ui.compare')
local pane = require('tandem.ui.pane')
local server = require('tandem.server')
local text = require('tandem.buffer.text')

local api = vim.api

--- @class tandem.Amendable: tandem.Comparison
--- @field id integer The approval.
--- @field revision integer
--- @field before string
--- @field sent string What the server has been given as the proposed text.
--- @field is_amended boolean
local Amendable = {}
Amendable.__index = Amendable

--- @param id integer
--- @param revision integer
--- @param file tandem.ProposedFile
--- @return tandem.Amendable
function Amendable.new(id, revision, file)
  local right = compare.side('proposed', file.path, file.after)
  local self = setmetatable({
    id = id,
    revision = revision,
    path = file.path,
    before = file.before,
    sent = file.after,
    is_amended = false,
    left = compare.side('before', file.path, file.before),
    right = right,
    bars = {
      pane.bar(vim.fn.fnamemodify(file.path, ':.'), 'as it is'),
      pane.bar('Proposed, yours to change', ':Agent accept · reject'),
    },
  }, Amendable)

  vim.bo[right].buftype, vim.bo[right].modifiable = 'acwrite', true
  pane.map_answers(right)
  local function flush()
    self:flush()
  end
  api.nvim_buf_attach(right, false, { on_lines = vim.schedule_wrap(flush) })
  api.nvim_create_autocmd(
    { 'BufWriteCmd', 'BufLeave', 'QuitPre' },
    { buffer = right, callback = flush }
  )
  return self
end

--- The right side, with the line endings of the proposal.
--- @private
--- @return string
function Amendable:text()
  local lines = api.nvim_buf_get_lines(self.right, 0, -1, true)
  if vim.deep_equal(lines, text.lines(self.sent)) then
    return self.sent
  end
  local ending = self.sent:match('\r?\n') or self.before:match('\r?\n') or '\n'
  local body = table.concat(lines, ending)
  local is_terminated = body ~= '' and (self.sent == '' or vim.endswith(self.sent, '\n'))
  return is_terminated and body .. ending or body
end

function Amendable:flush()
  if not api.nvim_buf_is_loaded(self.right) then
    return
  end
  -- The server holds the text, so there is never anything to save.
  vim.bo[self.right].modified = false
  local content = self:text()
  if content ~= self.sent then
    self.sent, self.is_amended = content, true
    server.execute('tandem.amend', { self.id, self.revision, self.path, content })
  end
end

--- Takes the texts of a new revision. Those of the same one are only echoes of what was typed here.
--- @param revision integer
--- @param file tandem.ProposedFile
function Amendable:follow(revision, file)
  if revision ~= self.revision and api.nvim_buf_is_loaded(self.right) then
    self.revision, self.before, self.sent = revision, file.before, file.after
    compare.fill(self.left, file.before)
    compare.fill(self.right, file.after)
  end
end

return Amendable
