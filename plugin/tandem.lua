-- Plugin managers put the whole repository on 'runtimepath', and the plugin is one folder of it.
local folder = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h') .. '/nvim-plugin'
vim.opt.runtimepath:prepend(folder)
dofile(folder .. '/plugin/tandem.lua')
