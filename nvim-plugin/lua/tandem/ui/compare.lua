--- The tab page that shows two texts side by side. Only the person's own command opens it.
local pane = require('tandem.ui.pane')
local text = require('tandem.buffer.text')

local api = vim.api

local M = {}

--- @class tandem.Comparison
--- @field path string
--- @field left integer Buffer.
--- @field right integer Buffer.
--- @field bars [string, string] Above the two windows.
--- @field on_closed? fun() Called if it is the person who closes it.

--- @type { comparison: tandem.Comparison, wins: integer[], tab: integer, origin: integer }?
local shown

local group = api.nvim_create_augroup('tandem.compare', {})

--- Neovim would give these options to the file's next window.
--- @param wins integer[]
local function reset(wins)
  for _, win in ipairs(vim.tbl_filter(api.nvim_win_is_valid, wins)) do
    api.nvim_win_call(win, function()
      vim.cmd('diffoff | setlocal winbar<')
    end)
  end
end

--- @param closing { wins: integer[], tab: integer, origin: integer }
local function close_tab(closing)
  if not api.nvim_tabpage_is_valid(closing.tab) then
    return
  elseif #api.nvim_list_tabpages() == 1 then
    pcall(api.nvim_win_close, closing.wins[1], true)
    return
  end
  local was_current = api.nvim_get_current_tabpage() == closing.tab
  vim.cmd('tabclose! ' .. api.nvim_tabpage_get_number(closing.tab))
  if was_current and api.nvim_win_is_valid(closing.origin) then
    vim.cmd('stopinsert')
    api.nvim_set_current_win(closing.origin)
  end
end

--- @param comparison tandem.Comparison?
--- @return boolean
function M.is_open(comparison)
  return shown ~= nil and shown.comparison == comparison
end

--- @param comparison tandem.Comparison?
--- @return boolean
function M.has_focus(comparison)
  return shown ~= nil and M.is_open(comparison) and shown.tab == api.nvim_get_current_tabpage()
end

--- @param comparison tandem.Comparison?
function M.close(comparison)
  if shown and M.is_open(comparison) then
    local closing = shown
    shown = nil
    reset(closing.wins)
    pane.when_unlocked(function()
      close_tab(closing)
    end)
  end
end

api.nvim_create_autocmd('WinClosed', {
  group = group,
  callback = function(event)
    if shown and vim.list_contains(shown.wins, tonumber(event.match)) then
      local closing = shown
      shown = nil
      reset(closing.wins)
      vim.schedule(function()
        close_tab(closing)
        if closing.comparison.on_closed and vim.v.exiting == vim.NIL then
          closing.comparison.on_closed()
        end
      end)
    end
  end,
})

--- Shows a comparison in place of any other, with the cursor on the right.
--- @param comparison tandem.Comparison
function M.show(comparison)
  if shown then
    reset(shown.wins)
    shown.comparison = comparison
  else
    local origin = api.nvim_get_current_win()
    vim.cmd('tabnew | setlocal bufhidden=wipe nobuflisted')
    local right = api.nvim_get_current_win()
    local left = api.nvim_open_win(comparison.left, false, { split = 'left' })
    local tab = api.nvim_get_current_tabpage()
    shown = { comparison = comparison, wins = { left, right }, tab = tab, origin = origin }
  end
  for index, buf in ipairs({ comparison.left, comparison.right }) do
    api.nvim_set_current_win(shown.wins[index])
    vim.cmd('silent hide buffer ' .. buf .. ' | diffthis')
    vim.wo[0][0].winbar = comparison.bars[index]
  end
end

--- A buffer for one side, coloured like the file. It gets no 'filetype', which would start servers.
--- @param name string
--- @param path string
--- @param content string
--- @return integer buf
function M.side(name, path, content)
  local buf = api.nvim_create_buf(false, true)
  name = ('tandem://%s/%s'):format(name, vim.fs.basename(path))
  -- The side that it replaces may have the same name.
  api.nvim_buf_set_name(buf, vim.fn.bufexists(name) == 0 and name or ('%s (%d)'):format(name, buf))
  vim.bo[buf].bufhidden = 'wipe'
  M.fill(buf, content)
  vim.bo[buf].modifiable = false
  local filetype = vim.filetype.match({ filename = path, buf = buf }) or ''
  if not pcall(vim.treesitter.start, buf, vim.treesitter.language.get_lang(filetype)) then
    vim.bo[buf].syntax = filetype
  end
  return buf
end

--- Gives a side new text, in a way that keeps the cursor's place and cannot be undone.
--- @param buf integer
--- @param content string
function M.fill(buf, content)
  local options, old = vim.bo[buf], api.nvim_buf_get_lines(buf, 0, -1, true)
  local hunks = text.differences({ row = 0, old = old, new = text.lines(content) })
  local modifiable, undolevels = options.modifiable, options.undolevels
  options.modifiable, options.undolevels = true, -1
  for hunk in vim.iter(hunks):rev() do
    api.nvim_buf_set_lines(buf, hunk.row, hunk.row + #hunk.old, true, hunk.new)
  end
  options.modifiable, options.undolevels, options.modified = modifiable, undolevels, false
end

return M
