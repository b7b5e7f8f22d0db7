local M = {}

--- Why `text` cannot be stored in the buffer's file, if it cannot. Neovim would write a stand-in.
--- @param buf integer
--- @param text string
--- @return string? problem
function M.check(buf, text)
  local encoding = vim.bo[buf].fileencoding
  if encoding == '' or encoding:find('^utf') or encoding:find('^ucs') then
    return nil
  end
  local stored = vim.iconv(text, 'utf-8', encoding)
  if stored and vim.iconv(stored, encoding, 'utf-8') == text then
    return nil
  end
  return ("the text has a character that the file's encoding, %s, cannot store"):format(encoding)
end

return M
