--- Attaches the server to every file buffer, and keeps it told of their text.
---
--- The plugin sends `didOpen`, `didChange`, `didSave` and `didClose` itself, because an edit is
--- only as safe as its version. `vim.lsp` reuses versions after a reload, misses changes of
--- 'endofline' and 'fileformat', and goes silent in a buffer that was typed in between two servers.
local Mirror = require('tandem.buffer.mirror')
local busy = require('tandem.buffer.busy')
local stamp = require('tandem.buffer.stamp')

local api = vim.api

local M = {}

--- The prompt buffer is a document too, so that LSP completion works in it.
M.PROMPT_LANGUAGE = 'tandem-prompt'

--- @class tandem.Document
--- @field buf integer
--- @field name string
--- @field path string The name with links resolved.
--- @field uri string
--- @field version integer
--- @field mirror tandem.Mirror
--- @field due boolean Whether a flush is scheduled.
--- @field opened_behind boolean The file had changed under the buffer before the server saw either.

--- @type vim.lsp.Client?
local client

--- @type table<integer, tandem.Document>
local by_buffer = {}

--- Shared by all documents, so that no version ever names two texts.
local last_version = 0

--- @param document tandem.Document
--- @return lsp.VersionedTextDocumentIdentifier
local function next_version(document)
  last_version = last_version + 1
  document.version = last_version
  return { uri = document.uri, version = last_version }
end

--- @param method vim.lsp.protocol.Method.ClientToServer.Notification
--- @param params table
local function notify(method, params)
  if client then
    client:notify(method, params)
  end
end

--- @param document tandem.Document
local function send_open(document)
  notify('textDocument/didOpen', {
    textDocument = vim.tbl_extend('error', next_version(document), {
      languageId = vim.bo[document.buf].filetype,
      text = document.mirror:text(),
    }),
  })
end

--- @param document tandem.Document
local function send_close(document)
  notify('textDocument/didClose', { textDocument = { uri = document.uri } })
end

--- @param document tandem.Document
local function close(document)
  if by_buffer[document.buf] == document then
    by_buffer[document.buf] = nil
    send_close(document)
  end
end

--- Sends what has changed in the buffer.
--- @param document tandem.Document
--- @param thorough? boolean Compare every line.
function M.flush(document, thorough)
  document.due = false
  if by_buffer[document.buf] ~= document then
    return
  end
  local changes = document.mirror:update(thorough)
  if #changes > 0 then
    notify('textDocument/didChange', {
      textDocument = next_version(document),
      contentChanges = changes,
    })
  end
end

--- Halfway through a command the buffer and the reports of its changes can disagree, so the flush
--- waits for the command to end, and no longer.
--- @param document tandem.Document
local function flush_soon(document)
  if not document.due then
    document.due = true
    vim.schedule(function()
      M.flush(document)
    end)
  end
end

--- @param buf integer
local function open(buf)
  --- @type tandem.Document
  local document = {
    buf = buf,
    name = api.nvim_buf_get_name(buf),
    path = vim.fn.resolve(api.nvim_buf_get_name(buf)),
    uri = vim.uri_from_bufnr(buf),
    version = 0,
    mirror = Mirror.new(buf),
    due = false,
    opened_behind = stamp.is_behind(buf),
  }
  by_buffer[buf] = document
  send_open(document)
  api.nvim_buf_attach(buf, false, {
    on_lines = function(_, _, _, first, last, new_last)
      if by_buffer[buf] ~= document then
        return true
      end
      document.mirror:touch(first, last, new_last)
      flush_soon(document)
    end,
    on_reload = function()
      if by_buffer[buf] == document then
        send_close(document)
        document.mirror:reset()
        send_open(document)
      end
    end,
    on_detach = function()
      close(document)
    end,
  })
end

--- @param buf integer
--- @return boolean
function M.is_file(buf)
  if not api.nvim_buf_is_loaded(buf) or vim.bo[buf].buftype ~= '' or vim.b[buf].tandem_hidden then
    return false
  end
  local name = api.nvim_buf_get_name(buf)
  return name ~= '' and not name:find('^%a[%w+.-]*://') and vim.fn.isdirectory(name) == 0
end

