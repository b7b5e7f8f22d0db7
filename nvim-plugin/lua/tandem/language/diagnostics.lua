--- `tandem/diagnostics`: what the editor's other servers say about the present text of some files.
local hidden = require('tandem.language.hidden')
local pulled = require('tandem.language.pulled')
local pushed = require('tandem.language.pushed')
local wait = require('tandem.wait')

local api = vim.api

local M = {}

--- How long a newly loaded file waits for a server to attach, and how long if one is configured
--- for its type, since that may first run a program to find its root.
local ATTACH_MS, CONFIGURED_ATTACH_MS = 50, 2000

--- A file that was not asked about holds up the answer, unless its pulls keep failing.
local MOST_ATTEMPTS = 10

--- Stands in for a pull of such a file that has no answer, or its problems would come and go.
--- @type table<vim.lsp.Client, table<integer, lsp.Diagnostic[]>>
local last_pulled = setmetatable({}, { __mode = 'k' })

--- The buffer's servers, also those that are still starting.
--- @param buf? integer Any buffer, if absent.
--- @return vim.lsp.Client[]
function M.clients(buf)
  return vim.tbl_filter(function(client)
    return client.name ~= 'tandem' and not client:is_stopped()
  end, vim.lsp.get_clients({ bufnr = buf, _uninitialized = true }))
end

--- @param buf integer
--- @return boolean
local function is_configured(buf)
  return vim.iter(vim.tbl_keys(vim.lsp._enabled_configs or {})):any(function(name)
    local config = vim.lsp.config[name] or {}
    return vim.list_contains(config.filetypes or {}, vim.bo[buf].filetype)
      and (type(config.cmd) ~= 'table' or vim.fn.executable(config.cmd[1]) == 1)
  end)
end

--- Whether a server for the buffer is still on its way.
--- @param buf integer
--- @return boolean
function M.is_starting(buf)
  local clients, age = M.clients(buf), hidden.age(buf)
  if #clients == 0 then
    return age < ATTACH_MS or age < CONFIGURED_ATTACH_MS and is_configured(buf)
  end
  return vim.iter(clients):any(function(client)
    return not client.initialized
  end)
end

--- The reports that one request has gathered.
--- @class tandem.Survey
--- @field private pulls table<vim.lsp.Client, table<integer, tandem.Pull>>
local Survey = {}
Survey.__index = Survey

--- Asks one server for its report, unless that has been done.
--- @param client vim.lsp.Client
--- @param buf integer
--- @return boolean is_current
function Survey:ask(client, buf)
  if not self.pulls[client] then
    self.pulls[client] = {}
    pulled.flush(client)
  end
  if not pulled.is_offered(client, buf) then
    return pushed.is_current(client, buf)
  end
  self.pulls[client][buf] = pulled.renew(client, buf, self.pulls[client][buf])
  return self.pulls[client][buf].items ~= nil
end

--- Looks at one buffer, and asks for what is missing.
--- @param buf integer
--- @return 'reported'|'notReady'|'unchecked'
function Survey:standing(buf)
  if not api.nvim_buf_is_loaded(buf) or M.is_starting(buf) then
    return 'notReady'
  end
  local standing = 'unchecked'
  for _, client in ipairs(M.clients(buf)) do
    if pulled.is_offered(client, buf) or pushed.is_expected(client) then
      standing = self:ask(client, buf) and standing ~= 'notReady' and 'reported' or 'notReady'
    end
  end
  return standing
end

--- Asks about all other buffers, which an edit may have broken.
--- @return boolean is_complete
function Survey:widen()
  local is_complete = true
  for _, client in ipairs(M.clients()) do
    for buf in pairs(client.initialized and client.attached_buffers or {}) do
      if api.nvim_buf_is_loaded(buf) and pulled.is_offered(client, buf) then
        local is_over = self:ask(client, buf) or self.pulls[client][buf].attempt > MOST_ATTEMPTS
        is_complete = is_over and is_complete
      end
    end
  end
  return is_complete
end

--- @param client vim.lsp.Client
--- @return table<string, lsp.Diagnostic[]> # By path.
function Survey:reports_of(client)
  local reports = pushed.reports(client)
  last_pulled[client] = last_pulled[client] or {}
  for buf in pairs(client.attached_buffers) do
    local items = vim.tbl_get(self.pulls, client, buf, 'items') or last_pulled[client][buf]
    last_pulled[client][buf] = items
    if items and api.nvim_buf_is_loaded(buf) then
      reports[api.nvim_buf_get_name(buf)] = items
    end
  end
  return reports
end

--- @return table<string, lsp.Diagnostic[]> # By path.
function Survey:reports()
  local all = {}
  for _, client in ipairs(M.clients()) do
    for path, items in pairs(self:reports_of(client)) do
      all[path] = vim.list_extend(all[path] or {}, items)
    end
  end
  return all
end

--- Waits until the buffers have their reports, or for the deadline.
--- @param bufs table<any, integer>
--- @param deadline integer
--- @return tandem.Survey
function M.survey(bufs, deadline)
  local survey = setmetatable({ pulls = {} }, Survey)
  wait.till(deadline, function()
    local standings = vim.tbl_map(function(buf)
      return survey:standing(buf)
    end, bufs)
    return not vim.tbl_contains(standings, 'notReady')
  end)
  return survey
end

--- @param params { uris: string[], limitMs: integer }
--- @return { unchecked: string[], notReady: string[], diagnostics: table }
function M.report(params)
  local deadline, bufs = vim.uv.now() + params.limitMs, hidden.buffers(params.uris)
  local survey = M.survey(bufs, deadline)
  if vim.uv.now() < deadline then
    wait.till(deadline, function()
      return survey:widen()
    end)
  end

  local answer = { unchecked = {}, notReady = {}, diagnostics = vim.empty_dict() }
  local reports = survey:reports()
  for _, uri in ipairs(params.uris) do
    local buf = bufs[uri]
    local standing = buf and survey:standing(buf) or 'unchecked'
    local path = buf and api.nvim_buf_is_valid(buf) and api.nvim_buf_get_name(buf) or ''
    if standing == 'reported' then
      answer.diagnostics[uri] = reports[path] or {}
    else
      table.insert(answer[standing], uri)
    end
    reports[path] = nil
  end
  for path, items in pairs(reports) do
    if #items > 0 and vim.startswith(path, '/') then
      answer.diagnostics[vim.uri_from_fname(path)] = items
    end
  end
  return answer
end

return M
