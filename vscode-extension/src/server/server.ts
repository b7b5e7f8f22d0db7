// The one owner of the server process: starts it, restarts it after a crash, and talks to it.

import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { messageOf } from '../errors';
import { Owner } from '../owner';
import type { ApprovalId, Commands, EditorRequests, Event, ServerRequests } from '../protocol';
import { createClient } from './client';
import { affectsLaunch, executable } from './launch';

const MOST_CRASHES = 3;
const CRASHES_COUNT_FOR_MS = 60_000;

export type Phase =
  | { name: 'starting'; afterCrash?: boolean }
  | { name: 'running' }
  | { name: 'stopped'; reason: string };

export class Server extends Owner {
  readonly log = this.own(vscode.window.createOutputChannel('Tandem', { log: true }));
  /** Filled in by the bridge before the first start. */
  readonly middleware: lsp.Middleware = {};
  phase: Phase = { name: 'starting' };

  private readonly phases = this.own(new vscode.EventEmitter<Phase>());
  private readonly events = this.own(new vscode.EventEmitter<Event>());
  private readonly diffs = this.own(new vscode.EventEmitter<ApprovalId>());
  readonly onPhase = this.phases.event;
  readonly onEvent = this.events.event;
  readonly onShowDiff = this.diffs.event;

  private readonly handlers = new Map<string, (params: never) => Promise<unknown>>();
  private client: lsp.LanguageClient | undefined;
  private transition = Promise.resolve();
  private outbox = Promise.resolve();
  private crashes: number[] = [];
  /** The other version of the server that the person has been told of. */
  private told: string | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {
    super();
    this.own(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (affectsLaunch(change)) void this.offerRestart();
      }),
    );
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()));
  }

  /** `prepare` runs while no server does, to change what the next one starts with. */
  restart(prepare?: () => Promise<void>, afterCrash = false): Promise<void> {
    this.transition = this.transition.then(async () => {
      this.enter({ name: 'starting', afterCrash });
      await this.stop();
      try {
        await prepare?.();
        await this.start();
        this.enter({ name: 'running' });
      } catch (error) {
        await this.stop();
        this.enter({ name: 'stopped', reason: messageOf(error) });
      }
    });
    return this.transition;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.debug(`Stopping the server: ${messageOf(error)}`);
    });
  }

  /** Rejects with a message for the person. */
  async execute<Name extends keyof Commands>(command: Name, ...args: Commands[Name]) {
    const client = await this.ready();
    await client.sendRequest(lsp.ExecuteCommandRequest.type, { command, arguments: args });
  }

  async request<Method extends keyof ServerRequests>(
    method: Method,
    params: ServerRequests[Method]['params'],
  ): Promise<ServerRequests[Method]['result']> {
    return (await this.ready()).sendRequest(method, params);
  }

  /** Notifications leave in the order of the calls, which the client alone does not promise. */
  notify<Params>(type: lsp.ProtocolNotificationType<Params, unknown>, params: Params): void {
    const client = this.client;
    this.outbox = this.outbox
      .then(() => client?.sendNotification(type.method, params))
      .catch((error: unknown) => {
        this.log.warn(`${type.method} was not sent: ${messageOf(error)}`);
      });
  }

  flushed(): Promise<void> {
    return this.outbox;
  }

  /** The answer follows the notifications that the handler caused. */
  handle<Method extends keyof EditorRequests>(
    method: Method,
    handler: (
      params: EditorRequests[Method]['params'],
    ) => Promise<EditorRequests[Method]['result']>,
  ): void {
    this.handlers.set(method, handler);
  }

  /** For code that converts between VS Code's types and LSP's while answering the server. */
  get converter(): lsp.Code2ProtocolConverter {
    if (!this.client) throw new Error('The server is not running.');
    return this.client.code2ProtocolConverter;
  }

  private async start(): Promise<void> {
    const client = createClient(await executable(this.context), {
      log: this.log,
      middleware: this.middleware,
      flushed: () => this.flushed(),
      closed: () => {
        if (this.client === client && this.phase.name === 'running') this.recover();
      },
    });
    client.onNotification('tandem/event', (event: Event) => {
      if (this.client === client) this.events.fire(event);
    });
    client.onNotification('tandem/showDiff', (approval: ApprovalId) => {
      this.diffs.fire(approval);
    });
    for (const [method, handler] of this.handlers) {
      client.onRequest(method, (params: never) => handler(params).finally(() => this.flushed()));
    }
    this.client = client;
    await client.start();
    this.checkVersion(client.initializeResult?.serverInfo?.version);
  }

  private checkVersion(server = '?'): void {
    const { version } = this.context.extension.packageJSON as { version: string };
    if (server === version || server === this.told) return;
    this.told = server;
    void vscode.window.showWarningMessage(
      `Tandem's extension is ${version} and its server ${server}. Update the older one, or remove the setting tandem.serverPath.`,
    );
  }

  /** What is sent as the phase becomes `running` goes before what waited for that. */
  private async ready(): Promise<lsp.LanguageClient> {
    if (this.phase.name !== 'running') await this.transition;
    await this.outbox;
    if (this.client && this.phase.name === 'running') return this.client;
    throw new Error(
      this.phase.name === 'stopped' ? this.phase.reason : 'The server is restarting.',
    );
  }

  private recover(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((at) => now - at < CRASHES_COUNT_FOR_MS), now];
    if (this.crashes.length > MOST_CRASHES) {
      this.enter({ name: 'stopped', reason: 'The server keeps stopping. The log may say why.' });
      return;
    }
    void vscode.window.showWarningMessage("The agent's server stopped, and is being restarted.");
    void this.restart(undefined, true);
  }

  private async offerRestart(): Promise<void> {
    if (this.phase.name === 'starting') return;
    const message = 'The new settings apply when the agent restarts.';
    if (
      this.phase.name === 'stopped' ||
      (await vscode.window.showInformationMessage(message, 'Restart'))
    ) {
      await this.restart();
    }
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.phases.fire(phase);
  }
}
