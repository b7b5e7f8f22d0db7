--- The chat's window and the bar above it.
local pane = require('tandem.ui.pane')
local transcript = require('tandem.ui.transcript')

local api = vim.api

local M = {}

--- @type tandem.Status?
local status

--- @type string?
local activity

--- @return string[] # The most important first.
local function facts()
  if not status then
    return {}
  end
  local list = status.mode ~= 'default' and { status.mode } or {}
  table.insert(list, ((status.model or 'no model'):gsub('^[^/]*/', '')))
  if status.contextTokens > 0 and status.contextWindow > 0 then
    local used = math.ceil(100 * status.contextTokens / status.contextWindow)
    table.insert(list, ('%d%% context'):format(used))
  end
  if (status.costUsd or 0) >= 0.005 then
    table.insert(list, ('$%.2f'):format(status.costUsd))
  end
  return list
end

--- @param width integer
--- @return string
local function winbar(width)
  local room, shown = width - #' Agent   ' - #(activity or ''), facts()
  while #shown > 1 and vim.fn.strdisplaywidth(table.concat(shown, ' · ')) > room do
    table.remove(shown)
  end
  return (' Agent %%#TandemWarning#%s%%#TandemMuted# %%=%%<%s '):format(
    activity or '',
    pane.escape(table.concat(shown, ' · '))
  )
end

local function refresh()
  for _, win in ipairs(transcript.windows()) do
    vim.wo[win][0].winbar = winbar(api.nvim_win_get_width(win))
  end
end

api.nvim_create_autocmd('WinResized', {
  group = api.nvim_create_augroup('tandem.chat', {}),
  callback = refresh,
})

--- @param new tandem.Status
function M.set_status(new)
  status = new
  refresh()
end

--- @param new string? What the agent is doing, if anything.
function M.set_activity(new)
  if new ~= activity then
    activity = new
    refresh()
  end
end

--- @return boolean
function M.is_visible()
  return vim.iter(transcript.windows()):any(function(win)
    return api.nvim_win_get_tabpage(win) == api.nvim_get_current_tabpage()
  end)
end

--- Shows the end of the chat.
function M.open()
  pane.when_unlocked(function()
    local buf = transcript.buffer()
    local width = math.min(math.floor(vim.o.columns * 0.45), 90)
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
  end)
end

function M.toggle()
  local win = pane.window(transcript.buffer())
  if not win then
    M.open()
  elseif not pcall(api.nvim_win_close, win, true) then
    -- It is the last window.
    vim.cmd('new')
    api.nvim_win_close(win, true)
  end
end

return M
