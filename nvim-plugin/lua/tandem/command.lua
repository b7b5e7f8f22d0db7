--- The grammar of `:Agent`. A line is a subcommand only if all of it fits, so that
--- `:Agent accept empty input` is a prompt.
local approvals = require('tandem.approvals')
local chat = require('tandem.ui.chat')
local message = require('tandem.ui.message')
local prompt = require('tandem.prompt')
local server = require('tandem.server')

local M = {}

--- @class tandem.Subcommand
--- @field parse fun(rest: string): fun()? The action, if what follows the name fits.
--- @field arguments? fun(): string[] For completion.

--- @param action fun()
--- @return tandem.Subcommand
local function bare(action)
  return {
    parse = function(rest)
      return rest == '' and action or nil
    end,
  }
end

--- For `NAME: TEXT`. The colon is what sets the person's words apart from a prompt.
--- @param action fun(words: string?)
--- @param optional boolean
--- @return tandem.Subcommand
local function with_words(action, optional)
  return {
    parse = function(rest)
      local words = rest:match('^:%s*(.+)')
      if words or (optional and (rest == '' or rest == ':')) then
        return function()
          action(words)
        end
      end
      return nil
    end,
  }
end

--- @type table<string, tandem.Subcommand>
local SUBCOMMANDS = {
  accept = {
    parse = function(rest)
      local choice = rest:match('^%s+(.+)')
      local named = choice
        and (choice:find('^%d+$') or vim.list_contains(approvals.choices(), choice))
      if rest == '' or named then
        return function()
          approvals.accept(choice)
        end
      end
      return nil
    end,
    arguments = approvals.choices,
  },
  answer = with_words(approvals.answer, false),
  cancel = bare(function()
    server.execute('tandem.cancel')
  end),
  diff = bare(approvals.show_diff),
  reject = with_words(approvals.reject, true),
  toggle = bare(chat.toggle),
}

--- @param args vim.api.keyset.create_user_command.command_args
function M.run(args)
  if vim.fn.has('nvim-0.11') == 0 then
    return message.error('Tandem needs Neovim 0.11 or later.')
  end
  local line = vim.trim(args.args)
  local name, rest = line:match('^(%l+)(.*)')
  local subcommand = not args.bang and args.range == 0 and SUBCOMMANDS[name]
  local action = subcommand and subcommand.parse(rest)
  if action then
    action()
  elseif line ~= '' then
    prompt.send(line, args.bang, args.range > 0 and { args.line1, args.line2 } or nil)
  elseif args.range > 0 then
    message.error('Say what to do with these lines, as in :Agent explain this')
  else
    local problem = server.start()
    if problem then
      return message.error(problem)
    end
    chat.open()
  end
end

--- @param line string The command line up to the cursor.
--- @return string[]
function M.complete(line)
  local typed = line:match('^%s*A%a*%s+(.*)') or ' '
  local name, lead = typed:match('^(%l+)%s+(%S*)$')
  local candidates = {}
  if SUBCOMMANDS[name] and SUBCOMMANDS[name].arguments then
    candidates = SUBCOMMANDS[name].arguments()
  elseif not typed:find('%s') then
    lead = typed
    candidates = vim.tbl_map(function(key)
      return SUBCOMMANDS[key].parse('') and key or key .. ':'
    end, vim.tbl_keys(SUBCOMMANDS))
    table.sort(candidates)
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
