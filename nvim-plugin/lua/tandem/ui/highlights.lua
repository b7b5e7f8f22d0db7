--- The plugin's highlight groups. All are defaults, which a colour scheme may replace.
local api = vim.api

local LINKS = {
  TandemUser = 'Title',
  TandemMuted = 'Comment',
  TandemOk = 'DiagnosticOk',
  TandemInfo = 'DiagnosticInfo',
  TandemWarning = 'DiagnosticWarn',
  TandemError = 'DiagnosticError',
  TandemAdded = 'Added',
  TandemRemoved = 'Removed',
  TandemComment = 'DiagnosticVirtualTextInfo',
}

--- The colour that tints a hunk's lines, and stand-ins for a terminal of 256 colours.
local TINTS = {
  TandemAdded = { rgb = 0x2ea043, dark = { 22, 28 }, light = { 194, 157 } },
  TandemRemoved = { rgb = 0xf85149, dark = { 52, 88 }, light = { 224, 217 } },
}

--- @param tint integer
--- @param share number
--- @return integer
local function over_background(tint, share)
  local background = api.nvim_get_hl(0, { name = 'Normal', link = false }).bg
    or (vim.o.background == 'dark' and 0x101010 or 0xffffff)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local top, bottom = math.floor(tint / unit) % 256, math.floor(background / unit) % 256
    mixed = mixed + unit * math.floor(top * share + bottom * (1 - share))
  end
  return mixed
end

-- Backgrounds only: `DiffAdd` and `DiffDelete` would hide the colours of the syntax.
local function define()
  for name, link in pairs(LINKS) do
    api.nvim_set_hl(0, name, { link = link, default = true })
  end
  for name, tint in pairs(TINTS) do
    for index, suffix in ipairs({ 'Line', 'Text' }) do
      api.nvim_set_hl(0, name .. suffix, {
        bg = over_background(tint.rgb, 0.22 * index),
        ctermbg = tint[vim.o.background][index],
        default = true,
      })
    end
  end
end

define()
api.nvim_create_autocmd('ColorScheme', {
  group = api.nvim_create_augroup('tandem.highlights', {}),
  callback = define,
})
