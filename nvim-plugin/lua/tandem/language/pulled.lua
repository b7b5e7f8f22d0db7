--- Asks for diagnostics, of the servers that can be asked. Neovim asks only for visible buffers.
local M = {}

local METHOD = 'textDocument/diagnostic'

--- typescript-language-server pushes in stages, with no version, and not at all if nothing is new.
--- This command reaches the compiler behind it, which answers exactly.
local TSSERVER = 'typescript.tsserverRequest'
local TSSERVER_SEVERITIES = { error = 1, warning = 2 }

local RETRY_MS = 100

--- @class tandem.Pull
--- @field version integer Of the buffer, when it was asked for.
--- @field items? lsp.Diagnostic[] Absent until the answer is in.
--- @field failed_at? integer
--- @field attempt? integer From 1.

--- @param client vim.lsp.Client
--- @return boolean
local function has_tsserver(client)
  local commands = vim.tbl_get(client.server_capabilities, 'executeCommandProvider', 'commands')
  return vim.list_contains(commands or {}, TSSERVER)
end

--- Pyright answers pulls even where it cannot register them, as in Neovim 0.11. What it publishes
--- never says when it is done with the other files.
--- @param client vim.lsp.Client
--- @return boolean
local function is_pyright(client)
  local cmd = client.config.cmd
  return type(cmd) == 'table' and cmd[1]:find('pyright-langserver', 1, true) ~= nil
end

--- @param found table
--- @return lsp.Diagnostic
local function from_tsserver(found)
  local function position(place)
    return { line = place.line - 1, character = place.offset - 1 }
  end
  return {
    range = { start = position(found.start), ['end'] = position(found['end']) },
    severity = TSSERVER_SEVERITIES[found.category] or 4,
    code = found.code,
    source = 'typescript',
    message = found.text,
  }
end

--- Sends the changes that Neovim holds back. Any notification does that, and this one nothing else.
--- @param client vim.lsp.Client
function M.flush(client)
  client:notify('$/cancelRequest', { id = -1 })
end

--- @param client vim.lsp.Client
--- @param buf integer
--- @return tandem.Pull
local function ask(client, buf)
  local pull, uri = { version = vim.lsp.util.buf_versions[buf] }, vim.uri_from_bufnr(buf)
  --- @param key string Where the result has its list.
  --- @param on_list fun(list: table[])
  local function request(method, params, key, on_list)
    -- Past the client, which would cancel it when it makes a pull of its own. Pyright answers a
    -- cancelled pull with an empty list.
    client.rpc.request(method, params, function(_, result)
      if type(result) == 'table' and type(result[key]) == 'table' then
        pull.failed_at = nil
        on_list(result[key])
      end
    end, function()
      -- This comes first, and also for the errors that Neovim does not pass on.
      pull.failed_at = vim.uv.now()
    end)
  end
  local function compiler(kind, on_list)
    local params = { command = TSSERVER, arguments = { kind, { file = uri } } }
    request('workspace/executeCommand', params, 'body', on_list)
  end

  M.flush(client)
  if has_tsserver(client) then
    compiler('syntacticDiagnosticsSync', function(syntactic)
      compiler('semanticDiagnosticsSync', function(semantic)
        pull.items = vim.tbl_map(from_tsserver, vim.list_extend(syntactic, semantic))
      end)
    end)
  else
    local identifier = vim.tbl_get(client.server_capabilities, 'diagnosticProvider', 'identifier')
    local params = { textDocument = { uri = uri }, identifier = identifier }
    request(METHOD, params, 'items', function(items)
      pull.items = items
    end)
  end
  return pull
end

--- @param client vim.lsp.Client
--- @param buf integer
--- @return boolean
function M.is_offered(client, buf)
  return client:supports_method(METHOD, buf) or has_tsserver(client) or is_pyright(client)
end

--- The pull for the buffer's present text: `last` if that will do, or else a new one. A server
--- drops a pull when any file changes, so a failure is tried again.
--- @param client vim.lsp.Client
--- @param buf integer
--- @param last tandem.Pull?
--- @return tandem.Pull
function M.renew(client, buf, last)
  if
    last
    and last.version == vim.lsp.util.buf_versions[buf]
    and vim.uv.now() < (last.failed_at or math.huge) + RETRY_MS
  then
    return last
  end
  local pull = ask(client, buf)
  pull.attempt = (last and last.attempt or 0) + 1
  return pull
end

return M
