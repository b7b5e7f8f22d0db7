--- Messages on the command line, cut to one line: more would bring up a prompt that eats a key.
local M = {}

--- @param text string
--- @param level integer
local function show(text, level)
  local line = 'Agent: ' .. text:gsub('%c+', ' ')
  local room = vim.v.echospace
  if #vim.api.nvim_list_uis() > 0 and vim.fn.strdisplaywidth(line) > room then
    line = vim.fn.strcharpart(line, 0, room)
    while line ~= '' and vim.fn.strdisplaywidth(line) >= room do
      line = vim.fn.slice(line, 0, -1)
    end
    line = line .. '…'
  end
  -- Later, or an error would abort the mapping or script that ran `:Agent`.
  vim.schedule(function()
    if vim.fn.mode() == 'n' then
      -- Clears any earlier message, since two in a row would wait for a key as well.
      vim.cmd('redraw')
    end
    vim.notify(line, level)
  end)
end

--- @param text string
function M.info(text)
  show(text, vim.log.levels.INFO)
end

--- @param text string
function M.warn(text)
  show(text, vim.log.levels.WARN)
end

--- @param text string
function M.error(text)
  show(text, vim.log.levels.ERROR)
end

return M
