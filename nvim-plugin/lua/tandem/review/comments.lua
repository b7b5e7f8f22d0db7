--- Line comments. They stay with their lines until they go to the model, all in one message.
local documents = require('tandem.buffer.documents')
local message = require('tandem.ui.message')
require('tandem.ui.highlights')

local api = vim.api

local M = {}

local NAMESPACE = api.nvim_create_namespace('tandem.comments')

--- @class tandem.Comment
--- @field uri string
--- @field text string
--- @field first integer Row.
--- @field last integer Row.
--- @field buf integer
--- @field mark? integer Absent once the buffer has been unloaded.

--- @type tandem.Comment[]
local comments = {}

--- Notes where the comments are now.
local function locate()
  for _, comment in ipairs(comments) do
    local mark = comment.mark
      and api.nvim_buf_get_extmark_by_id(comment.buf, NAMESPACE, comment.mark, { details = true })
    if mark and mark[3] then
      comment.first, comment.last = mark[1], math.max(mark[1], mark[3].end_row or 0)
    end
  end
end

--- @param comment tandem.Comment
local function draw(comment)
  local last = api.nvim_buf_line_count(comment.buf) - 1
  comment.mark =
    api.nvim_buf_set_extmark(comment.buf, NAMESPACE, math.min(comment.first, last), 0, {
      end_row = math.min(comment.last, last),
      end_right_gravity = true,
      virt_text = { { '« ' .. comment.text, 'TandemComment' } },
    })
end

--- @param comment tandem.Comment
local function erase(comment)
  if comment.mark then
    api.nvim_buf_del_extmark(comment.buf, NAMESPACE, comment.mark)
    comment.mark = nil
  end
end

api.nvim_create_autocmd({ 'BufUnload', 'BufReadPost' }, {
  group = api.nvim_create_augroup('tandem.comments', {}),
  callback = function(event)
    locate()
    for _, comment in ipairs(comments) do
      if comment.uri == vim.uri_from_bufnr(event.buf) then
        erase(comment)
        comment.buf = event.buf
        if event.event == 'BufReadPost' then
          draw(comment)
        end
      end
    end
  end,
})

--- @param words string? Asked for, if absent.
--- @param range [integer, integer] The first and last line, from 1.
function M.add(words, range)
  local buf = api.nvim_get_current_buf()
  if not documents.is_file(buf) then
    return message.error('A comment needs a line of a file.')
  end
  local function add(said)
    if said and said:find('%S') and api.nvim_buf_is_loaded(buf) then
      local uri, first, last =
        vim.uri_from_bufnr(buf), math.max(range[1] - 1, 0), math.max(range[2] - 1, 0)
      table.insert(comments, { uri = uri, text = said, first = first, last = last, buf = buf })
      draw(comments[#comments])
      message.info('Comments go with your next prompt, or with :Agent send')
    end
  end
  if words then
    add(words)
  else
    vim.ui.input({ prompt = 'Comment: ' }, add)
  end
end

--- @param range [integer, integer]
function M.remove(range)
  locate()
  comments = vim.tbl_filter(function(comment)
    local is_here = comment.buf == api.nvim_get_current_buf()
      and comment.first < range[2]
      and comment.last >= range[1] - 1
    if is_here then
      erase(comment)
    end
    return not is_here
  end, comments)
end

--- @return boolean
function M.any()
  return #comments > 0
end

--- Takes all comments out of the buffers.
--- @return tandem.LineComment[]
--- @return fun() put_back For when they could not be sent.
function M.take()
  locate()
  local taken = comments
  comments = {}
  local function put_back()
    for _, comment in ipairs(taken) do
      table.insert(comments, comment)
      if api.nvim_buf_is_loaded(comment.buf) then
        draw(comment)
      end
    end
  end
  return vim.tbl_map(function(comment)
    erase(comment)
    local range = {
      start = { line = comment.first, character = 0 },
      ['end'] = { line = comment.last + 1, character = 0 },
    }
    return { uri = comment.uri, range = range, text = comment.text }
  end, taken),
    put_back
end

return M
