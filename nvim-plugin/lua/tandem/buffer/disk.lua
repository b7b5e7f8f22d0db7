--- `tandem/save` and `tandem/reload`. Neither may prompt or move the focus.
local documents = require('tandem.buffer.documents')
local encoding = require('tandem.buffer.encoding')
local stamp = require('tandem.buffer.stamp')
local undo = require('tandem.buffer.undo')
local view = require('tandem.buffer.view')

local api = vim.api

local M = {}

--- @param reason string?
--- @return tandem.Outcome
local function outcome(reason)
  return { done = reason == nil, reason = reason }
end

--- @param buf integer
--- @param command string
--- @return string? problem
local function run(buf, command)
  local restore_view = view.remember(buf)
  local _, problem = undo.step(buf, function()
    api.nvim_buf_call(buf, function()
      vim.cmd('silent keepalt keepjumps ' .. command)
    end)
  end)
  restore_view()
  return problem
end

--- `:write!` would override both the option and the file's mode.
--- @param document tandem.Document
--- @return boolean
local function is_read_only(document)
  local mode = vim.fn.getfperm(document.name)
  local writable = mode:find('w') and vim.fn.filewritable(document.name) == 1
  return vim.bo[document.buf].readonly or (mode ~= '' and not writable)
end

--- @param params { uri: string, version: integer }
--- @return tandem.Outcome
function M.save(params)
  local document, unavailable = documents.claim(params)
  if not document then
    return outcome(unavailable)
  end
  local buf = document.buf
  if not vim.bo[buf].modified then
    return outcome(nil)
  elseif is_read_only(document) then
    return outcome('the file is read-only')
  elseif document.opened_behind and stamp.is_behind(buf) then
    return outcome('the file has changed on disk since the buffer read it')
  end
  local problem = encoding.check(buf, document.mirror:text())
  if problem then
    return outcome(problem)
  end

  local fix = vim.bo[buf].fixendofline
  vim.bo[buf].fixendofline = false
  -- The server has checked the disk. Without `!`, a newer timestamp alone would bring up a prompt.
  problem = run(buf, 'write! ++p')
  if api.nvim_buf_is_valid(buf) then
    vim.bo[buf].fixendofline = fix
  end
  documents.flush(document)
  return outcome(problem)
end

--- @param buf integer
--- @return string? problem
function M.read_again(buf)
  -- `:checktime` trusts timestamps, and prompts for a file that is newer than its buffer.
  local shortmess, undoreload = vim.o.shortmess, vim.o.undoreload
  vim.opt.shortmess:append('A') -- No prompt about another Neovim's swap file.
  vim.o.undoreload = -1 -- Keep the undo history of a file of any length.
  local problem = run(buf, 'edit!')
  vim.o.shortmess, vim.o.undoreload = shortmess, undoreload
  documents.catch_up()
  return problem
end

--- @param params { uri: string, version: integer }
--- @return tandem.Outcome
function M.reload(params)
  local document, unavailable = documents.claim(params)
  if not document then
    return outcome(unavailable)
  elseif vim.bo[document.buf].modified then
    return outcome('the buffer has unsaved changes')
  elseif vim.fn.filereadable(document.name) == 0 then
    return outcome('the file is gone or cannot be read')
  end
  return outcome(M.read_again(document.buf))
end

return M
