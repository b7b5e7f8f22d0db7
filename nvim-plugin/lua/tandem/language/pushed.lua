--- Listens to what the other servers publish, and knows which text each report is about.
---
--- `vim.diagnostic` keeps neither a report's version nor the fact that an empty one has come.
local api = vim.api

local M = {}

local METHOD = 'textDocument/publishDiagnostics'

--- For further stages of a report, and for what a change does to other files.
local SETTLE_MS = 300

--- The most that a report with no version waits for one on a newer text.
local LONGEST_DOUBT_MS = 5000

local HEADERS = { 'h', 'hh', 'hpp', 'hxx', 'inc' }

--- @class tandem.PushedFile
--- @field items lsp.Diagnostic[] The latest report, whichever text it is about.
--- @field version? integer The version last sent.
--- @field sent_at? integer
--- @field overtaken_at? integer When a text was sent that may still be reported on.
--- @field believed_from? integer Absent until the text last sent has a report.
--- @field stands_alone? boolean That text bears on no other file, and none could bear on it.

--- @class tandem.Publisher
--- @field files table<string, tandem.PushedFile> By path.
--- @field active_at integer Of the last change, or the last report that said something new.
--- @field since number When the listening began, in seconds of the clock.
--- @field has_published boolean
--- @field names_versions boolean

--- @type table<vim.lsp.Client, tandem.Publisher>
local publishers = setmetatable({}, { __mode = 'k' })

--- @param publisher tandem.Publisher
--- @param uri string
--- @return tandem.PushedFile
local function file_of(publisher, uri)
  local path = vim.uri_to_fname(uri)
  publisher.files[path] = publisher.files[path] or { items = {} }
  return publisher.files[path]
end

--- Whether a change to this file makes the server check no other.
--- @param client vim.lsp.Client
--- @param uri string
--- @return boolean
local function is_local(client, uri)
  return vim.tbl_get(client, 'server_info', 'name') == 'clangd'
    and not vim.list_contains(HEADERS, uri:match('%.(%w+)$'))
end

--- @param publisher tandem.Publisher
--- @return boolean
local function is_at_rest(publisher)
  return publisher.active_at + SETTLE_MS <= vim.uv.now()
    and vim.iter(publisher.files):all(function(_, file)
      return file.stands_alone or file.believed_from ~= nil or not file.version
    end)
end

--- @param publisher tandem.Publisher
--- @param document lsp.VersionedTextDocumentIdentifier
--- @param stands_alone boolean
local function on_sent(publisher, document, stands_alone)
  local file, now = file_of(publisher, document.uri), vim.uv.now()
  local was_believed = file.believed_from and file.believed_from <= now
  file.overtaken_at = not was_believed and (file.overtaken_at or file.sent_at) or nil
  file.version, file.sent_at, file.believed_from = document.version, now, nil
  file.stands_alone, publisher.active_at = stands_alone, stands_alone and publisher.active_at or now
end

--- @param publisher tandem.Publisher
--- @param report lsp.PublishDiagnosticsParams
local function on_published(publisher, report)
  local file, now = file_of(publisher, report.uri), vim.uv.now()
  local version = type(report.version) == 'number' and report.version or nil
  publisher.has_published = true
  publisher.names_versions = publisher.names_versions or version ~= nil
  if publisher.names_versions and file.version and version ~= file.version then
    return
  elseif file.believed_from and vim.deep_equal(file.items, report.diagnostics) then
    return
  end
  file.items = vim.deepcopy(report.diagnostics)
  if not file.stands_alone or file.believed_from or publisher.active_at >= file.sent_at then
    publisher.active_at = now
  end
  -- A reload starts again at version 0, so that version may name an older text.
  if version and not (version == 0 and file.overtaken_at) then
    file.believed_from = now
  elseif file.believed_from then
    file.believed_from = math.max(file.believed_from, now + SETTLE_MS)
  else
    -- If this one is about the older text, the next should take about as long.
    local doubt = math.min(now - (file.overtaken_at or now), LONGEST_DOUBT_MS)
    file.believed_from = now + doubt + SETTLE_MS
  end
end

--- @param client vim.lsp.Client
--- @return tandem.Publisher
local function listen(client)
  if not publishers[client] then
    local seconds, micros = vim.uv.gettimeofday()
    local publisher = {
      files = {},
      since = seconds + micros / 1e6,
      active_at = 0,
      has_published = false,
      names_versions = false,
    }
    publishers[client] = publisher
    local own = client.handlers[METHOD]
    -- A copy, since clients may share the table of their configuration.
    client.handlers = vim.tbl_extend('force', client.handlers, {
      [METHOD] = function(err, report, ...)
        on_published(publisher, report)
        return (own or vim.lsp.handlers[METHOD])(err, report, ...)
      end,
    })
  end
  return publishers[client]
end

--- What a server said before the listening began is taken to be about the present text.
--- @param client vim.lsp.Client
local function inherit(client)
  local publisher, namespace = listen(client), vim.lsp.diagnostic.get_namespace(client.id, false)
  for buf in pairs(client.attached_buffers) do
    local file = file_of(publisher, vim.uri_from_bufnr(buf))
    file.items = vim.lsp.diagnostic.from(vim.diagnostic.get(buf, { namespace = namespace }))
    file.version, file.believed_from = vim.lsp.util.buf_versions[buf], vim.uv.now() + SETTLE_MS
    publisher.has_published = publisher.has_published or #file.items > 0
  end
end

function M.start()
  for _, client in ipairs(vim.lsp.get_clients()) do
    if client.name ~= 'tandem' and not publishers[client] then
      inherit(client)
    end
  end
  api.nvim_create_autocmd('LspNotify', {
    group = api.nvim_create_augroup('tandem.pushed', {}),
    callback = function(event)
      local client, method = vim.lsp.get_client_by_id(event.data.client_id), event.data.method
      if not client or client.name == 'tandem' then
        return
      elseif method == 'textDocument/didOpen' or method == 'textDocument/didChange' then
        local publisher, document = listen(client), event.data.params.textDocument
        on_sent(publisher, document, is_local(client, document.uri) and is_at_rest(publisher))
      elseif method == 'textDocument/didClose' then
        local file = file_of(listen(client), event.data.params.textDocument.uri)
        file.version, file.items = nil, {}
      end
    end,
  })
end

--- @param client vim.lsp.Client
--- @return number # About when it started, in seconds of the clock.
function M.known_since(client)
  return listen(client).since
end

--- Whether a report can be expected. One that only completes or formats never sends any.
--- @param client vim.lsp.Client
--- @return boolean
function M.is_expected(client)
  return listen(client).has_published or client:supports_method('textDocument/definition')
end

--- Whether the server has had its say on the buffer's present text.
--- @param client vim.lsp.Client
--- @param buf integer
--- @return boolean
function M.is_current(client, buf)
  local publisher, now = listen(client), vim.uv.now()
  local file = file_of(publisher, vim.uri_from_bufnr(buf))
  local is_alone = vim.tbl_count(client.attached_buffers) == 1
  return file.version == vim.lsp.util.buf_versions[buf]
    and (file.believed_from or math.huge) <= now
    and (is_alone or publisher.active_at + SETTLE_MS <= now)
end

--- @param client vim.lsp.Client
--- @return table<string, lsp.Diagnostic[]> # The latest reports, by path.
function M.reports(client)
  return vim.tbl_map(function(file)
    return file.items
  end, listen(client).files)
end

return M
