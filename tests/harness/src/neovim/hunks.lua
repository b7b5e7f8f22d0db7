-- What one of the plugin's layers shows in a buffer, as a diff: `-` and `+` for the tinted and the
-- virtual lines, with the numbers of those that are really in the file.
local name, layer = ...
local buf, namespace = vim.fn.bufnr(name), vim.api.nvim_create_namespace('tandem.' .. layer)
local shown = {}
for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buf, namespace, 0, -1, { details = true })) do
  local row, details = mark[2], mark[4]
  for index, chunks in ipairs(details.virt_lines or {}) do
    local line = chunks[1][2]:find('Added') and '+' or '-'
    for _, chunk in ipairs(chunks) do
      line = line .. chunk[1]
    end
    local place = row + (details.virt_lines_above and -0.4 or 0.1) + index / 1000
    table.insert(shown, { place = place, line = (line:gsub(' +$', '')) })
  end
  for held = row, details.hl_eol and details.end_row - 1 or -1 do
    local sign = details.hl_group:find('Added') and '+' or '-'
    local line = ('%d%s%s'):format(held + 1, sign, vim.fn.getbufoneline(buf, held + 1))
    table.insert(shown, { place = held, line = line })
  end
end
table.sort(shown, function(a, b)
  return a.place < b.place
end)
return vim
  .iter(shown)
  :map(function(each)
    return each.line
  end)
  :join(' ')
