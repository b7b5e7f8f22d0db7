--- @class tandem.Config
--- @field cmd? string[] The command that starts the server.
--- @field settings? table<string, any> Tandem's settings, with the keys of `settings.json`.

local M = {}

local DEFAULT_CMD = { 'tandem', 'lsp' }

M.cmd = DEFAULT_CMD

--- @type table<string, any>?
M.settings = nil

--- @param options tandem.Config
function M.set(options)
  vim.validate('cmd', options.cmd, function(cmd)
    return vim.islist(cmd) and type(cmd[1]) == 'string'
  end, true, 'a list such as { "tandem", "lsp" }')
  vim.validate('settings', options.settings, 'table', true)
  M.cmd = options.cmd or DEFAULT_CMD
  -- An empty table would be sent as a JSON array.
  M.settings = next(options.settings or {}) and options.settings or nil
end

return M
