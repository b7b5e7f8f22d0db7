--- `@` references and slash commands, on the command line and in the prompt buffer.
local server = require('tandem.server')

local api = vim.api

local M = {}

--- What may follow the text, or take the place of its end. Waits for the server.
--- @param typed string
--- @return tandem.Completions?
function M.ask(typed)
  return server.ask('tandem/complete', { text = typed })
end

--- @param typed string
--- @return boolean
function M.applies(typed)
  return typed:find('^/') ~= nil or typed:find('@[^%s]*$') ~= nil or typed:find('@"[^"]*$') ~= nil
end

--- @param typed string
--- @return string[] # Each in place of the last word, as the command line wants them.
function M.words(typed)
  local found = M.ask(typed) or { replace = '', items = {} }
  local kept, word_start = typed:sub(1, #typed - #found.replace), typed:find('%S*$')
  return vim.tbl_map(function(item)
    return (kept .. item.text):sub(word_start)
  end, found.items)
end

--- @return string
local function before_cursor()
  local row, column = unpack(api.nvim_win_get_cursor(0))
  return table.concat(api.nvim_buf_get_text(0, 0, 0, row - 1, column, {}), '\n')
end

--- @param buf integer
local function pop_up(buf)
  local typed = before_cursor()
  -- Moving in the menu changes the text too.
  if not M.applies(typed) or vim.fn.complete_info({ 'selected' }).selected >= 0 then
    return
  end
  server.request('tandem/complete', { text = typed }, function(found)
    local is_typing = api.nvim_get_current_buf() == buf and vim.fn.mode() == 'i'
    if found and is_typing and before_cursor() == typed then
      local items = vim.tbl_map(function(item)
        -- The server has matched them already, and more loosely than Neovim would.
        return { word = item.text, abbr = item.label, menu = item.detail, equal = 1 }
      end, found.items)
      vim.fn.complete(vim.fn.col('.') - #found.replace, items)
    end
  end)
end

--- Opens the menu as the person types, unless a completion plugin does that over LSP.
--- @param buf integer
function M.offer_in(buf)
  vim.bo[buf].completeopt = 'menuone,noselect'
  api.nvim_create_autocmd('InsertCharPre', {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      local has_plugin = package.loaded['blink.cmp'] or package.loaded.cmp
      if not has_plugin and api.nvim_get_current_buf() == buf then
        pop_up(buf)
      end
    end),
  })
end

return M
