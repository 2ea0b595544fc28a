--- @meta
--- The server's additions to LSP, as docs/protocol.md describes them.

--- @class las.Result
--- @field uri string
--- @field job integer
--- @field kind 'learn'|'test'
--- @field live boolean
--- @field running boolean
--- @field elapsed number
--- @field status 'running'|'optimal'|'unsatisfiable'|'stopped'|'tested'|'error'
--- @field cause? string
--- @field score? integer
--- @field cost? integer
--- @field penalty? integer
--- @field lower_bound? integer
--- @field examples integer
--- @field rules { text: string, cost: integer, location?: lsp.Location }[]
--- @field uncovered { id?: string, penalty?: integer, location: lsp.Location }[]

--- @class las.Marks
--- @field uri string
--- @field version integer
--- @field task string
--- @field outdated boolean
--- @field rules { line: integer, endLine: integer, text: string, cost: integer }[]
--- @field covered integer[]
--- @field uncovered { line: integer, id?: string, penalty?: integer }[]

--- @class las.Space
--- @field uri string
--- @field text string

--- @class las.Files
--- @field id integer
--- @field files string[]
