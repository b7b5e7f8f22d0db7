--- Closed files, loaded out of sight so that the editor's language servers check them.
---
--- Such a buffer follows the disk, and Tandem is not told of it. It becomes an ordinary buffer as
--- soon as anything shows, lists or changes it.
local documents = require('tandem.buffer.documents')
local pushed = require('tandem.language.pushed')
local text = require('tandem.buffer.text')

local api = vim.api

local M = {}

local MOST_BUFFERS, POLL_MS = 40, 1000

--- Loading a larger file would hold up the person's typing.
local MOST_BYTES = 4 * 1024 * 1024

--- The longest that a request waits for reports.
local IN_USE_MS = 30000

--- @class tandem.HiddenFile
--- @field path string
--- @field stamp string? The state of the file when it was read.
--- @field tick integer The buffer's 'changedtick' then.
--- @field loaded_at integer
--- @field used_at integer
--- @field poll uv.uv_fs_poll_t

--- @type table<integer, tandem.HiddenFile>
local files = {}

--- @param path string
--- @return string? # Absent if there is no such file.
local function stamp(path)
  local stat = vim.uv.fs_stat(path)
  return stat and stat.type == 'file' and vim.inspect({ stat.ino, stat.size, stat.ctime }) or nil
end

--- Tells the servers of a file that has come or gone since they started. Neovim watches no files on
--- Linux. Older files are left out, since this makes a server read its project again.
--- @param buf integer
local function announce(buf)
  local stat, types = vim.uv.fs_stat(api.nvim_buf_get_name(buf)), vim.lsp.protocol.FileChangeType
  local change = { uri = vim.uri_from_bufnr(buf), type = stat and types.Created or types.Deleted }
  local born = stat and (stat.birthtime.sec > 0 and stat.birthtime or stat.ctime)
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf })) do
    if not born or born.sec + born.nsec / 1e9 > pushed.known_since(client) then
      client:notify('workspace/didChangeWatchedFiles', { changes = { change } })
    end
  end
end

--- Gives the buffer the options of any other.
--- @param buf integer
local function forget(buf)
  files[buf].poll:close()
  files[buf] = nil
  vim.b[buf].tandem_hidden = nil
  vim.schedule(function()
    if api.nvim_buf_is_valid(buf) and not files[buf] then
      api.nvim_buf_call(buf, function()
        -- Neovim shows its warning about an old swap file now, and raises an error as well.
        pcall(api.nvim_command, 'setlocal autoread< swapfile<')
      end)
    end
  end)
end

--- @param buf integer
local function adopt(buf)
  if not files[buf] then
    return
  end
  if vim.bo[buf].modified then
    vim.bo[buf].buflisted = true
  else
    -- Neovim still has the timestamp of the first reading, and would warn at the next save.
    vim.cmd('silent! checktime ' .. buf)
  end
  if files[buf] then
    forget(buf)
  end
  documents.catch_up()
end

--- @param buf integer
--- @return boolean
local function is_taken(buf)
  return vim.b[buf].changedtick ~= files[buf].tick and vim.bo[buf].modified
    or #vim.fn.win_findbuf(buf) > 0
end

--- @param buf integer
local function unload(buf)
  pcall(api.nvim_buf_delete, buf, { unload = vim.bo[buf].buflisted })
end

--- As a change rather than a reload, which would make the servers start over with the file.
--- @param buf integer
--- @param bytes string
local function rewrite(buf, bytes)
  local options = vim.bo[buf]
  if options.fileencoding ~= '' and options.fileencoding ~= 'utf-8' then
    bytes = vim.iconv(bytes, options.fileencoding, 'utf-8') or bytes
  end
  local lines = text.lines((bytes:gsub('^\239\187\191', '')))
  local undolevels, readonly, modifiable = options.undolevels, options.readonly, options.modifiable
  options.undolevels, options.readonly, options.modifiable = -1, false, true
  api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  options.undolevels, options.readonly, options.modifiable = undolevels, readonly, modifiable
  options.modified = false
end

--- @param buf integer
local function refresh(buf)
  local file = files[buf]
  if not file then
    return
  elseif is_taken(buf) then
    return adopt(buf)
  end
  local now = stamp(file.path)
  if now == file.stamp then
    return
  end
  local handle = now and io.open(file.path, 'rb')
  if not handle then
    announce(buf)
    return unload(buf)
  end
  rewrite(buf, handle:read('*a'))
  handle:close()
  file.stamp, file.tick = now, vim.b[buf].changedtick
end

--- @param buf integer
local function watch(buf)
  local function on(events, callback)
    api.nvim_create_autocmd(events, {
      buffer = buf,
      nested = true,
      callback = function()
        if not files[buf] then
          return true
        end
        callback(buf)
        return false
      end,
    })
  end
  on({ 'BufEnter', 'BufWinEnter' }, function()
    if vim.fn.win_gettype() ~= 'autocmd' then
      adopt(buf)
    end
  end)
  on('BufAdd', vim.schedule_wrap(adopt))
  on('BufUnload', forget)
  local check = vim.schedule_wrap(function()
    refresh(buf)
  end)
  api.nvim_buf_attach(buf, false, {
    on_lines = function()
      check()
      return not files[buf]
    end,
  })
  files[buf].poll:start(files[buf].path, POLL_MS, check)
end

--- Unloads the buffers that were used longest ago, but none that a request may still wait for.
local function make_room()
  local bufs = vim.tbl_keys(files)
  table.sort(bufs, function(a, b)
    return files[a].used_at > files[b].used_at
  end)
  for _, buf in ipairs(vim.list_slice(bufs, MOST_BUFFERS + 1)) do
    if vim.uv.now() - files[buf].used_at > IN_USE_MS then
      unload(buf)
    end
  end
end

--- @param path string
--- @return integer? buf
local function load(path)
  local before = stamp(path)
  if not before or vim.fn.filereadable(path) == 0 or vim.fn.getfsize(path) > MOST_BYTES then
    return nil
  end
  local buf = vim.fn.bufadd(vim.fn.fnamemodify(path, ':.'))
  if api.nvim_buf_is_loaded(buf) then
    return buf
  end
  vim.b[buf].tandem_hidden = true
  -- With 'autoread', entering the buffer after a change on disk asks nothing.
  vim.bo[buf].swapfile, vim.bo[buf].autoread = false, true
  vim.cmd(('silent! call bufload(%d)'):format(buf))
  if not api.nvim_buf_is_loaded(buf) then
    return nil
  end
  files[buf] = {
    path = path,
    stamp = before,
    tick = vim.b[buf].changedtick,
    loaded_at = vim.uv.now(),
    used_at = vim.uv.now(),
    poll = assert(vim.uv.new_fs_poll()),
  }
  watch(buf)
  announce(buf)
  return buf
end

--- Brings every hidden buffer up to date, and gives a buffer for each file that can be read.
--- @param uris string[]
--- @return table<string, integer>
function M.buffers(uris)
  vim.tbl_map(refresh, vim.tbl_keys(files))
  local bufs = {}
  for _, uri in ipairs(uris) do
    local path = vim.uri_to_fname(uri)
    local document = documents.at(path)
    local buf = document and document.buf or load(path)
    if files[buf] then
      files[buf].used_at = vim.uv.now()
    end
    bufs[uri] = buf
  end
  make_room()
  return bufs
end

--- @param buf integer
--- @return number # Milliseconds since it was loaded, if that was done here.
function M.age(buf)
  return files[buf] and vim.uv.now() - files[buf].loaded_at or math.huge
end

return M
