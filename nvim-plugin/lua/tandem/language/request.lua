--- `tandem/languageRequest`: passes a question to the editor's other servers.
local diagnostics = require('tandem.language.diagnostics')
local hidden = require('tandem.language.hidden')
local pulled = require('tandem.language.pulled')
local wait = require('tandem.wait')

local api = vim.api

local M = {}

local LIMIT_MS = 28000

--- A server that has not yet reported on a file may answer from part of the project. One that
--- cannot be asked for its report gets only this long, since it may never send any.
local WARM_UP_MS = 5000

local PREPARE_CALLS = 'textDocument/prepareCallHierarchy'

--- @class tandem.Question
--- @field client vim.lsp.Client
--- @field buf integer
--- @field deadline integer
--- @field survey tandem.Survey

--- @param question tandem.Question
--- @param method string
--- @param params table
--- @return any result
--- @return string? problem
local function ask(question, method, params)
  local client, answer = question.client, nil
  --- @cast method vim.lsp.protocol.Method.ClientToServer.Request
  local _, id = client:request(method, params, function(err, result)
    answer = { result = result ~= vim.NIL and result or nil, problem = err and err.message }
  end, question.buf)
  wait.till(question.deadline, function()
    return answer or client:is_stopped()
  end)
  if answer then
    return answer.result, answer.problem
  elseif id then
    client:cancel_request(id)
  end
  return nil, 'it did not answer'
end

--- @param question tandem.Question
--- @param params table With positions in UTF-16.
--- @return table
local function localise(question, params)
  params = vim.deepcopy(params)
  local range = params.range
  for _, position in ipairs(range and { range.start, range['end'] } or { params.position }) do
    local line = api.nvim_buf_get_lines(question.buf, position.line, position.line + 1, false)[1]
    local byte = vim.str_byteindex(line or '', 'utf-16', position.character, false)
    position.character = vim.str_utfindex(line or '', question.client.offset_encoding, byte, false)
  end
  if params.textDocument then
    -- The buffer may know the file by way of a link.
    params.textDocument.uri = vim.uri_from_bufnr(question.buf)
  end
  return params
end

--- @param question tandem.Question
--- @param method string
--- @param params table
local function calls(question, method, params)
  local items, problem = ask(question, PREPARE_CALLS, params)
  if not items or not items[1] then
    return nil, problem
  end
  return ask(question, method, { item = items[1] })
end

--- @param question tandem.Question
--- @param method string
--- @param params lsp.CodeActionParams
local function code_actions(question, method, params)
  local reported = question.survey:reports_of(question.client)[api.nvim_buf_get_name(question.buf)]
  params.context.diagnostics = vim.tbl_filter(function(diagnostic)
    return diagnostic.range.start.line <= params.range['end'].line
      and diagnostic.range['end'].line >= params.range.start.line
  end, reported or {})
  local actions, problem = ask(question, method, params)
  local can_resolve = question.client:supports_method('codeAction/resolve', question.buf)
  for index, action in ipairs(actions or {}) do
    if can_resolve and not action.edit and type(action.command) ~= 'string' then
      actions[index] = ask(question, 'codeAction/resolve', action) or action
    end
  end
  return actions, problem
end

local STEPS = {
  ['callHierarchy/incomingCalls'] = calls,
  ['callHierarchy/outgoingCalls'] = calls,
  ['textDocument/codeAction'] = code_actions,
}

--- @param request { uri: string, method: string, params: table }
--- @return { result: any, encoding: string }[]?
--- @return lsp.ResponseError?
function M.relay(request)
  local deadline, buf = vim.uv.now() + LIMIT_MS, hidden.buffers({ request.uri })[request.uri]
  if not buf then
    return {}
  end
  local has_started = wait.till(deadline, function()
    return not diagnostics.is_starting(buf)
  end)
  local survey = diagnostics.survey({ buf }, math.min(deadline, vim.uv.now() + WARM_UP_MS))

  local step = STEPS[request.method] or ask
  local needed = step == calls and PREPARE_CALLS or request.method
  --- @cast needed vim.lsp.protocol.Method.ClientToServer
  local answers, problems = {}, has_started and {} or { 'The language server is still starting.' }
  for _, client in ipairs(diagnostics.clients(buf)) do
    if
      client.initialized
      and api.nvim_buf_is_loaded(buf)
      and client:supports_method(needed, buf)
    then
      wait.till(deadline, function()
        return not (api.nvim_buf_is_loaded(buf) and pulled.is_offered(client, buf))
          or survey:ask(client, buf)
      end)
      local question = { client = client, buf = buf, deadline = deadline, survey = survey }
      local result, problem = step(question, request.method, localise(question, request.params))
      if problem then
        table.insert(problems, ('%s: %s'):format(client.name, problem))
      else
        table.insert(answers, { result = result or vim.NIL, encoding = client.offset_encoding })
      end
    end
  end
  if #answers == 0 and #problems > 0 then
    local failed = vim.lsp.protocol.ErrorCodes.RequestFailed
    return nil, vim.lsp.rpc.rpc_response_error(failed, table.concat(problems, '\n'))
  end
  return answers
end

return M