--- For code actions and diagnostics.
--- @param attaching vim.lsp.Client
--- @param buf integer
local function attach(attaching, buf)
  local capabilities = attaching.server_capabilities or {}
  local completion = capabilities.completionProvider
  if M.is_file(buf) then
    -- Neovim gives 'omnifunc' to any server that can complete.
    capabilities.completionProvider = nil
  end
  vim.lsp.buf_attach_client(buf, attaching.id)
  capabilities.completionProvider = completion
end

--- Opens, closes or renames the buffer's document, whichever makes it match the buffer.
--- @param buf integer
local function track(buf)
  if not client or client:is_stopped() then
    return
  end
  local document = by_buffer[buf]
  local is_wanted = M.is_file(buf)
    or api.nvim_buf_is_loaded(buf) and vim.bo[buf].filetype == M.PROMPT_LANGUAGE
  if document and (not is_wanted or document.name ~= api.nvim_buf_get_name(buf)) then
    close(document)
    if vim.lsp.buf_is_attached(buf, client.id) then
      vim.lsp.buf_detach_client(buf, client.id)
    end
  end
  if is_wanted and not by_buffer[buf] then
    open(buf)
    attach(client, buf)
  end
end

--- @param event vim.api.keyset.create_autocmd.callback_args
local function on_written(event)
  track(event.buf)
  local document = by_buffer[event.buf]
  -- `:write other.txt` fires the same event.
  if not document or vim.uv.fs_realpath(event.match) ~= vim.uv.fs_realpath(document.name) then
    return
  end
  local options = vim.bo[event.buf]
  if options.fixendofline and not options.binary and not options.endofline then
    -- The write has added a final newline, and Neovim does not note that.
    options.endofline = true
  end
  M.flush(document)
  notify('textDocument/didSave', { textDocument = { uri = document.uri } })
end

--- Makes sure that the server has the present text of every file buffer, also of one that was
--- loaded or changed with autocommands off.
function M.catch_up()
  for _, buf in ipairs(api.nvim_list_bufs()) do
    track(buf)
    if by_buffer[buf] then
      M.flush(by_buffer[buf])
    end
  end
end

--- The open document of a file. Never creates or loads a buffer.
--- @param path string
--- @return tandem.Document?
function M.at(path)
  local linked
  for _, document in pairs(by_buffer) do
    if document.name == path then
      return document
    end
    linked = document.path == path and document or linked
  end
  return linked
end

--- @param uri string
--- @return tandem.Document?
function M.find(uri)
  -- Two spellings of a URI can differ in what they escape.
  return M.at(vim.uri_to_fname(uri))
end

--- @return integer # Rises with every change to any document.
function M.last_version()
  return last_version
end

--- The document that a request wants to change, once that is safe, and if it is at that version.
--- @param wanted { uri: string, version: integer? }
--- @return tandem.Document?
--- @return string? reason
function M.claim(wanted)
  local document = M.find(wanted.uri)
  local reason = document and busy.wait(document.buf)
  if not document or by_buffer[document.buf] ~= document then
    return nil, 'the buffer was closed'
  end
  M.flush(document, true)
  if document.version ~= wanted.version then
    return nil, 'the buffer has changed'
  elseif reason then
    return nil, reason
  end
  return document
end

--- @param initialized vim.lsp.Client
function M.start(initialized)
  client = initialized
  -- This is what keeps `vim.lsp` from sending the same notifications.
  client.server_capabilities.textDocumentSync = { openClose = false, change = 0, save = false }
  -- A request, whoever makes it, is about the text as it is now.
  local request = client.request
  client.request = function(...)
    M.catch_up()
    return request(...)
  end

  local group = api.nvim_create_augroup('tandem.documents', {})
  api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufEnter' }, {
    group = group,
    nested = true,
    callback = function(event)
      track(event.buf)
    end,
  })
  api.nvim_create_autocmd('BufWritePost', { group = group, nested = true, callback = on_written })
  api.nvim_create_autocmd('OptionSet', {
    group = group,
    pattern = { 'endofline', 'fileformat' },
    callback = function()
      local document = by_buffer[api.nvim_get_current_buf()]
      if document then
        flush_soon(document)
      end
    end,
  })
  M.catch_up()
end

function M.stop()
  client, by_buffer = nil, {}
  api.nvim_create_augroup('tandem.documents', {})
end

return M
