// What the server has said of the conversation, kept for views that open later.

import * as vscode from 'vscode';
import { setContext } from './context';
import { messageOf } from './errors';
import { Owner } from './owner';
import type { Approval, Event, GoalState, Status, TaskState } from './protocol';
import type { Phase, Server } from './server/server';

const CONVERSATION = 'conversation';
/** Events that leave nothing in the transcript. */
const FLEETING: Event['type'][] = [
  'status',
  'approval',
  'changes',
  'draft',
  'activity',
  'open',
  'tasks',
];

export class Session extends Owner {
  status: Status | undefined;
  isWorking = false;
  /** What the agent is busy with, where the transcript does not show it. */
  activity: string | undefined;
  tasks: TaskState[] = [];
  readonly approvals = new Map<number, Approval>();

  private transcript: Event[] = [];
  private stillReplayed = 0;
  /** What this server started with. */
  private firstStatus: Status | undefined;
  /** The slash commands that bring the next server to where a crashed one was. */
  private recovery: string[] = [];
  private readonly events = this.own(new vscode.EventEmitter<{ event: Event; isLive: boolean }>());
  private readonly changes = this.own(new vscode.EventEmitter<void>());
  /** An event is live unless it is the history of a resumed conversation. */
  readonly onEvent = this.events.event;
  /** The phase, the status, the approvals, the activity or `isWorking` changed. */
  readonly onChange = this.changes.event;

  constructor(
    private readonly server: Server,
    private readonly memory: vscode.Memento,
  ) {
    super();
    this.own(server.onEvent(this.receive, this));
    this.own(server.onPhase(this.enter, this));
  }

  get phase(): Phase {
    return this.server.phase;
  }

  /** The approvals that hold the agent up. */
  get waiting(): Approval[] {
    return [...this.approvals.values()].filter(({ kind }) => kind !== 'trust');
  }

  get trust(): Approval | undefined {
    return [...this.approvals.values()].findLast(({ kind }) => kind === 'trust');
  }

  get goal(): GoalState | undefined {
    return this.phase.name === 'running' ? (this.status?.goal ?? undefined) : undefined;
  }

  /** How much has arrived of the text or the thinking that is being written. */
  get growingLength(): number {
    const last = this.transcript.at(-1);
    return last?.type === 'text' || last?.type === 'thinking' ? last.delta.length : 0;
  }

  /** The events that rebuild the chat. */
  history(): Event[] {
    return [...this.transcript];
  }

  private receive(event: Event): void {
    const isLive = this.stillReplayed === 0;
    if (!isLive) this.stillReplayed -= 1;
    this.record(event);
    const activity = event.type === 'activity' ? event.text : undefined;
    const hasChanged = this.follow(event) || activity !== this.activity;
    this.activity = activity;
    this.events.fire({ event, isLive });
    if (hasChanged) this.announce();
  }

  private record(event: Event): void {
    const last = this.transcript.at(-1);
    if (event.type === 'conversation') {
      this.transcript = [];
    } else if ((event.type === 'text' || event.type === 'thinking') && last?.type === event.type) {
      this.transcript[this.transcript.length - 1] = { ...last, delta: last.delta + event.delta };
    } else if (!FLEETING.includes(event.type)) {
      this.transcript.push(event);
    }
  }

  private follow(event: Event): boolean {
    switch (event.type) {
      case 'conversation':
        this.stillReplayed = event.replayed;
        this.remember(event.id);
        this.tasks = [];
        return true;
      case 'tasks':
        // It comes ten times a second, and only the chat shows it.
        this.tasks = event.tasks;
        return false;
      case 'status':
        this.status = event;
        this.firstStatus ??= event;
        if (event.conversation) this.remember(event.conversation);
        return true;
      case 'turnStarted':
      case 'turnEnded':
        this.isWorking = event.type === 'turnStarted';
        return true;
      case 'approval':
        this.approvals.set(event.id, event);
        return true;
      case 'approvalEnded':
        return this.approvals.delete(event.id);
      default:
        return false;
    }
  }

  private remember(id: string | null | undefined): void {
    if (id !== this.memory.get(CONVERSATION)) void this.memory.update(CONVERSATION, id);
  }

  private enter(phase: Phase): void {
    if (phase.name === 'running') {
      this.begin().catch((error: unknown) => {
        this.server.log.warn(`Resuming the conversation: ${messageOf(error)}`);
      });
    } else {
      this.recovery = phase.name === 'starting' && phase.afterCrash ? this.choices() : [];
      this.firstStatus = undefined;
      this.stillReplayed = 0;
      this.activity = undefined;
      this.tasks = [];
      this.approvals.clear();
      if (this.isWorking) {
        this.receive({ type: 'turnEnded', reason: 'failed', message: 'The server stopped.' });
      }
    }
    this.announce();
  }

  private async begin(): Promise<void> {
    const id = this.memory.get<string>(CONVERSATION);
    // If it is gone, the next window need not try again.
    this.remember(undefined);
    const commands = id ? [`/resume ${id}`, ...this.recovery] : this.recovery;
    await Promise.all(commands.map((command) => this.server.execute('tandem.prompt', command)));
  }

  /** What the person has changed since the server started, as slash commands. */
  private choices(): string[] {
    return (['mode', 'model', 'effort'] as const).flatMap((name) => {
      const value = this.status?.[name];
      return value && value !== this.firstStatus?.[name] ? `/${name} ${value}` : [];
    });
  }

  private announce(): void {
    setContext('working', this.isWorking);
    setContext('waiting', this.waiting.length > 0);
    setContext('asksForTrust', this.trust !== undefined);
    setContext('goalActive', this.goal?.paused === false);
    setContext('goalPaused', this.goal?.paused === true);
    setContext('hasModel', Boolean(this.status?.model));
    this.changes.fire();
  }
}
