--- The grammar of `:Agent`. A line is a subcommand only if all of it fits, so that
--- `:Agent accept empty input` is a prompt.
local agents = require('tandem.agents')
local approvals = require('tandem.approvals')
local changes = require('tandem.review.changes')
local chat = require('tandem.ui.chat')
local comments = require('tandem.review.comments')
local completion = require('tandem.completion')
local composer = require('tandem.ui.composer')
local message = require('tandem.ui.message')
local pickers = require('tandem.pickers')
local prompt = require('tandem.prompt')
local proposal = require('tandem.review.proposal')
local review = require('tandem.review')
local server = require('tandem.server')
local trust = require('tandem.trust')

local M = {}

--- @class tandem.Subcommand
--- @field run fun(argument: any, lines: [integer, integer])
--- @field choices? fun(): string[] The words that may follow the name.
--- @field pattern? string Matches any other word that may.
--- @field words? 'optional'|'required' `NAME: TEXT`, whose colon sets it apart from a prompt.
--- @field takes_range? boolean

--- @param ... string
--- @return fun(): string[]
local function one_of(...)
  local words = { ... }
  return function()
    return words
  end
end

--- @param action function
--- @param ... any Its arguments.
--- @return tandem.Subcommand
local function bare(action, ...)
  local arguments = { ... }
  return {
    run = function()
      action(unpack(arguments))
    end,
  }
end

--- @param verdict 'keep'|'revert'
--- @return tandem.Subcommand
local function deciding(verdict)
  return {
    choices = one_of('hunk', 'file', 'turn', 'all'),
    run = function(scope)
      changes.decide(verdict, scope or 'hunk')
    end,
  }
end

--- A slash command, with a picker if no argument is given.
--- @param command string
--- @param titles string[]
--- @param pattern? string
--- @return tandem.Subcommand
local function picking(command, titles, pattern)
  return {
    pattern = pattern,
    choices = function()
      return completion.words(command .. ' ')
    end,
    run = function(choice)
      pickers.pick(choice and command .. ' ' .. choice or command, choice and {} or titles)
    end,
  }
end

--- @type table<string, tandem.Subcommand>
local SUBCOMMANDS = {
  accept = {
    pattern = '^%d+$',
    choices = function()
      return vim.list_extend(approvals.choices(), { 'hunk' })
    end,
    run = function(choice)
      if choice == 'hunk' then
        return proposal.decide(true)
      end
      approvals.accept(choice)
    end,
  },
  agents = bare(agents.focus),
  answer = { words = 'required', run = approvals.answer },
  cancel = bare(server.execute, 'tandem.cancel'),
  choose = bare(approvals.pick),
  comment = { words = 'optional', takes_range = true, run = comments.add },
  diff = bare(approvals.show_diff),
  edit = { words = 'optional', takes_range = true, run = prompt.edit },
  effort = picking('/effort', { 'How hard the model thinks' }),
  keep = deciding('keep'),
  mode = picking('/mode', { 'What may run without asking' }),
  model = picking('/model', { 'Model' }, '^[%w_-]+/%S+$'),
  next = bare(review.step, 1),
  prev = bare(review.step, -1),
  quickfix = bare(review.quickfix),
  redo = bare(prompt.send, '/redo'),
  reject = { words = 'optional', run = approvals.reject },
  ['reject hunk'] = bare(proposal.decide, false),
  resume = picking('/resume', { 'Conversation' }),
  revert = deciding('revert'),
  review = { choices = one_of('turn'), run = review.open },
  rewind = picking('/rewind', { 'Go back to before', 'What to take back' }, '^%d+$'),
  send = bare(prompt.submit, false),
  toggle = bare(chat.toggle),
  trust = { choices = one_of('yes', 'no'), run = trust.answer },
  uncomment = {
    takes_range = true,
    run = function(_, lines)
      comments.remove(lines)
    end,
  },
  undo = bare(prompt.send, '/undo'),
}

--- @param line string
--- @param has_range boolean
--- @return tandem.Subcommand? # If the whole line fits it.
--- @return string? argument
local function parse(line, has_range)
  local name, rest = line:match('^(%l+)(.*)')
  if SUBCOMMANDS[line] then
    name, rest = line, ''
  end
  local subcommand = SUBCOMMANDS[name]
  if not subcommand or (has_range and not subcommand.takes_range) then
    return nil
  end
  local words, word = rest:match('^:%s*(.+)'), rest:match('^%s+(%S+)$')
  local fits
  if words then
    fits = subcommand.words
  elseif word then
    fits = subcommand.pattern and word:find(subcommand.pattern)
      or subcommand.choices and vim.list_contains(subcommand.choices(), word)
  else
    fits = rest == '' and subcommand.words ~= 'required'
      or rest == ':' and subcommand.words == 'optional'
  end
  return fits and subcommand or nil, words or word
end

--- @param args vim.api.keyset.create_user_command.command_args
function M.run(args)
  local line, lines = vim.trim(args.args), { args.line1, args.line2 }
  local subcommand, argument
  if not args.bang then
    subcommand, argument = parse(line, args.range > 0)
  end
  if subcommand then
    subcommand.run(argument, lines)
  elseif line ~= '' then
    prompt.send(line, args.bang, args.range > 0 and lines or nil)
  elseif args.range > 0 then
    prompt.draft('', lines)
  else
    local problem = server.start()
    if problem then
      return message.error(problem)
    end
    composer.focus()
  end
end

--- @param line string The command line up to the cursor.
--- @return string[]
function M.complete(line)
  local typed = line:match('%f[%a]Ag?e?n?t?!?%s+(.*)') or ''
  if completion.applies(typed) then
    return completion.words(typed)
  end
  local name, lead = typed:match('^(%l*)%s+(%S*)$')
  local candidates = {}
  if SUBCOMMANDS[name] and SUBCOMMANDS[name].choices then
    candidates = SUBCOMMANDS[name].choices()
  else
    for key, subcommand in vim.spairs(SUBCOMMANDS) do
      local word = key:match(name and '^' .. name .. ' (%l+)$' or '^%l+$')
      candidates[#candidates + 1] = word and subcommand.words == 'required' and word .. ':' or word
    end
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead or typed)
  end, candidates)
end

return M
