// What the extension and the chat's webview say to each other.

import type {
  Approval,
  Completions,
  Event,
  GoalState,
  Image,
  Status,
  TaskState,
} from '../protocol';

export interface Chip {
  id: string;
  kind: 'active' | 'file' | 'comment';
  label: string;
}

/** Everything that the chat shows beside the transcript. */
export interface Surroundings {
  /** Why the server is not running. */
  stopped?: string;
  hasFolder: boolean;
  status?: Status;
  isWorking: boolean;
  activity?: string;
  /** Those that hold the agent up. */
  approvals: Approval[];
  trust?: Approval;
  goal?: GoalState;
  tasks: TaskState[];
  chips: Chip[];
  changes: { files: number; added: number; removed: number };
}

/** What denying is called, where that is not "Deny". */
export const DENIALS: Partial<Record<Approval['kind'], string>> = {
  plan: 'Send back',
  trust: 'Not now',
};

export type ToChat =
  | { type: 'history'; events: Event[] }
  | { type: 'events'; events: Event[] }
  | { type: 'surroundings'; surroundings: Surroundings }
  | { type: 'draft'; text: string; images?: Image[] }
  | { type: 'announce'; what: 'reply' | 'notice' }
  | { type: 'focus' }
  | { type: 'completions'; text: string; completions: Completions };

/** The commands that the chat has buttons for. It can run no others. */
export const CHAT_ACTIONS = [
  'cancel',
  'changeEffort',
  'changeMode',
  'changeModel',
  'clearGoal',
  'keepAll',
  'moveToBackground',
  'openFolder',
  'pauseGoal',
  'restart',
  'resume',
  'resumeGoal',
  'revertAll',
  'reviewChanges',
  'setApiKey',
  'showLog',
] as const;
export type ChatAction = (typeof CHAT_ACTIONS)[number];

export type TaskAction = 'open' | 'tell' | 'stop';

export type FromChat =
  | { type: 'ready' }
  | { type: 'focused'; hasFocus: boolean }
  | { type: 'prompt'; text: string; queue: boolean; images: Image[] }
  | { type: 'complete'; text: string }
  | { type: 'approve'; id: number; choice?: string; text?: string }
  | { type: 'reject'; id: number; comment?: string }
  | { type: 'showDiff'; id: number }
  | { type: 'openPlan'; id: number }
  | { type: 'task'; action: TaskAction; id: string }
  | { type: 'removeChip'; id: string }
  | { type: 'openFile'; reference: string }
  | { type: 'copy'; text: string }
  | { type: 'action'; action: ChatAction };
