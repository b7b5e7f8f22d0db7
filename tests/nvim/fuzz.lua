-- Seeded property test of the plugin's two halves of the text protocol, against plain strings:
-- its `didChange`s rebuild the buffer's text, and an edit gives exactly the text that it describes.
local seed, rounds = ...
math.randomseed(seed)

local documents = require('tandem.buffer.documents')
local uri = vim.uri_from_bufnr(0)
local client = vim.lsp.get_clients({ name = 'tandem' })[1]

-- stylua: ignore
local COMMANDS = {
  'normal! dd', 'normal! ggdG', 'normal! oé😀', 'normal! o', 'normal! Oab', 'normal! J', 'normal! x',
  'normal! yyp', 'normal! 3dd', 'normal! G', 'normal! gg', 'normal! j', 'normal! Aè', 'undo', 'redo',
  'let &l:undolevels = &l:undolevels', '%s/a/a\\rb/g', '%s/\\n//', 'move 0', 'global/b/delete',
  '%sort', 'set endofline!', 'set fileformat=dos', 'set fileformat=unix',
}
local PIECES = { '', 'a', 'b', 'é', 'è', '😀', '\n', '\n', 'ab\n' }

local function pick(list)
  return list[math.random(#list)]
end

local function ending()
  return vim.bo.fileformat == 'dos' and '\r\n' or '\n'
end

local function buffer_text()
  if vim.fn.wordcount().bytes == 0 then
    return ''
  end
  return table.concat(vim.fn.getline(1, '$'), ending()) .. (vim.bo.endofline and ending() or '')
end

local function offset(text, position)
  local at = 0
  for _ = 1, position.line do
    at = assert(text:find('\n', at + 1, true), 'a position is past the end')
  end
  return at + position.character
end

local function replace(text, range, new)
  return text:sub(1, offset(text, range.start)) .. new .. text:sub(offset(text, range['end']) + 1)
end

--- Up to three sorted edits that do not touch.
local function random_edits(text)
  local places = {}
  for row, line in ipairs(vim.split(text, '\r?\n')) do
    for _, column in ipairs(vim.list_extend(vim.str_utf_pos(line), { #line + 1 })) do
      table.insert(places, { line = row - 1, character = column - 1 })
    end
  end
  local edits, first = {}, 1
  while #edits < 3 and first <= #places do
    local from = math.random(first, #places)
    local to = math.min(#places, from + pick({ 0, 0, 1, 2, 6 }))
    local new = (pick(PIECES) .. pick(PIECES)):gsub('\n', ending())
    table.insert(edits, { range = { start = places[from], ['end'] = places[to] }, newText = new })
    first = to + 1
  end
  return edits
end

documents.catch_up()
local known = buffer_text()
local notify = client.notify
client.notify = function(self, method, params)
  for _, change in ipairs(params.contentChanges or {}) do
    known = change.range and replace(known, change.range, change.text) or change.text
  end
  return notify(self, method, params)
end

local function check(expected, round, what)
  local facts = { seed = seed, round = round, what = what, known = known, expected = expected }
  assert(known == expected and buffer_text() == expected, vim.inspect(facts))
end

local checked = 0
for round = 1, rounds do
  local commands = {}
  for index = 1, math.random(3) do
    commands[index] = pick(COMMANDS)
    vim.cmd('silent! ' .. commands[index])
  end
  documents.catch_up()
  check(buffer_text(), round, commands)

  local before, expected, edits = known, known, random_edits(known)
  for index = #edits, 1, -1 do
    expected = replace(expected, edits[index].range, edits[index].newText)
  end
  local change =
    { textDocument = { uri = uri, version = documents.find(uri).version }, edits = edits }
  local answer = require('tandem.buffer.edit').apply({ edit = { documentChanges = { change } } })
  assert(answer.applied, answer.failureReason)
  check(expected, round, { before, edits })
  checked = checked + 1
end
client.notify = notify
return checked
