--- What the chat, the prompt and the diff share: a scratch buffer in a split that takes no focus.
require('tandem.ui.highlights')

local api = vim.api

local M = {}

local NAMESPACE = api.nvim_create_namespace('tandem.pane')

--- Above the colours of Markdown or a diff.
local PRIORITY = 150

local WINDOW_OPTIONS = {
  number = false,
  relativenumber = false,
  signcolumn = 'no',
  foldcolumn = '0',
  statuscolumn = '',
  colorcolumn = '',
  foldenable = false,
  list = false,
  spell = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  -- What the person approves is shown in full.
  conceallevel = 0,
  wrap = true,
  breakindent = true,
  smoothscroll = true,
  scrolloff = 0,
  winfixbuf = true,
}

--- Stands in for the code actions, in a buffer that is no file.
--- @param buf integer
function M.map_answers(buf)
  vim.keymap.set('n', 'gra', function()
    require('tandem.approvals').pick()
  end, { buffer = buf, desc = 'Answer the agent' })
end

--- @param name string
--- @param filetype string
--- @return integer buf
function M.create_buffer(name, filetype)
  for _, old in ipairs(api.nvim_list_bufs()) do
    -- One that the person has unloaded still holds the name.
    if api.nvim_buf_get_name(old) == 'tandem://' .. name then
      api.nvim_buf_delete(old, { force = true })
    end
  end
  local buf = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(buf, 'tandem://' .. name)
  vim.b[buf].tandem_pane = true
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = false
  vim.bo[buf].filetype = filetype
  M.map_answers(buf)
  return buf
end

--- @param buf integer
--- @param change fun()
function M.modify(buf, change)
  vim.bo[buf].modifiable = true
  change()
  vim.bo[buf].modifiable = false
end

--- @param buf integer
--- @param first integer
--- @param last integer
--- @param lines tandem.Line[]
function M.write(buf, first, last, lines)
  local strings = {}
  for index, line in ipairs(lines) do
    strings[index] = ''
    for _, span in ipairs(line) do
      strings[index] = strings[index] .. span[1]
    end
  end
  if last ~= first then
    api.nvim_buf_clear_namespace(buf, NAMESPACE, first, last)
  end
  M.modify(buf, function()
    api.nvim_buf_set_lines(buf, first, last, true, strings)
  end)
  for index, line in ipairs(lines) do
    local column = 0
    for _, span in ipairs(line) do
      if span[2] then
        local mark = { end_col = column + #span[1], hl_group = span[2], priority = PRIORITY }
        api.nvim_buf_set_extmark(buf, NAMESPACE, first + index - 1, column, mark)
      end
      column = column + #span[1]
    end
  end
end

--- The window of the current tab page that shows `buf`.
--- @param buf integer?
--- @return integer? win
function M.window(buf)
  local win = buf and vim.fn.bufwinid(buf) or -1
  return win ~= -1 and win or nil
end

--- A window for the person's files: the current one, the one they came from, or any other.
--- @return integer? win
function M.file_window()
  local wins = { api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr('#')) }
  return vim.iter(vim.list_extend(wins, api.nvim_tabpage_list_wins(0))):find(function(win)
    return win ~= 0
      and vim.bo[api.nvim_win_get_buf(win)].buftype == ''
      and vim.fn.win_gettype(win) == ''
  end)
end

--- @param buf integer
--- @param split vim.api.keyset.win_config
--- @param options table<string, any>
--- @return integer? win Absent if there is no room for it.
function M.open(buf, split, options)
  local ok, win = pcall(api.nvim_open_win, buf, false, vim.tbl_extend('keep', split, { win = -1 }))
  if not ok then
    return nil
  end
  for name, value in pairs(vim.tbl_extend('keep', options, WINDOW_OPTIONS)) do
    api.nvim_set_option_value(name, value, { win = win, scope = 'local' })
  end
  return win
end

--- Runs `action` now or, since no window can open or close while the command-line window is in
--- use, after that.
--- @param action fun()
function M.when_unlocked(action)
  if vim.fn.getcmdwintype() == '' then
    action()
  else
    api.nvim_create_autocmd('CmdwinLeave', { once = true, callback = vim.schedule_wrap(action) })
  end
end

--- @param text string
--- @return string # As plain text for 'winbar'.
function M.escape(text)
  return (text:gsub('%c', ' '):gsub('%%', '%%%%'))
end

--- @param title string
--- @param hint string Cut first, when the window is narrow.
--- @return string # For 'winbar'.
function M.bar(title, hint)
  return (' %s  %%=%%#TandemMuted#%s %%<'):format(M.escape(title), hint)
end

-- Quitting the last window of the person's own should not leave them in a pane.
api.nvim_create_autocmd('QuitPre', {
  group = api.nvim_create_augroup('tandem.pane', {}),
  nested = true,
  callback = function()
    local panes, others = {}, {}
    for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
      if api.nvim_win_get_config(win).relative == '' then
        table.insert(vim.b[api.nvim_win_get_buf(win)].tandem_pane and panes or others, win)
      end
    end
    if #others == 1 and others[1] == api.nvim_get_current_win() then
      for _, win in ipairs(panes) do
        -- The quit may yet fail, and it is no answer to an approval.
        vim.b[api.nvim_win_get_buf(win)].tandem_dismissed = true
        pcall(api.nvim_win_close, win, true)
      end
    end
  end,
})

return M
