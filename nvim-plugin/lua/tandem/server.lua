--- Owns the one server of this Neovim: its start, its handlers and its end.
local config = require('tandem.config')
local documents = require('tandem.buffer.documents')
local message = require('tandem.ui.message')
local protocol = require('tandem.protocol')

local M = {}

--- @class tandem.Server
--- @field client vim.lsp.Client
--- @field launch table What it was started with.
--- @field used boolean Whether it has been sent a command, and so may hold a conversation.
--- @field waiting? fun()[] Commands given before it was ready. Absent once it is.

--- @type tandem.Server?
local current

--- Neovim 0.12 decodes a JSON null as `vim.NIL`, which is truthy.
--- @param params table
--- @return table
local function without_nulls(params)
  for key, value in pairs(params) do
    if value == vim.NIL then
      params[key] = nil
    end
  end
  return params
end

--- The module loads with the first message that needs it.
--- @param module string
--- @param name string
--- @return lsp.Handler
local function handler(module, name)
  return function(_, params, context)
    if current and current.client.id == context.client_id then
      return require(module)[name](without_nulls(params))
    end
    return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.RequestFailed)
  end
end

--- @param client vim.lsp.Client
local function on_init(client)
  if not current or current.client ~= client then
    return
  end
  documents.start(client)
  local waiting = current.waiting or {}
  current.waiting = nil
  for _, send in ipairs(waiting) do
    send()
  end
end

--- @param client_id integer
local function on_exit(_, _, client_id)
  if not current or current.client.id ~= client_id or vim.v.exiting ~= vim.NIL then
    return
  end
  local used = current.used
  current = nil
  documents.stop()
  if used then
    require('tandem.events').server_stopped()
  end
end

--- Starts the server unless it runs. One that has not been used yet is replaced if the options or
--- the project have changed, as they do with a late `setup()` or a `:cd`.
--- @return string? problem
function M.start()
  local cwd = vim.fn.getcwd()
  local launch = {
    cmd = config.cmd,
    settings = config.settings,
    root = vim.fs.root(cwd, '.git') or cwd,
  }
  if current then
    local wanted = current.used or vim.deep_equal(current.launch, launch)
    if wanted and not current.client:is_stopped() then
      return nil
    end
    documents.stop()
    current.client:stop()
    current = nil
  end

  if vim.fn.executable(launch.cmd[1]) == 0 then
    return ('Cannot find `%s`. Put it on PATH, or see :help tandem-setup'):format(launch.cmd[1])
  end
  local id = vim.lsp.start({
    name = 'tandem',
    cmd = launch.cmd,
    cmd_cwd = launch.root,
    root_dir = launch.root,
    init_options = launch.settings,
    capabilities = {
      -- Positions are then byte columns, like Neovim's own.
      general = { positionEncodings = { 'utf-8' } },
      workspace = { workspaceEdit = { documentChanges = true } },
      experimental = { tandem = { protocol = protocol.VERSION } },
    },
    handlers = {
      ['workspace/applyEdit'] = handler('tandem.buffer.edit', 'apply'),
      ['tandem/save'] = handler('tandem.buffer.disk', 'save'),
      ['tandem/reload'] = handler('tandem.buffer.disk', 'reload'),
      ['tandem/event'] = handler('tandem.events', 'dispatch'),
      ['tandem/showDiff'] = handler('tandem.approvals', 'show_diff'),
    },
    on_init = on_init,
    on_exit = vim.schedule_wrap(on_exit),
  }, {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  local client = id and vim.lsp.get_client_by_id(id)
  if not client then
    return ('Cannot start `%s`.'):format(table.concat(launch.cmd, ' '))
  end
  current = { client = client, launch = launch, used = false, waiting = {} }
  return nil
end

--- Runs one of the server's commands, and starts the server if need be. Any problem is shown.
--- @param command string
--- @param arguments? any[]
--- @return boolean sent
function M.execute(command, arguments)
  local problem = M.start()
  if problem then
    message.error(problem)
    return false
  end
  local server = assert(current, 'start() found no problem')
  server.used = true
  local function send()
    documents.catch_up()
    local params = { command = command, arguments = arguments or {} }
    server.client:request('workspace/executeCommand', params, function(err)
      if err then
        message.error(err.message)
      end
    end)
  end
  if server.waiting then
    table.insert(server.waiting, send)
  else
    send()
  end
  return true
end

return M
