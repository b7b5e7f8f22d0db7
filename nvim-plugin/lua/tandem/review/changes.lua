--- Review after: the edits that wait to be kept or reverted.
local compare = require('tandem.ui.compare')
local documents = require('tandem.buffer.documents')
local marks = require('tandem.review.marks')
local message = require('tandem.ui.message')
local pane = require('tandem.ui.pane')
local places = require('tandem.review.places')
local server = require('tandem.server')

local api = vim.api

local M = {}

--- @type table<string, tandem.Changes> By path.
local files = {}

--- @class tandem.ChangesComparison: tandem.Comparison
--- @field turn? integer Only this turn's changes.
--- @field decided_at? integer The number of hunks when the person gave a verdict that is under way.

--- @type tandem.ChangesComparison?
local beside

--- The file's document, if the hunks are about its present text.
--- @param file tandem.Changes
--- @return tandem.Document?
local function in_step(file)
  local document = documents.at(file.path)
  if document then
    documents.flush(document)
  end
  return document and document.version == file.version and document or nil
end

--- After more typing the old marks are nearer the truth, and the next event is on its way.
--- @param file tandem.Changes
local function draw(file)
  local document = #file.hunks == 0 and documents.at(file.path) or in_step(file)
  if document then
    marks.draw(document.buf, marks.CHANGES, file.hunks)
  end
end

api.nvim_create_autocmd({ 'BufWinEnter', 'TabEnter' }, {
  group = api.nvim_create_augroup('tandem.changes', {}),
  callback = vim.schedule_wrap(function()
    vim.tbl_map(draw, files)
  end),
})

--- @param turn integer?
--- @return tandem.HunkPlace[]
local function list(turn)
  local found = {}
  for path, file in vim.spairs(files) do
    for _, hunk in ipairs(file.hunks) do
      if not turn or hunk.turn == turn then
        table.insert(found, { path = path, row = hunk.line, hunk = hunk })
      end
    end
  end
  return found
end

--- @return tandem.HunkPlace[]
function M.places()
  return list(beside and compare.has_focus(beside) and beside.turn or nil)
end

--- @return integer hunks
--- @return integer files
function M.count()
  local hunks = 0
  for _, file in pairs(files) do
    hunks = hunks + #file.hunks
  end
  return hunks, vim.tbl_count(files)
end

--- @param path string
--- @param turn integer?
--- @return table
local function baseline_params(path, turn)
  return { uri = vim.uri_from_fname(path), turn = turn }
end

--- @param place tandem.HunkPlace
--- @param turn integer?
local function show_beside(place, turn)
  if
    not (beside and compare.is_open(beside) and beside.path == place.path and beside.turn == turn)
  then
    local baseline = server.ask('tandem/baseline', baseline_params(place.path, turn))
    if not baseline then
      return
    end
    beside = {
      path = place.path,
      turn = turn,
      left = compare.side('before', place.path, baseline.text),
      right = places.buffer(place.path),
      bars = {
        pane.bar(turn and 'Before that turn' or 'Before', ':q closes'),
        pane.bar(vim.fn.fnamemodify(place.path, ':.'), ':Agent keep · revert · next'),
      },
    }
  end
  compare.show(beside)
  places.put_cursor(place.row)
end

--- @param comparison tandem.ChangesComparison
local function update_beside(comparison)
  local left = list(comparison.turn)
  local is_done = not vim.iter(left):any(function(place)
    return place.path == comparison.path
  end)
  if
    is_done
    and comparison.decided_at
    and compare.has_focus(comparison)
    and vim.fn.mode() == 'n'
  then
    local following = places.step(left, { path = comparison.path, row = 0 }, 1)
    if following then
      return show_beside(following, comparison.turn)
    end
    return compare.close(comparison)
  end
  if comparison.decided_at ~= M.count() then
    comparison.decided_at = nil
  end
  server.request(
    'tandem/baseline',
    baseline_params(comparison.path, comparison.turn),
    function(baseline)
      if baseline and api.nvim_buf_is_loaded(comparison.left) then
        compare.fill(comparison.left, baseline.text)
      end
    end
  )
end

--- @param file tandem.Changes
function M.update(file)
  files[file.path] = #file.hunks > 0 and file or nil
  draw(file)
  if beside and compare.is_open(beside) and (beside.path == file.path or not next(files)) then
    vim.schedule_wrap(update_beside)(beside)
  end
end

--- A new server sends them all again.
function M.forget()
  files = {}
  marks.clear(marks.CHANGES)
end

--- Where the person is, with the left side of the review standing for the right.
--- @return tandem.Spot?
function M.spot()
  if beside and compare.has_focus(beside) and api.nvim_get_current_buf() == beside.left then
    return { path = beside.path, row = vim.fn.line('.', vim.fn.bufwinid(beside.right)) - 1 }
  end
  return places.spot()
end

--- @param place tandem.HunkPlace
function M.go(place)
  if beside and compare.has_focus(beside) then
    show_beside(place, beside.turn)
  else
    places.go(place)
  end
end

--- The turn of the hunk at the cursor, or else the latest.
--- @return integer?
local function turn_in_view()
  local spot = M.spot()
  local hunk = spot and files[spot.path] and marks.hunk_at(files[spot.path].hunks, 'new', spot.row)
  return hunk and hunk.turn
    or vim.iter(list()):fold(nil, function(latest, place)
      return math.max(latest or 0, place.hunk.turn)
    end)
end

--- @param one_turn boolean
function M.review(one_turn)
  local turn = one_turn and turn_in_view() or nil
  local place = places.nearest(list(turn), M.spot())
  if place then
    show_beside(place, turn)
  else
    message.info('There is nothing to review.')
  end
end

--- @param scope 'hunk'|'file'|'turn'|'all'
--- @return table? selector
local function select(scope)
  local spot = M.spot()
  if scope == 'all' then
    return vim.empty_dict()
  elseif scope == 'turn' then
    return { turn = turn_in_view() or 'last' }
  elseif not spot then
    return nil
  end
  local selector, file = { uri = vim.uri_from_fname(spot.path) }, files[spot.path]
  if scope == 'hunk' then
    -- An id still means the same hunk if the person types on before the server gets to it.
    local hunk = file and in_step(file) and marks.hunk_at(file.hunks, 'new', spot.row)
    selector.hunk, selector.line = hunk and hunk.id or nil, not hunk and spot.row or nil
  elseif beside and compare.has_focus(beside) then
    selector.turn = beside.turn
  end
  return selector
end

--- @param verdict 'keep'|'revert'
--- @param scope 'hunk'|'file'|'turn'|'all'
function M.decide(verdict, scope)
  local selector = select(scope)
  if not selector then
    return message.error(('Go to a change with :Agent next, or use :Agent %s all'):format(verdict))
  end
  if beside then
    beside.decided_at = M.count()
  end
  server.execute('tandem.' .. verdict, { selector })
end

return M
