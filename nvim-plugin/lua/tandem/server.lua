--- Owns the one server of this Neovim: its start, its handlers, its end and its restart.
local config = require('tandem.config')
local documents = require('tandem.buffer.documents')
local message = require('tandem.ui.message')
local protocol = require('tandem.protocol')
local pushed = require('tandem.language.pushed')
local version = require('tandem.version')

local M = {}

--- So many crashes in so long a time end the restarts.
local MOST_CRASHES, CRASH_WINDOW_MS = 3, 60000

--- The longest that a command of the person's waits for the server.
local ANSWER_MS = 5000

--- @class tandem.Server
--- @field client vim.lsp.Client
--- @field launch table What it was started with.
--- @field started_at integer
--- @field has_crashed? boolean
--- @field refusal? string Why it would not work with this plugin.
--- @field used boolean Whether it has been sent a command, and so may hold a conversation.
--- @field waiting? fun()[] Commands given before it was ready. Absent once it is.
--- @field unanswered table<fun(), true> What to do for each command if it never gets its answer.

--- @type tandem.Server?
local current

--- What the next server needs to carry on from one that crashed.
--- @type { launch: table, commands: string[] }?
local recovery

--- @type integer[] The times of recent crashes.
local crashes = {}

--- @type string? The difference of versions that the person has been told of.
local told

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

--- The command of a code action takes the same way as the plugin's own.
--- @param action lsp.Command
local function run_action(action)
  require('tandem.review.proposal').flush()
  if action.command == 'tandem.editProposal' then
    require('tandem.approvals').turn_to(vim.tbl_get(action, 'arguments', 1))
    require('tandem.review').open()
  elseif M.execute(action.command, action.arguments) and action.command == 'tandem.prompt' then
    require('tandem.ui.chat').open()
  end
end

--- @param client vim.lsp.Client
local function on_init(client)
  if not current or current.client ~= client then
    return
  end
  local commands = vim.tbl_get(client.server_capabilities, 'executeCommandProvider', 'commands')
  for _, name in ipairs(commands or {}) do
    client.commands[name] = run_action
  end
  local mismatch = version.mismatch(client)
  if mismatch and mismatch ~= told then
    told = mismatch
    message.warn(mismatch)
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
  local crashed, now = current, vim.uv.now()
  current = nil
  documents.stop()
  crashes = vim.tbl_filter(function(at)
    return now - at < CRASH_WINDOW_MS
  end, vim.list_extend(crashes, { now }))

  local restarts, why = crashed.has_crashed and #crashes < MOST_CRASHES, nil
  if crashed.refusal then
    restarts, why = false, crashed.refusal
  elseif restarts then
    why = crashed.used and 'The server crashed and was started again.' or nil
  elseif crashed.has_crashed then
    why = 'The server keeps crashing. See :checkhealth tandem. The next :Agent tries again.'
  elseif crashed.used then
    why = 'The server has stopped. The next :Agent starts it again.'
  end
  local commands = require('tandem.events').server_stopped(why)
  for on_failure in pairs(crashed.unanswered) do
    on_failure()
  end
  if crashed.used then
    -- One that died while it caught up knows less than its forerunner.
    local was_behind = recovery
      and #commands < #recovery.commands
      and now - crashed.started_at < ANSWER_MS
    recovery = was_behind and recovery or { launch = crashed.launch, commands = commands }
  end
  local problem = restarts and M.start()
  if problem then
    message.error(problem)
  end
end

--- Keeps a crash and a refusal to start from Neovim, whose reports of them wait for Enter.
--- @param server tandem.Server
--- @return fun(dispatchers: vim.lsp.rpc.Dispatchers): vim.lsp.rpc.PublicClient
local function spawner(server)
  return function(dispatchers)
    local quiet = vim.tbl_extend('force', dispatchers, {
      on_exit = function(code, signal)
        if code ~= 0 or signal ~= 0 then
          vim.lsp.log.error('tandem exited', { code = code, signal = signal })
          server.has_crashed = true
        end
        dispatchers.on_exit(0, 0)
      end,
    })
    local rpc = vim.lsp.rpc.start(server.launch.cmd, quiet, { cwd = server.launch.root })
    local function request(method, params, on_answer, ...)
      return rpc.request(method, params, function(err, ...)
        if err and method == 'initialize' then
          server.refusal = err.message
          return rpc.terminate()
        end
        on_answer(err, ...)
      end, ...)
    end
    return vim.tbl_extend('force', rpc, { request = request })
  end
