--- The `tandem/*` extensions to LSP, as `docs/protocol.md` defines them.

--- @class tandem.Choice
--- @field id string
--- @field label string

--- @class tandem.Approval
--- @field id integer
--- @field title string
--- @field detail? string
--- @field diff? string
--- @field choices tandem.Choice[]
--- @field freeText boolean

--- @class tandem.Status
--- @field mode string
--- @field model? string
--- @field contextTokens integer
--- @field contextWindow integer
--- @field costUsd? number

--- @class tandem.ToolStarted
--- @field id string
--- @field name string
--- @field title string

--- @class tandem.ToolEnded
--- @field id string
--- @field ok boolean
--- @field summary string
--- @field diff? string

--- @class tandem.Todo
--- @field content string
--- @field status 'pending'|'in_progress'|'completed'

--- @class tandem.Place
--- @field uri string
--- @field range? lsp.Range

--- @class tandem.PromptOptions
--- @field queue boolean
--- @field active? tandem.Place
--- @field attach? tandem.Place[]

--- @class tandem.Outcome
--- @field done boolean
--- @field reason? string

return { VERSION = 1 }
