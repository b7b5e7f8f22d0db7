--- The chat's window and the bar above it.
local pane = require('tandem.ui.pane')
local status = require('tandem.status')
local transcript = require('tandem.ui.transcript')

local api = vim.api

local M = {}

--- @return string[] # The most important first.
local function facts()
  local now = status.now
  if not now.mode then
    return {}
  end
  local list = now.mode ~= 'default' and { now.mode } or {}
  vim.list_extend(list, status.standing(true))
  local model = (now.model or 'no model'):gsub('^[^/]*/', '')
  table.insert(list, now.effort and ('%s %s'):format(model, now.effort) or model)
  return vim.list_extend(list, status.usage())
end

--- @param width integer
--- @return string
local function winbar(width)
  local activity = status.activity() or ''
  local room, shown = width - #' Agent   ' - vim.fn.strdisplaywidth(activity), facts()
  while
    #shown > (activity == '' and 1 or 0)
    and vim.fn.strdisplaywidth(table.concat(shown, ' · ')) > room
  do
    table.remove(shown)
  end
  return (' Agent %%#TandemWarning#%s%%#TandemMuted# %%=%%<%s '):format(
    pane.escape(activity),
    pane.escape(table.concat(shown, ' · '))
  )
end

function M.refresh()
  for _, win in ipairs(transcript.windows()) do
    vim.wo[win][0].winbar = winbar(api.nvim_win_get_width(win))
  end
end

api.nvim_create_autocmd('WinResized', {
  group = api.nvim_create_augroup('tandem.chat', {}),
  callback = M.refresh,
})

--- @return boolean
function M.is_visible()
  return vim.iter(transcript.windows()):any(function(win)
    return api.nvim_win_get_tabpage(win) == api.nvim_get_current_tabpage()
  end)
end

--- Shows the end of the chat.
--- @param on_open? fun(win: integer)
function M.open(on_open)
  pane.when_unlocked(function()
    local buf = transcript.buffer()
    local width = transcript.width()
    local win = pane.window(buf)
      or pane.open(buf, { split = 'right', width = width }, {
        winfixwidth = true,
        linebreak = true,
        cursorline = false,
        fillchars = 'eob: ',
        breakindentopt = 'list:-1,min:12',
        winbar = winbar(width),
      })
    if win then
      transcript.scroll_to_end(win)
    end
    if win and on_open then
      on_open(win)
    end
  end)
end

function M.toggle()
  if not M.is_visible() then
    return M.open()
  end
  for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
    local name = api.nvim_buf_get_name(api.nvim_win_get_buf(win))
    if
      (name == 'tandem://chat' or name == 'tandem://prompt')
      and not pcall(api.nvim_win_close, win, true)
    then
      -- It is the last window.
      vim.cmd('new')
      api.nvim_win_close(win, true)
    end
  end
end

return M
