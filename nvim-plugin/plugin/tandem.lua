if vim.g.loaded_tandem then
  return
end
vim.g.loaded_tandem = true

vim.api.nvim_create_user_command('Agent', function(args)
  require('tandem.command').run(args)
end, {
  desc = 'Talk to the coding agent',
  nargs = '*',
  bang = true,
  range = true,
  complete = function(_, line, cursor)
    return require('tandem.command').complete(line:sub(1, cursor))
  end,
})

-- Scheduled, so that no module loads before the first screen is drawn.
local autostart = vim.schedule_wrap(function()
  require('tandem').autostart()
end)
if vim.v.vim_did_enter == 1 then
  autostart()
else
  vim.api.nvim_create_autocmd('VimEnter', { once = true, callback = autostart })
end
