// The unreviewed changes, as the server last described them.

import * as vscode from 'vscode';
import { setContext } from '../context';
import { Owner } from '../owner';
import { realPath } from '../paths';
import type { FileChanges, Unreviewed } from '../protocol';
import type { Server } from '../server/server';

/** A burst of edits redraws the marks and the views only this often. */
const REDRAW_MS = 100;

export interface Turn {
  turn: number;
  prompt: string;
  /** Each with only this turn's hunks. */
  files: FileChanges[];
}

export function countLines(files: FileChanges[]): { added: number; removed: number } {
  const hunks = files.flatMap((file) => file.hunks);
  const sum = (lines: (hunk: Unreviewed) => string[]) =>
    hunks.reduce((n, hunk) => n + lines(hunk).length, 0);
  return { added: sum((hunk) => hunk.new), removed: sum((hunk) => hunk.old) };
}

export class Changes extends Owner {
  private readonly byPath = new Map<string, FileChanges>();
  private readonly changes = this.own(new vscode.EventEmitter<void>());
  readonly onChange = this.changes.event;

  private timer: NodeJS.Timeout | undefined;

  constructor(server: Server) {
    super();
    this.own(
      server.onEvent((event) => {
        if (event.type !== 'changes') return;
        if (event.hunks.length > 0) this.byPath.set(event.path, event);
        else this.byPath.delete(event.path);
        this.announce();
      }),
    );
    this.own(
      server.onPhase(({ name }) => {
        if (name === 'running') return;
        this.byPath.clear();
        this.announce();
      }),
    );
  }

  get files(): FileChanges[] {
    return [...this.byPath.values()].sort((a, b) => a.label.localeCompare(b.label));
  }

  /** The latest first. */
  get turns(): Turn[] {
    const { files } = this;
    const prompts = new Map(
      files.flatMap(({ hunks }) => hunks.map(({ turn, prompt }) => [turn, prompt] as const)),
    );
    const filesOf = (turn: number) =>
      files
        .map((file) => ({ ...file, hunks: file.hunks.filter((hunk) => hunk.turn === turn) }))
        .filter(({ hunks }) => hunks.length > 0);
    return [...prompts]
      .map(([turn, prompt]) => ({ turn, prompt, files: filesOf(turn) }))
      .sort((a, b) => b.turn - a.turn);
  }

  of(uri: vscode.Uri): FileChanges | undefined {
    return uri.scheme === 'file' ? this.byPath.get(realPath(uri.fsPath)) : undefined;
  }

  private announce(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      setContext('hasChanges', this.byPath.size > 0);
      this.changes.fire();
    }, REDRAW_MS);
  }
}
