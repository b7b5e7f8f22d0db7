--- `workspace/applyEdit`. Neovim's own handler answers "applied" to a stale edit that it skipped,
--- joins the edit to the typing around it in the undo history, and loads files that are closed.
local Mirror = require('tandem.buffer.mirror')
local documents = require('tandem.buffer.documents')
local encoding = require('tandem.buffer.encoding')
local text = require('tandem.buffer.text')
local undo = require('tandem.buffer.undo')
local view = require('tandem.buffer.view')

local api = vim.api

local M = {}

--- Touches as little as it can, so that cursors and marks stay with their text.
--- @param buf integer
--- @param hunk tandem.Hunk
--- @param kept integer Bytes at the end of the hunk that the edit does not touch.
local function replace(buf, hunk, kept)
  local trimmed = text.trim(hunk)
  local row, old, new = trimmed.row, trimmed.old, trimmed.new
  if #old == 0 or #new == 0 then
    if #old + #new > 0 then
      api.nvim_buf_set_lines(buf, row, row + #old, true, new)
    end
    return
  end
  if row + #old < hunk.row + #hunk.old then
    kept = 0
  end

  local parts = { trimmed }
  if #old == #new then
    for index = 1, #old do
      parts[index] = { row = row + index - 1, old = { old[index] }, new = { new[index] } }
    end
  end
  for index = #parts, 1, -1 do
    local part = parts[index]
    if not vim.deep_equal(part.old, part.new) then
      local change = text.narrow(part, index == #parts and kept or 0)
      local from, to = change.range.start, change.range['end']
      api.nvim_buf_set_text(buf, from.line, from.character, to.line, to.character, change.lines)
    end
  end
end

--- @param buf integer
--- @param edit lsp.TextEdit
--- @param ending string
local function apply_one(buf, edit, ending)
  local from, to = edit.range.start, edit.range['end']
  local count, terminated = api.nvim_buf_line_count(buf), Mirror.is_terminated(buf)
  local old = api.nvim_buf_get_lines(buf, from.line, to.line + 1, false)
  -- The row after a final newline is a place in the text, but no line of the buffer.
  local before = (old[1] or ''):sub(1, from.character)
  local after = (old[to.line - from.line + 1] or ''):sub(to.character + 1)
  local new = text.split(before .. edit.newText:gsub(ending, '\n') .. after)

  local reaches_end = to.line >= (terminated and count or count - 1)
  if reaches_end then
    if from.line == 0 and #new == 1 and new[1] == '' then
      api.nvim_buf_set_lines(buf, 0, -1, true, {})
      return
    end
    -- An empty last line that the person has opened stays a line.
    local opened = not terminated and count > 1 and old[#old] == ''
    local terminate = new[#new] == '' and not opened
    if terminate then
      table.remove(new)
    end
    if vim.bo[buf].endofline ~= terminate then
      vim.bo[buf].endofline = terminate
      vim.bo[buf].modified = true
    end
    if Mirror.is_empty(buf) then
      api.nvim_buf_set_lines(buf, 0, -1, true, new)
      return
    end
  end
  replace(buf, { row = from.line, old = old, new = new }, #after)
end

--- @param document tandem.Document
--- @param edits lsp.TextEdit[]
--- @return string? reason Why sending the edit again would not help.
local function obstacle(document, edits)
  if not vim.bo[document.buf].modifiable then
    return "the buffer is not modifiable ('nomodifiable' is set)"
  end
  for _, edit in ipairs(edits) do
    local problem = encoding.check(document.buf, edit.newText)
    if problem then
      return problem
    end
  end
  return nil
end

--- @param params lsp.ApplyWorkspaceEditParams
--- @return lsp.ApplyWorkspaceEditResult
function M.apply(params)
  local change = vim.tbl_get(params.edit, 'documentChanges', 1) --[[@as lsp.TextDocumentEdit]]
  local edits = change.edits --[[@as lsp.TextEdit[] ]]
  local document, unavailable = documents.claim(change.textDocument)
  if not document then
    return { applied = false, failureReason = unavailable }
  end
  local reason = obstacle(document, edits)
  if reason then
    return { applied = false, failureReason = reason }
  end

  local buf = document.buf
  -- The first change to a read-only buffer would hold Neovim up with a warning.
  local readonly = vim.bo[buf].readonly
  vim.bo[buf].readonly = false
  local restore_selection = view.remember_selection(buf)
  local applied, problem = undo.step(buf, function()
    for index = #edits, 1, -1 do
      apply_one(buf, edits[index], document.mirror.ending)
    end
  end)
  restore_selection()
  vim.bo[buf].readonly = readonly
  documents.flush(document)
  return { applied = applied, failureReason = problem }
end

return M
