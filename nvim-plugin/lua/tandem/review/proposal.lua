--- Review before: the proposed edit that waits for an answer, in its real files or side by side.
local Amendable = require('tandem.review.amendable')
local compare = require('tandem.ui.compare')
local diff = require('tandem.ui.diff')
local documents = require('tandem.buffer.documents')
local marks = require('tandem.review.marks')
local message = require('tandem.ui.message')
local places = require('tandem.review.places')
local server = require('tandem.server')
local text = require('tandem.buffer.text')

local api = vim.api

local M = {}

--- How long a command waits for the effect of the one before it.
local CATCH_UP_MS = 2000

--- @type integer? The approval that is shown.
local shown

--- @type tandem.Amendable?
local beside

--- The revision in which a hunk was last decided.
local decided = -1

--- @return tandem.Amendable?
local function focused()
  return compare.has_focus(beside) and beside or nil
end

--- @param proposal tandem.Proposal
--- @param path string
--- @return tandem.ProposedFile?
local function file_at(proposal, path)
  return vim.iter(proposal.files):find(function(file)
    return file.path == path
  end)
end

--- The file's hunks, at their lines in the proposed text.
--- @param file tandem.ProposedFile
--- @return tandem.ReviewHunk[]
local function as_proposed(file)
  local document, before = documents.at(file.path), text.lines(file.before)
  local now = document and api.nvim_buf_get_lines(document.buf, 0, -1, true) or before
  local untyped, growth = text.differences({ row = 0, old = now, new = before }), 0
  return vim.tbl_map(function(hunk)
    local line = text.follow(hunk.line + 1, untyped) - 1 + growth
    growth = growth + #hunk.new - #hunk.old
    return vim.tbl_extend('force', hunk, { line = line })
  end, file.hunks)
end

--- @param proposal tandem.Proposal
--- @param is_beside boolean
--- @return tandem.HunkPlace[]
local function list(proposal, is_beside)
  local files, found = vim.list_slice(proposal.files), {}
  table.sort(files, function(a, b)
    return a.path < b.path
  end)
  for _, file in ipairs(files) do
    for _, hunk in ipairs(is_beside and as_proposed(file) or file.hunks) do
      table.insert(found, { path = file.path, row = hunk.line, hunk = hunk })
    end
  end
  return found
end

--- @param proposal tandem.Proposal
--- @param place tandem.Spot
local function show_beside(proposal, place)
  local file, id = file_at(proposal, place.path), shown
  if not file or not id then
    return
  end
  if not (beside and compare.is_open(beside) and beside.path == place.path) then
    local was_amended = beside ~= nil and beside.is_amended
    local this = Amendable.new(id, proposal.revision, file)
    this.is_amended = was_amended
    function this.on_closed()
      if shown == id and this.is_amended then
        message.info('Your version waits for :Agent accept or :Agent reject')
      elseif shown == id then
        server.execute('tandem.reject', { id })
      end
    end
    beside = this
  end
  diff.close()
  compare.show(beside)
  places.put_cursor(place.row)
end

--- @param proposal tandem.Proposal
local function draw(proposal)
  marks.clear(marks.PROPOSAL)
  for _, file in ipairs(proposal.files) do
    local document = documents.at(file.path)
    if document then
      marks.draw(document.buf, marks.PROPOSAL, file.hunks)
    end
  end
  if beside and compare.is_open(beside) then
    local file, following = file_at(proposal, beside.path), list(proposal, true)[1]
    if file then
      beside:follow(proposal.revision, file)
    elseif following and focused() then
      show_beside(proposal, following)
    else
      compare.close(beside)
    end
  end
end

--- Whether every line of the proposal can be read on the screen, in its file.
--- @param proposal tandem.Proposal
--- @return boolean
local function is_in_view(proposal)
  return vim.iter(proposal.files):all(function(file)
    local document = documents.at(file.path)
    local win = document and vim.fn.bufwinid(document.buf) or -1
    return win ~= -1 and marks.are_readable(win, file.hunks)
  end)
