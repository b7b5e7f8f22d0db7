--- Chooses the arguments of a slash command from the server's own lists.
local completion = require('tandem.completion')
local message = require('tandem.ui.message')
local prompt = require('tandem.prompt')

local M = {}

--- @param command string With the arguments so far.
--- @param titles string[] One for each argument still to choose.
function M.pick(command, titles)
  if #titles == 0 then
    return prompt.send(command)
  end
  local found = completion.ask(command .. ' ')
  if not found then
    return
  elseif #found.items == 0 then
    return message.info(('%s has nothing to choose from yet.'):format(command))
  end
  vim.ui.select(found.items, {
    prompt = titles[1],
    kind = 'tandem',
    format_item = function(item)
      -- The default picker numbers its rows, and a prompt's own number would pass for the key.
      if item.detail and item.label:find('^%d+$') then
        return item.detail
      end
      return item.detail and ('%s  %s'):format(item.label, item.detail) or item.label
    end,
  }, function(item)
    if item then
      M.pick(command .. ' ' .. item.text, vim.list_slice(titles, 2))
    end
  end)
end

return M
