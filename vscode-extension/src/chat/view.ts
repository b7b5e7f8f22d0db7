// The chat in the side bar: feeds its webview, and relays what the person does there.

import * as vscode from 'vscode';
import { askFor } from '../commands/parts';
import { showError } from '../errors';
import { Owner } from '../owner';
import type { Event, PromptOptions } from '../protocol';
import { countLines, type Changes } from '../review/changes';
import type { Plans } from '../review/plans';
import type { Server } from '../server/server';
import type { Session } from '../session';
import { showFile } from '../windows';
import type { Attachments } from './attachments';
import { openFile } from './links';
import {
  CHAT_ACTIONS,
  type FromChat,
  type Surroundings,
  type TaskAction,
  type ToChat,
} from './messages';
import { page } from './page';

const VIEW = 'tandem.chatView';
/** A stream reaches the webview in batches, one paint each. */
const BATCH_MS = 30;
/**
 * A paint parses the whole reply and may lay all of it out, so batches grow longer as the reply does.
 * That keeps the total cost in proportion to its length.
 */
const CHARACTERS_PER_BATCH_MS = 150;

export class ChatView extends Owner implements vscode.WebviewViewProvider {
  hasFocus = false;
  private view: vscode.WebviewView | undefined;
  /** The view is resolved only some time after the command that shows it has returned. */
  private isOpening = false;
  private isReady = false;
  private batch: Event[] = [];
  private timer: NodeJS.Timeout | undefined;
  private shown = '';
  /** Messages for a webview that has yet to load. */
  private waiting: ToChat[] = [];

  constructor(
    private readonly extension: vscode.Uri,
    private readonly server: Server,
    private readonly session: Session,
    private readonly attachments: Attachments,
    private readonly changes: Changes,
    private readonly plans: Plans,
  ) {
    super();
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    this.own(vscode.window.registerWebviewViewProvider(VIEW, this, options));
    this.own(session.onEvent(this.relay, this));
    for (const part of [session, attachments, changes, plans])
      this.own(part.onChange(this.schedule, this));
  }

  get isVisible(): boolean {
    return this.view?.visible ?? this.isOpening;
  }

  /** Shows the chat and leaves the focus where it is. */
  async reveal(): Promise<void> {
    if (this.view?.visible) return;
    this.isOpening = this.view === undefined;
    await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.post({ type: 'focus' });
  }

  /** A prompt that cannot be sent goes into the chat's box, so that it is not lost. */
  async send(text: string, options?: PromptOptions): Promise<void> {
    try {
      await this.attachments.send(text, options);
    } catch (error) {
      this.post({ type: 'draft', text, images: options?.images });
      throw error;
    }
  }

  /** A plan goes back with the comments on its lines, and only a prompt can carry those. */
  deny(id: number, comment?: string): Promise<void> {
    const isPlan = this.session.approvals.get(id)?.kind === 'plan';
    return isPlan && this.attachments.chips.some(({ kind }) => kind === 'comment')
      ? this.send(comment ?? '')
      : this.server.execute('tandem.reject', id, comment);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const folder = vscode.Uri.joinPath(this.extension, 'dist');
    [this.view, this.isOpening] = [view, false];
    view.webview.options = { enableScripts: true, localResourceRoots: [folder] };
    view.webview.html = page(view.webview, folder);
    view.webview.onDidReceiveMessage((message: FromChat) => this.receive(message).catch(showError));
    view.onDidDispose(() => {
      [this.view, this.isReady, this.hasFocus] = [undefined, false, false];
    });
  }

  private relay({ event, isLive }: { event: Event; isLive: boolean }): void {
    if (isLive && (event.type === 'draft' || event.type === 'unsent')) {
      this.post({ type: 'draft', text: event.text });
      if (event.type === 'draft') void this.focus();
    }
    if (isLive && event.type === 'open')
      showFile(event.path, event.focus, this.hasFocus).catch(showError);
    if (!this.isReady) return;
    if (event.type !== 'tasks') this.batch.push(event);
    this.schedule();
    // A notice outside a turn answers a slash command.
    const isAnswer = event.type === 'notice' && !this.session.isWorking;
    if (isLive && (event.type === 'turnEnded' || isAnswer)) {
      this.flush();
      this.post({ type: 'announce', what: isAnswer ? 'notice' : 'reply' });
    }
  }

  private schedule(): void {
    const ms = Math.max(BATCH_MS, this.session.growingLength / CHARACTERS_PER_BATCH_MS);
    this.timer ??= setTimeout(() => {
      this.flush();
    }, ms);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.isReady) return;
    if (this.batch.length > 0) this.post({ type: 'events', events: this.batch.splice(0) });
    const surroundings = this.surroundings();
    const shown = JSON.stringify(surroundings);
    if (shown !== this.shown) this.post({ type: 'surroundings', surroundings });
    this.shown = shown;
  }

  private surroundings(): Surroundings {
    const { phase, status, isWorking, activity, waiting, trust, goal, tasks } = this.session;
    const { files } = this.changes;
    return {
      stopped: phase.name === 'stopped' ? phase.reason : undefined,
      hasFolder: Boolean(vscode.workspace.workspaceFolders?.length),
      status,
      isWorking,
      activity,
      approvals: waiting.map((approval) => this.plans.asEdited(approval)),
      trust,
      goal,
      tasks,
      chips: this.attachments.chips,
      changes: { files: files.length, ...countLines(files) },
    };
  }

  private post(message: ToChat): void {
    if (this.isReady) void this.view?.webview.postMessage(message);
    else this.waiting.push(message);
  }

  private begin(): void {
    [this.isReady, this.batch, this.shown] = [true, [], ''];
    this.post({ type: 'history', events: this.session.history() });
    this.flush();
    for (const message of this.waiting.splice(0)) this.post(message);
  }

  private async actOn(id: string, action: TaskAction): Promise<void> {
    const run = (command: string) => this.server.execute('tandem.prompt', command);
    if (action === 'open') return run(`/agents open ${id}`);
    if (action === 'stop') return run(`/stop ${id}`);
    const agent = this.session.tasks.find((task) => task.id === id);
    const words = await askFor(`To ${agent?.title ?? id}`, 'A message for this agent');
    if (words) await run(`/tell ${id} ${words}`);
  }

  private async receive(message: FromChat): Promise<unknown> {
    const { server } = this;
    switch (message.type) {
      case 'ready':
        return this.begin();
      case 'focused':
        return (this.hasFocus = message.hasFocus);
      case 'prompt':
        return this.send(message.text, { queue: message.queue, images: message.images });
      case 'complete': {
        const { text } = message;
        if (server.phase.name !== 'running') return;
        return this.post({
          type: 'completions',
          text,
          completions: await server.request('tandem/complete', { text }),
        });
      }
      case 'approve':
        return server.execute('tandem.approve', message.id, message.choice, message.text);
      case 'reject':
        return this.deny(message.id, message.comment);
      case 'showDiff':
        return server.execute('tandem.showDiff', message.id);
      case 'openPlan': {
        const path = this.session.approvals.get(message.id)?.path;
        return path && showFile(path, true, true);
      }
      case 'task':
        return this.actOn(message.id, message.action);
      case 'removeChip':
        return this.attachments.remove(message.id);
      case 'openFile':
        return openFile(message.reference);
      case 'copy':
        return vscode.env.clipboard.writeText(message.text);
      case 'action':
        if (!CHAT_ACTIONS.includes(message.action)) return;
        return vscode.commands.executeCommand(`tandem.action.${message.action}`);
    }
  }
}
