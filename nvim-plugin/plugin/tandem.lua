if vim.g.loaded_tandem then
  return
end
vim.g.loaded_tandem = true

vim.api.nvim_create_user_command('Agent', function(args)
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.notify('Tandem needs Neovim 0.11 or later.', vim.log.levels.ERROR)
  end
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

-- stylua: ignore
local PLUGS = {
  'toggle', 'send', 'cancel', 'accept', 'accept hunk', 'reject', 'reject hunk', 'diff', 'review',
  'next', 'prev', 'quickfix', 'keep', 'keep file', 'keep turn', 'keep all', 'revert', 'revert file',
  'revert turn', 'revert all', 'mode', 'model', 'resume', 'rewind', 'undo', 'redo',
  'choose', 'effort', 'trust', 'agents',
}
-- Not `vim.keymap.set`, whose checks would be much of the plugin's share of start-up.
local map, SILENT = vim.api.nvim_set_keymap, { noremap = true, silent = true }
for _, words in ipairs(PLUGS) do
  map(
    'n',
    '<Plug>(tandem-' .. words:gsub(' ', '-') .. ')',
    '<Cmd>Agent ' .. words .. '<CR>',
    SILENT
  )
end
-- These take the Visual selection.
for name, words in pairs({ prompt = '', edit = 'edit', comment = 'comment' }) do
  map('n', '<Plug>(tandem-' .. name .. ')', '<Cmd>Agent ' .. words .. '<CR>', SILENT)
  map('x', '<Plug>(tandem-' .. name .. ')', ':Agent ' .. words .. '<CR>', SILENT)
end

-- Scheduled, so that no module loads before the first screen is drawn.
local autostart = vim.schedule_wrap(function()
  require('tandem').autostart()
end)
if vim.v.vim_did_enter == 1 then
  autostart()
else
  vim.api.nvim_create_autocmd('VimEnter', { once = true, callback = autostart })
end
