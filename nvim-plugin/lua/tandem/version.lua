--- The plugin and the server are released together, but updated apart.
local M = {}

M.PLUGIN = '0.1.0'

--- @param client vim.lsp.Client
--- @return string
function M.of_server(client)
  return vim.tbl_get(client, 'server_info', 'version') or '?'
end

--- @param client vim.lsp.Client
--- @return string? # What to tell the person, if the two differ.
function M.mismatch(client)
  local server = M.of_server(client)
  return server ~= M.PLUGIN
      and ('The plugin is %s and the server %s. Update the older one.'):format(M.PLUGIN, server)
    or nil
end

return M
