// The protocol of docs/protocol.md. `npm run generate` writes generated.ts from the server's types.

import type * as wire from './generated';

export type * from './generated';

export const PROTOCOL = 1;

export type EventOf<Type extends wire.Event['type']> = Extract<wire.Event, { type: Type }>;

/** The arguments of each `workspace/executeCommand`. */
export interface Commands {
  'tandem.prompt': [text: string, options?: wire.PromptOptions];
  'tandem.cancel': [];
  'tandem.showDiff': [id: number];
  'tandem.approve': [id: number, choice?: string, text?: string];
  'tandem.reject': [id: number, comment?: string];
  'tandem.hunk': [id: number, hunk: number, accept: boolean];
  'tandem.amend': [id: number, revision: number, path: string, text: string];
  'tandem.keep': [selector?: wire.ReviewSelector];
  'tandem.revert': [selector?: wire.ReviewSelector];
}

export interface ServerRequests {
  'tandem/proposal': { params: wire.ApprovalId; result: wire.ProposalView };
  'tandem/baseline': { params: wire.BaselineParams; result: wire.Text };
  'tandem/complete': { params: wire.Text; result: wire.Completions };
}

export interface EditorRequests {
  'tandem/save': { params: wire.BufferVersion; result: wire.Done };
  'tandem/reload': { params: wire.BufferVersion; result: wire.Done };
  'tandem/diagnostics': { params: wire.DiagnosticsParams; result: wire.DiagnosticsReport };
  'tandem/languageRequest': { params: wire.LanguageRequestParams; result: wire.LanguageResult[] };
}
