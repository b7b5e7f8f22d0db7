// Unreviewed changes in the diff editors: the server's baseline beside the real file.

import { basename } from 'node:path';
import * as vscode from 'vscode';
import { Owner } from '../owner';
import { workspaceUri } from '../paths';
import type { ReviewSelector } from '../protocol';
import type { Server } from '../server/server';
import type { Changes } from './changes';

const SCHEME = 'tandem-baseline';

export class ReviewDiffs extends Owner {
  constructor(
    server: Server,
    private readonly changes: Changes,
  ) {
    super();
    const outdated = this.own(new vscode.EventEmitter<vscode.Uri>());
    this.own(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: outdated.event,
        provideTextDocumentContent: async ({ path, query }) => {
          const params = {
            uri: vscode.Uri.file(path).toString(),
            turn: query ? Number(query) : undefined,
          };
          return (await server.request('tandem/baseline', params)).text;
        },
      }),
    );
    this.own(
      changes.onChange(() => {
        if (server.phase.name !== 'running') return;
        for (const { uri } of vscode.workspace.textDocuments) {
          if (uri.scheme === SCHEME) outdated.fire(uri);
        }
      }),
    );
  }

  /** One file opens in the diff editor, and a turn or everything in the multi-file one. */
  async open({ uri, turn }: ReviewSelector): Promise<void> {
    const only = this.changes.turns.find((one) => one.turn === turn);
    const baseline = (file: vscode.Uri) =>
      file.with({ scheme: SCHEME, query: only ? String(only.turn) : '' });
    if (uri) {
      const file = vscode.Uri.parse(uri);
      const title = `${basename(file.path)} (Agent's Changes)`;
      await vscode.commands.executeCommand('vscode.diff', baseline(file), file, title);
      return;
    }
    const files = (only ?? this.changes).files.map(({ path }) => workspaceUri(path));
    if (files.length === 0) {
      void vscode.window.showInformationMessage('The agent has no unreviewed changes.');
      return;
    }
    const title = only ? `Agent: ${only.prompt}` : "Agent's Changes";
    const rows = files.map((file) => [file, baseline(file), file]);
    await vscode.commands.executeCommand('vscode.changes', title, rows);
  }
}
