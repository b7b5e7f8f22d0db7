// Proposed edits in the diff editor. The right side is editable, and each change to it is sent as
// an amendment. Only a command answers the approval: saving and closing do not.

import { randomUUID } from 'node:crypto';
import { basename, posix } from 'node:path';
import * as vscode from 'vscode';
import { allTabs, findDocument, uriOf } from '../bridge/tabs';
import { messageOf, showError } from '../errors';
import { Owner } from '../owner';
import { workspaceUri } from '../paths';
import type { Approval, Event, ProposedFile } from '../protocol';
import type { Server } from '../server/server';
import { freeColumn } from '../windows';
import { ScratchFiles } from './scratch';

const SCHEME = 'tandem-proposal';

interface Pane {
  id: number;
  revision: number;
  path: string;
  before: vscode.Uri;
  after: vscode.Uri;
}

export class Proposals extends Owner {
  private readonly files = new ScratchFiles();
  private readonly pending = new Set<number>();
  private panes: Pane[] = [];
  /** Tabs open and close one step at a time, so that an answer cannot overtake its diff. */
  private steps = Promise.resolve();

  constructor(
    private readonly server: Server,
    private readonly isChatFocused: () => boolean,
  ) {
    super();
    this.own(
      vscode.workspace.registerFileSystemProvider(SCHEME, this.files, { isCaseSensitive: true }),
    );
    this.own(vscode.workspace.onDidChangeTextDocument(this.amend, this));
    this.own(server.onEvent(this.follow, this));
    this.own(server.onShowDiff(({ id }) => void this.show(id)));
    this.own(
      server.onPhase(({ name }) => {
        if (name === 'running') return;
        this.pending.clear();
        void this.step(() => this.close(() => true));
      }),
    );
  }

  /** The approval that a diff editor shows. */
  approvalAt(uri: vscode.Uri | undefined): number | undefined {
    return this.paneAt(uri)?.id;
  }

  show(id: number): Promise<void> {
    return this.step(() => this.open(id, { viewColumn: this.columnOf(id) }));
  }

  async decideHunk({ document, selection }: vscode.TextEditor, accept: boolean): Promise<void> {
    const pane = this.paneAt(document.uri);
    if (!pane) throw new Error('Put the cursor in a proposed change.');
    const { files } = await this.server.request('tandem/proposal', { id: pane.id });
    const hunks = files.find(({ path }) => path === pane.path)?.hunks ?? [];
    const isAfter = document.uri.toString() === pane.after.toString();
    let shift = 0;
    const hunk = hunks.find((hunk) => {
      const [start, lines] = isAfter ? [hunk.line + shift, hunk.new] : [hunk.line, hunk.old];
      shift += hunk.new.length - hunk.old.length;
      return (
        start <= selection.active.line && selection.active.line < start + Math.max(lines.length, 1)
      );
    });
    if (!hunk) throw new Error('Put the cursor in a proposed change.');
    await this.server.execute('tandem.hunk', pane.id, hunk.id, accept);
  }

  private follow(event: Event): void {
    if (event.type === 'approval' && event.diff) {
      void this.step(
        this.pending.has(event.id) ? () => this.refresh(event.id) : () => this.offer(event),
      );
      this.pending.add(event.id);
    } else if (event.type === 'approvalEnded' && this.pending.delete(event.id)) {
      void this.step(() => this.close((pane) => pane?.id === event.id));
    }
  }

  private async offer({ id }: Approval): Promise<void> {
    if (!vscode.workspace.getConfiguration('tandem').get('openProposals')) return;
    await this.open(id, { viewColumn: freeColumn(this.isChatFocused()), preserveFocus: true });
  }

  /** A decided hunk makes a new revision, which replaces the diffs of the old one. */
  private async refresh(id: number): Promise<void> {
    const shown = this.panes.find((pane) => pane.id === id);
    if (!shown || !this.pending.has(id)) return;
    const { revision } = await this.server.request('tandem/proposal', { id });
    if (revision === shown.revision) return;
    const viewColumn = this.columnOf(id);
    const preserveFocus = this.approvalAt(vscode.window.activeTextEditor?.document.uri) !== id;
    if (viewColumn) await this.open(id, { viewColumn, preserveFocus });
    await this.close((pane) => pane?.id === id && pane.revision === shown.revision);
  }

  private async open(id: number, options: vscode.TextDocumentShowOptions): Promise<void> {
    if (!this.pending.has(id)) return;
    const { revision, files } = await this.server.request('tandem/proposal', { id });
    // Backwards, to end with the first file in front.
    for (const file of files.toReversed()) {
      const { before, after } = this.paneFor(id, revision, file);
      const title = `${basename(file.path)} (Proposed)`;
      const viewColumn = this.columnOf(id) ?? options.viewColumn;
      await vscode.commands.executeCommand('vscode.diff', before, after, title, {
        ...options,
        viewColumn,
        preview: false,
      });
    }
  }

  private paneFor(id: number, revision: number, file: ProposedFile): Pane {
    const { path } = file;
    const known = this.panes.find(
      (pane) => pane.id === id && pane.revision === revision && pane.path === path,
    );
    const shown = posix.join('/', vscode.workspace.asRelativePath(workspaceUri(path)));
    const side = () => vscode.Uri.from({ scheme: SCHEME, path: shown, query: randomUUID() });
    const pane = known ?? { id, revision, path, before: side(), after: side() };
    if (!known) this.panes.push(pane);
    if (!findDocument(pane.after)) {
      // With a byte-order mark, so that `files.encoding` does not apply.
      this.files.put(
        pane.before,
        Buffer.from(`\uFEFF${file.before}`),
        vscode.FilePermission.Readonly,
      );
      this.files.put(pane.after, Buffer.from(`\uFEFF${file.after}`));
    }
    return pane;
  }

  /** A tab that an earlier window left behind has no pane. */
  private async close(isOver: (pane: Pane | undefined) => boolean): Promise<void> {
    const tabs = () =>
      allTabs().filter((tab) => uriOf(tab)?.scheme === SCHEME && isOver(this.paneAt(uriOf(tab))));
    const over = this.panes.filter(isOver);
    // An unsaved side would make VS Code ask.
    for (const { after } of over) await findDocument(after)?.save();
    await vscode.window.tabGroups.close(tabs(), true);
    this.panes = this.panes.filter((pane) => !over.includes(pane));
    for (const uri of over.flatMap(({ before, after }) => [before, after])) this.files.delete(uri);
  }

  private amend({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const pane = this.paneAt(document.uri);
    if (!pane || !this.pending.has(pane.id) || contentChanges.length === 0) return;
    if (document.uri.toString() !== pane.after.toString()) return;
    this.server
      .execute('tandem.amend', pane.id, pane.revision, pane.path, document.getText())
      .catch(showError);
  }

  private paneAt(uri: vscode.Uri | undefined): Pane | undefined {
    if (uri?.scheme !== SCHEME) return undefined;
    return this.panes.find(({ before, after }) => [before.query, after.query].includes(uri.query));
  }

  private columnOf(id: number): vscode.ViewColumn | undefined {
    return allTabs().find((tab) => this.approvalAt(uriOf(tab)) === id)?.group.viewColumn;
  }

  private step(work: () => Promise<void>): Promise<void> {
    this.steps = this.steps.then(work).catch((error: unknown) => {
      this.server.log.warn(`Showing a proposal: ${messageOf(error)}`);
    });
    return this.steps;
  }
}
