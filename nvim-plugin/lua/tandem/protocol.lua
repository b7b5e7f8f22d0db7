--- The `tandem/*` extensions to LSP, as `docs/protocol.md` defines them.

--- @class tandem.Choice
--- @field id string
--- @field label string

--- @class tandem.Approval
--- @field id integer
--- @field kind string
--- @field title string
--- @field detail? string
--- @field diff? string
--- @field plan? string
--- @field choices tandem.Choice[]
--- @field freeText boolean

--- @class tandem.Status
--- @field mode string
--- @field model? string
--- @field effort? string
--- @field conversation? string
--- @field contextTokens integer
--- @field contextWindow integer
--- @field costUsd? number
--- @field goal? tandem.Goal

--- @class tandem.Goal
--- @field condition string
--- @field paused boolean
--- @field turns integer
--- @field reason? string

--- @class tandem.Task
--- @field id string
--- @field kind 'agent'|'task'|'command'|'schedule'
--- @field title string
--- @field state string
--- @field running boolean Whether `/stop` can end it.
--- @field parent? string An agent's id.
--- @field cost? string

--- @class tandem.ToolStarted
--- @field id string
--- @field name string
--- @field title string

--- @class tandem.ToolEnded
--- @field id string
--- @field ok boolean
--- @field summary string
--- @field output? string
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
--- @field comments? tandem.LineComment[]

--- @class tandem.LineComment: tandem.Place
--- @field text string

--- @class tandem.ReviewHunk
--- @field id integer
--- @field line integer From 0.
--- @field old string[]
--- @field new string[]
--- @field turn? integer Of an unreviewed change.
--- @field prompt? string Names that turn.

--- @class tandem.Changes
--- @field path string
--- @field version? integer
--- @field hunks tandem.ReviewHunk[]

--- @class tandem.ProposedFile
--- @field path string
--- @field before string
--- @field after string
--- @field hunks tandem.ReviewHunk[]

--- @class tandem.Proposal
--- @field revision integer
--- @field files tandem.ProposedFile[]

--- @class tandem.Completions
--- @field replace string
--- @field items { text: string, label: string, detail: string? }[]

--- @class tandem.Outcome
--- @field done boolean
--- @field reason? string

return { VERSION = 1 }
