-- A language server inside Neovim that reports every line with "bad" in it. It starts and publishes
-- late, and names no versions. With `pull_ms` it can be asked, and takes that long to fault b.txt.
-- With `g:holds_reports` it publishes only at `:doautocmd User Publish`.
local start_ms, publish_ms, pull_ms = ...

local function report(uri, text)
  local diagnostics = {}
  for row, line in ipairs(vim.split(text, '\n')) do
    local at = { line = row - 1, character = 0 }
    if line:find('bad') then
      table.insert(
        diagnostics,
        { range = { start = at, ['end'] = at }, message = 'found ' .. line }
      )
    end
  end
  return { uri = uri, diagnostics = diagnostics }
end

local function serve(dispatchers)
  local is_closing = false
  return {
    request = function(method, params, answer)
      if method == 'textDocument/diagnostic' then
        local uri = params.textDocument.uri
        local is_slow = vim.endswith(uri, 'b.txt')
        local items = report(uri, is_slow and 'bad neighbour' or '').diagnostics
        vim.defer_fn(function()
          answer(nil, { kind = 'full', items = items })
        end, is_slow and pull_ms or 0)
        return true, 1
      end
      local capabilities = { textDocumentSync = { openClose = true, change = 1 } }
      capabilities.definitionProvider = true
      capabilities.diagnosticProvider = pull_ms and { interFileDependencies = true }
      vim.defer_fn(function()
        answer(nil, method == 'initialize' and { capabilities = capabilities } or nil)
      end, method == 'initialize' and start_ms or 0)
      return true, 1
    end,
    notify = function(_, params)
      local text = vim.tbl_get(params or {}, 'textDocument', 'text')
        or vim.tbl_get(params or {}, 'contentChanges', 1, 'text')
      if text and publish_ms then
        local function publish()
          local uri = params.textDocument.uri
          dispatchers.notification('textDocument/publishDiagnostics', report(uri, text))
        end
        if vim.g.holds_reports then
          vim.api.nvim_create_autocmd(
            'User',
            { pattern = 'Publish', once = true, callback = publish }
          )
        else
          vim.defer_fn(publish, publish_ms)
        end
      end
      return true
    end,
    is_closing = function()
      return is_closing
    end,
    terminate = function()
      is_closing = true
    end,
  }
end

vim.lsp.config('slow', { cmd = serve, filetypes = { 'text' }, root_dir = vim.fn.getcwd() })
vim.lsp.enable('slow')