end

--- Starts the server unless it runs. One that has not been used yet is replaced if the options or
--- the project have changed, as they do with a late `setup()` or a `:cd`.
--- @return string? problem
function M.start()
  local cwd = vim.fn.getcwd()
  local launch = recovery and recovery.launch
    or {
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
    current, recovery = nil, nil
    require('tandem.events').server_stopped()
  end

  if vim.fn.executable(launch.cmd[1]) == 0 then
    return ('Cannot find `%s` on PATH. See :help tandem-setup'):format(launch.cmd[1])
  end
  pushed.start()
  local server =
    { launch = launch, started_at = vim.uv.now(), used = false, waiting = {}, unanswered = {} }
  local id = vim.lsp.start({
    name = 'tandem',
    cmd = spawner(server),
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
      ['tandem/diagnostics'] = handler('tandem.language.diagnostics', 'report'),
      ['tandem/languageRequest'] = handler('tandem.language.request', 'relay'),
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
  server.client = client
  current = server
  for _, command in ipairs(recovery and recovery.commands or {}) do
    M.execute('tandem.prompt', { command })
  end
  return nil
end

--- Sends a request once the server is ready.
--- @param method string
--- @param params table
--- @param on_answer fun(result: any, problem: string?) Not called if no server runs.
function M.request(method, params, on_answer)
  local server = current
  if not server then
    return
  end
  local function send()
    --- @cast method vim.lsp.protocol.Method.ClientToServer.Request
    server.client:request(method, params, function(err, result)
      on_answer(result ~= vim.NIL and result or nil, err and err.message)
    end)
  end
  if server.waiting then
    table.insert(server.waiting, send)
  else
    send()
  end
end

--- Starts the server if need be, and waits for it. Any problem is shown.
--- @return vim.lsp.Client?
--- @return string? refusal The server's own reason for not starting.
function M.ready()
  local problem = M.start()
  local started = current
  local is_ready = not problem
    and vim.wait(ANSWER_MS, function()
      return not current or not current.waiting
    end, 5)
  if started and started.refusal then
    return nil, started.refusal
  elseif not (is_ready and current) then
    message.error(problem or 'The server does not start. See :checkhealth tandem')
    return nil
  end
  return current.client
end

--- Sends a request for a command of the person's, and waits, so that their next key finds it done.
--- @param method string
--- @param params table
--- @return any result Absent after a problem, which is shown.
function M.ask(method, params)
  local answer
  if not M.ready() then
    return nil
  end
  M.request(method, params, function(result, problem)
    answer = { result = result, problem = problem }
  end)
  vim.wait(ANSWER_MS, function()
    return answer ~= nil
  end, 5)
  if not answer or answer.problem then
    message.error(answer and answer.problem or 'The server does not answer.')
  end
  return answer and answer.result
end

--- Runs one of the server's commands, and starts the server if need be. Any problem is shown.
--- @param command string
--- @param arguments? any[]
--- @param on_failure? fun() Called if the server does not take it.
--- @return boolean sent
function M.execute(command, arguments, on_failure)
  on_failure = on_failure or function() end
  local problem = M.start()
  if problem then
    message.error(problem)
    on_failure()
    return false
  end
  local server = assert(current, 'start() found no problem')
  server.used, server.unanswered[on_failure] = true, true
  M.request(
    'workspace/executeCommand',
    { command = command, arguments = arguments or {} },
    function(_, refusal)
      server.unanswered[on_failure] = nil
      if refusal then
        message.error(refusal)
        on_failure()
      end
    end
  )
  return true
end

return M
