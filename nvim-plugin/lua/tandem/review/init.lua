--- What the two kinds of review share. A pending proposal comes before unreviewed changes.
local changes = require('tandem.review.changes')
local message = require('tandem.ui.message')
local places = require('tandem.review.places')
local proposal = require('tandem.review.proposal')
local text = require('tandem.buffer.text')

local M = {}

local TITLE = 'Agent changes'

local function subject()
  return proposal.approval() and proposal or changes
end

--- @param direction 1|-1
function M.step(direction)
  local list, from = subject().places(), subject().spot()
  if from and direction > 0 and from.row == vim.fn.line('$') - 1 then
    -- A hunk past the last line is shown at that line.
    from.row = from.row + 1
  end
  local place = places.step(list, from, direction)
  if not place then
    return message.info('There is nothing to review.')
  end
  subject().go(place)
  local number = vim.iter(ipairs(list)):find(function(_, each)
    return each == place
  end)
  local prompt = place.hunk.prompt
  message.info(('%d of %d%s'):format(number, #list, prompt and ', for: ' .. prompt or ''))
end

--- @param scope 'turn'?
function M.open(scope)
  if scope then
    changes.review(true)
  else
    subject().review(false)
  end
end

--- @param list tandem.HunkPlace[]
--- @return vim.quickfix.entry[]
local function entries(list)
  return vim.tbl_map(function(place)
    local hunk = place.hunk
    local line = vim.trim(hunk.new[1] or hunk.old[1] or '')
    local summary = ('+%d -%d  %s'):format(#hunk.new, #hunk.old, text.for_vim(line))
    return { filename = place.path, lnum = place.row + 1, text = summary }
  end, list)
end

--- @type integer? The quickfix list that follows the unreviewed changes.
local followed

function M.quickfix()
  local list = subject().places()
  if #list == 0 then
    return message.info('There is nothing to review.')
  end
  local action = vim.fn.getqflist({ title = 0 }).title == TITLE and 'r' or ' '
  vim.fn.setqflist({}, action, { title = TITLE, items = entries(list) })
  followed = subject() == changes and vim.fn.getqflist({ id = 0 }).id or nil
  vim.cmd('botright copen ' .. math.min(#list + 1, 10))
end

--- @param file tandem.Changes
function M.on_changes(file)
  changes.update(file)
  local list = followed and vim.fn.getqflist({ id = followed, idx = 0 })
  if list and list.id ~= 0 then
    local items = entries(changes.places())
    vim.fn.setqflist({}, 'r', { id = followed, items = items, idx = math.min(list.idx, #items) })
  end
end

return M
