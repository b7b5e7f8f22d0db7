-- For a `require('tandem')` that comes before Neovim has loaded plugin/tandem.lua.
local root = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h')
dofile(root .. '/plugin/tandem.lua')
return dofile(root .. '/nvim-plugin/lua/tandem/init.lua')
