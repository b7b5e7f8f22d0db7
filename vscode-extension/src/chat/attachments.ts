// What goes with the next prompt: the file in view, attached text and line comments.

import { basename } from 'node:path';
import * as vscode from 'vscode';
import { place } from '../bridge/convert';
import { Owner } from '../owner';
import type { PromptOptions } from '../protocol';
import type { LineComments } from '../review/comments';
import type { Server } from '../server/server';
import type { Chip } from './messages';

interface Attachment {
  uri: vscode.Uri;
  range?: vscode.Range;
}

export class Attachments extends Owner {
  private readonly attached = new Map<string, Attachment>();
  /** The file in view, if the person removed its chip. */
  private withheld: string | undefined;
  /** Removes what went with the last prompt. */
  private clearSent: (() => void) | undefined;
  private readonly changes = this.own(new vscode.EventEmitter<void>());
  readonly onChange = this.changes.event;

  constructor(
    private readonly server: Server,
    private readonly comments: LineComments,
  ) {
    super();
    const announce = () => {
      this.changes.fire();
    };
    this.own(comments.onChange(announce));
    this.own(
      server.onEvent(({ type }) => {
        // A resumed conversation's prompts took nothing.
        if (type === 'user' || type === 'held') this.clearSent?.();
        if (type === 'user' || type === 'held' || type === 'conversation')
          this.clearSent = undefined;
      }),
    );
    this.own(vscode.window.onDidChangeTextEditorSelection(announce));
    this.own(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor && editor.document.uri.toString() !== this.withheld) this.withheld = undefined;
        announce();
      }),
    );
  }

  get chips(): Chip[] {
    const active = this.active();
    const threads = [...this.comments.pending];
    return [
      ...(active ? [{ id: 'active', kind: 'active', label: label(active) } as const] : []),
      ...[...this.attached].map(([id, one]) => ({ id, kind: 'file', label: label(one) }) as const),
      ...threads.map(
        ([thread, text], index) =>
          ({ id: `comment ${index}`, kind: 'comment', label: `${label(thread)} ${text}` }) as const,
      ),
    ];
  }

  add(uri: vscode.Uri, selection?: vscode.Range): void {
    const range = selection?.isEmpty ? undefined : selection;
    this.attached.set(JSON.stringify(place(uri, range)), { uri, range });
    this.changes.fire();
  }

  remove(id: string): void {
    if (id === 'active') this.withheld = this.active()?.uri.toString();
    const thread = [...this.comments.pending.keys()].find((_, index) => id === `comment ${index}`);
    if (thread) this.comments.remove(thread);
    this.attached.delete(id);
    this.changes.fire();
  }

  /** Sends a prompt with everything attached. That stays until the server takes it: `/mode` does not. */
  async send(text: string, options?: PromptOptions): Promise<void> {
    const [active, attached, threads] = [
      this.active(),
      [...this.attached],
      [...this.comments.pending.keys()],
    ];
    this.clearSent = () => {
      for (const [id] of attached) this.attached.delete(id);
      for (const thread of threads) this.comments.remove(thread);
      this.changes.fire();
    };
    await this.server.execute('tandem.prompt', text, {
      active: active ? place(active.uri, active.range) : null,
      attach: attached.map(([, { uri, range }]) => place(uri, range)),
      comments: this.comments.all,
      ...options,
    });
  }

  private active(): Attachment | undefined {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== 'file') return undefined;
    const { uri } = editor.document;
    return uri.toString() === this.withheld ? undefined : { uri, range: editor.selection };
  }
}

function label({ uri, range }: Attachment): string {
  const name = basename(uri.path);
  if (!range || range.isEmpty) return name;
  const first = range.start.line + 1;
  const last = range.end.line + (range.end.character > 0 ? 1 : 0);
  return last > first ? `${name}:${first}-${last}` : `${name}:${first}`;
}