end

--- @param on_drawn? fun(is_in_view: boolean)
local function refresh(on_drawn)
  local id = shown
  documents.catch_up()
  local version = documents.last_version()
  server.request('tandem/proposal', { id = id }, function(proposal)
    documents.catch_up()
    if shown ~= id then
      return
    elseif proposal and documents.last_version() ~= version then
      -- Typing may have moved the lines.
      return refresh(on_drawn)
    elseif proposal then
      draw(proposal)
    end
    if on_drawn then
      on_drawn(proposal ~= nil and is_in_view(proposal))
    end
  end)
end

api.nvim_create_autocmd({ 'BufWinEnter', 'TabEnter' }, {
  group = api.nvim_create_augroup('tandem.proposal', {}),
  callback = vim.schedule_wrap(function()
    if shown then
      refresh()
    end
  end),
})

--- Shows the proposal of this approval as it now is, in place of any other.
--- @param id integer?
--- @param on_drawn? fun(is_in_view: boolean)
function M.show(id, on_drawn)
  if id ~= shown then
    marks.clear(marks.PROPOSAL)
    compare.close(beside)
    shown, beside, decided = id, nil, -1
  end
  if id then
    refresh(on_drawn)
  end
end

--- @return integer? id
function M.approval()
  return shown
end

--- Sends what the person has just typed into the proposal.
function M.flush()
  if beside then
    beside:flush()
  end
end

--- Whether the proposal shows all that the person has done to it.
--- @param proposal tandem.Proposal
--- @return boolean
local function has_caught_up(proposal)
  if proposal.revision <= decided then
    return false
  elseif not (beside and compare.is_open(beside)) or beside.revision ~= proposal.revision then
    return true
  end
  local file = file_at(proposal, beside.path)
  return not file or file.after == beside.sent
end

--- The proposal as of now. It has no files if it has been answered meanwhile.
--- @return tandem.Proposal
local function fetch()
  M.flush()
  local id, proposal = shown, nil
  vim.wait(CATCH_UP_MS, function()
    proposal = shown == id and server.ask('tandem/proposal', { id = id }) or nil
    return not proposal or has_caught_up(proposal)
  end, 10)
  if proposal and shown == id then
    draw(proposal)
  end
  return proposal or { revision = 0, files = {} }
end

--- @return tandem.HunkPlace[]
function M.places()
  return list(fetch(), focused() ~= nil)
end

--- @return tandem.Spot?
function M.spot()
  local view = focused()
  return view and { path = view.path, row = vim.fn.line('.', vim.fn.bufwinid(view.right)) - 1 }
    or places.spot()
end

--- A file that does not exist yet can only be seen side by side.
--- @param place tandem.HunkPlace
function M.go(place)
  if focused() or not (documents.at(place.path) or vim.uv.fs_stat(place.path)) then
    show_beside(fetch(), place)
  else
    places.go(place)
  end
end

function M.review()
  local proposal = fetch()
  local first = proposal.files[1] and { path = proposal.files[1].path, row = 0 }
  local place = places.nearest(list(proposal, true), M.spot()) or first
  if place then
    show_beside(proposal, place)
  end
end

--- Accepts or rejects the hunk at the cursor.
--- @param accept boolean
function M.decide(accept)
  if not shown then
    return message.error('No edit is waiting for an answer.')
  end
  local proposal = fetch()
  local spot = M.spot()
  local file, hunk = spot and file_at(proposal, spot.path), nil
  if spot and file and focused() then
    hunk = marks.hunk_at(as_proposed(file), 'new', spot.row)
  elseif spot and file then
    hunk = marks.hunk_at(file.hunks, 'old', spot.row)
  end
  if hunk then
    decided = proposal.revision
    server.execute('tandem.hunk', { shown, hunk.id, accept }, function()
      decided = -1
    end)
  else
    message.error('No proposed hunk is here. :Agent next goes to one.')
  end
end

return M
