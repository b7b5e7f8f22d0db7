--- `:checkhealth tandem`
local M = {}

local health = vim.health

--- @return boolean
local function check_server()
  local cmd = require('tandem.config').cmd
  if vim.fn.executable(cmd[1]) == 0 then
    health.error(('Cannot find `%s`.'):format(cmd[1]), 'Put it on PATH, or see :help tandem-setup')
    return false
  end
  local client, refusal = require('tandem.server').ready()
  if not client then
    health.error(
      ('`%s` does not start.'):format(table.concat(cmd, ' ')),
      refusal or ('See ' .. vim.lsp.log.get_filename())
    )
    return false
  end
  local version = require('tandem.version')
  local program, mismatch = vim.fn.exepath(cmd[1]), version.mismatch(client)
  health.ok(('%s %s runs in %s'):format(program, version.of_server(client), client.root_dir))
  if mismatch then
    health.warn(mismatch)
  end
  return true
end

local function check_model()
  local status = require('tandem.status')
  vim.wait(2000, function()
    return status.now.mode ~= nil
  end)
  if status.now.model then
    health.ok(('The model is %s, and the mode %s'):format(status.now.model, status.now.mode))
  else
    health.error('There is no model.', 'Run `tandem doctor`, which says how to get one.')
  end
end

local function check_language_servers()
  local names = {}
  for _, client in ipairs(vim.lsp.get_clients()) do
    names[#names + 1] = client.name ~= 'tandem' and client.name or nil
  end
  if #names > 0 then
    health.ok('Edits are checked by ' .. table.concat(names, ', '))
  else
    health.info('No other language server is running. See :help tandem-diagnostics')
  end
end

function M.check()
  health.start('Tandem')
  if vim.fn.has('nvim-0.11') == 0 then
    health.error('Tandem needs Neovim 0.11 or later.')
  elseif check_server() then
    check_model()
    check_language_servers()
  end
end

return M
