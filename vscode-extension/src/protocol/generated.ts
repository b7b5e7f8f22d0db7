// Written by `npm run generate` from `tandem protocol`. Do not edit.

export type Tandem = unknown;
export type Event =
  | {
      type: 'conversation';
      id?: string | null;
      /**
       * The conversation so far. On the wire these follow as events of their own.
       */
      replayed: number;
    }
  | (Status & {
      type: 'status';
    })
  | {
      type: 'turnStarted';
    }
  | {
      type: 'user';
      text: string;
      attached: string[];
    }
  | {
      type: 'held';
      text: string;
      queued: boolean;
    }
  | {
      type: 'taken';
      text: string;
    }
  | {
      type: 'unsent';
      text: string;
    }
  | {
      type: 'text';
      delta: string;
    }
  | {
      type: 'thinking';
      delta: string;
    }
  | {
      type: 'replyEnded';
      kept: boolean;
    }
  | {
      type: 'toolStarted';
      id: string;
      name: string;
      title: string;
    }
  | {
      type: 'toolOutput';
      id: string;
      delta: string;
    }
  | {
      type: 'toolEnded';
      id: string;
      ok: boolean;
      summary: string;
      output: string;
      diff?: string | null;
    }
  | (Approval & {
      type: 'approval';
    })
  | {
      type: 'approvalEnded';
      id: number;
    }
  | {
      type: 'todos';
      todos: Todo[];
    }
  | {
      type: 'tasks';
      tasks: TaskState[];
    }
  | (FileChanges & {
      type: 'changes';
    })
  | {
      type: 'draft';
      text: string;
    }
  | {
      type: 'activity';
      text: string;
    }
  | {
      type: 'open';
      path: string;
      focus: boolean;
    }
  | {
      type: 'notice';
      level: Level;
      text: string;
    }
  | (Ending & {
      type: 'turnEnded';
    });
/**
 * How much runs without asking, from least to most.
 */
export type Mode = 'plan' | 'dontAsk' | 'default' | 'acceptEdits' | 'auto' | 'bypassPermissions';
/**
 * A model that lacks a level gets the nearest one that it has.
 */
export type Effort = 'none' | 'low' | 'medium' | 'high' | 'xhigh' | 'max';
export type ApprovalKind =
  'edit' | 'command' | 'access' | 'save' | 'question' | 'rewind' | 'plan' | 'trust';
export type TodoStatus = 'pending' | 'in_progress' | 'completed';
export type TaskKind =
  | 'command'
  | 'schedule'
  | 'agent'
  /**
   * On a team's list.
   */
  | 'task';
export type Level = 'info' | 'warning' | 'error';
export type Reason =
  | 'done'
  | 'cancelled'
  | 'modelError'
  | 'refusal'
  | 'turnCap'
  | 'budget'
  /**
   * By a hook, or because the goal was paused.
   */
  | 'stopped'
  /**
   * Tandem's own trouble, such as a log that cannot be written.
   */
  | 'failed';
export type TurnChoice = 'last' | number;
export type Encoding = 'utf-8' | 'utf-16' | 'utf-32';

export interface Status {
  mode: Mode;
  model?: string | null;
  conversation?: string | null;
  effort?: Effort | null;
  contextTokens: number;
  contextWindow: number;
  /**
   * The conversation's totals.
   */
  usage: Usage;
  /**
   * `None` once a model with no known price has been used.
   */
  costUsd?: number | null;
  goal?: GoalState | null;
}
/**
 * Token counts. `input` leaves out what was read from or written to the cache.
 */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}
/**
 * The goal as editors show it.
 */
export interface GoalState {
  condition: string;
  paused: boolean;
  turns: number;
  reason?: string | null;
}
export interface Approval {
  id: number;
  kind: ApprovalKind;
  title: string;
  detail?: string | null;
  diff?: string | null;
  /**
   * The text of a plan, in Markdown.
   */
  plan?: string | null;
  path?: string | null;
  line?: number | null;
  choices: Choice[];
  freeText: boolean;
}
export interface Choice {
  id: string;
  label: string;
}
export interface Todo {
  content: string;
  status: TodoStatus;
}
/**
 * Work that goes on beside the turns.
 */
export interface TaskState {
  id: string;
  kind: TaskKind;
  title: string;
  /**
   * A few words for the person.
   */
  state: string;
  /**
   * `/stop` can end it.
   */
  running: boolean;
  /**
   * The id of the agent that it belongs to.
   */
  parent?: string | null;
  /**
   * In words, such as `$0.12`.
   */
  cost?: string | null;
}
/**
 * The unreviewed hunks of one file.
 */
export interface FileChanges {
  path: string;
  label: string;
  version?: number | null;
  created: boolean;
  hunks: Unreviewed[];
}
export interface Unreviewed {
  id: number;
  line: number;
  old: string[];
  new: string[];
  turn: number;
  prompt: string;
}
export interface Ending {
  reason: Reason;
  message?: string | null;
}
export interface ProposalView {
  revision: number;
  files: ProposedFile[];
}
export interface ProposedFile {
  path: string;
  before: string;
  after: string;
  hunks: ProposedHunk[];
}
export interface ProposedHunk {
  id: number;
  /**
   * In the file as it is now.
   */
  line: number;
  old: string[];
  new: string[];
}
export interface Completions {
  /**
   * How the prompt ends. An item's text takes its place.
   */
  replace: string;
  items: Completion[];
}
export interface Completion {
  text: string;
  label: string;
  detail?: string | null;
}
export interface BufferVersion {
  uri: string;
  version: number;
}
export interface DiagnosticsParams {
  uris: string[];
  limitMs: number;
}
export interface LanguageRequestParams {
  uri: string;
  method: string;
  params: unknown;
}
export interface ApprovalId {
  id: number;
}
export interface Done {
  done: boolean;
  reason?: string | null;
}
export interface BaselineParams {
  uri: string;
  turn?: number | null;
}
export interface Text {
  text: string;
}
export interface PromptOptions {
  /**
   * @default false
   */
  queue?: boolean;
  /**
   * Absent means the document last used, and null means none.
   */
  active?: Place | null;
  attach?: Place[];
  comments?: LineComment[];
  /**
   * @default []
   */
  diagnostics?: unknown[];
  /**
   * @default []
   */
  images?: Image[];
}
export interface Place {
  uri: string;
  range?: Range | null;
}
export interface Range {
  start: Position;
  end: Position;
}
export interface Position {
  line: number;
  character: number;
}
export interface LineComment {
  uri: string;
  range?: Range | null;
  text: string;
}
export interface Image {
  mediaType: string;
  /**
   * Base64.
   */
  data: string;
}
/**
 * A misspelt key would choose everything, so none is ignored.
 */
export interface ReviewSelector {
  uri?: string | null;
  hunk?: number | null;
  line?: number | null;
  turn?: TurnChoice | null;
}
export interface DiagnosticsReport {
  /**
   * The URIs that no server handles.
   */
  unchecked: string[];
  /**
   * The URIs with no report on their present text.
   */
  notReady: string[];
  /**
   * LSP diagnostics, by URI.
   */
  diagnostics: {
    [k: string]: unknown[];
  };
}
/**
 * One server's answer.
 */
export interface LanguageResult {
  /**
   * @default null
   */
  result?: unknown;
  /**
   * @default "utf-16"
   */
  encoding?: Encoding;
}
