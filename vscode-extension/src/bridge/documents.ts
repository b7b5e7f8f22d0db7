// Text sync for the files that the person has open or has left unsaved. The client's own would
// also report files that were loaded only to be checked, and edits to those belong on the disk.

import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { Owner } from '../owner';
import type { Server } from '../server/server';
import type { Tabs } from './tabs';

export class Documents extends Owner {
  /** With the version that the server has. */
  private readonly synced = new Map<vscode.TextDocument, number>();

  constructor(
    private readonly server: Server,
    private readonly tabs: Tabs,
  ) {
    super();
    const { workspace, window } = vscode;
    this.own(
      server.onPhase(() => {
        this.synced.clear();
        this.reconcile();
      }),
    );
    this.own(workspace.onDidChangeTextDocument(this.changed, this));
    this.own(workspace.onDidSaveTextDocument(this.saved, this));
    this.own(workspace.onDidOpenTextDocument(this.reconcile, this));
    this.own(workspace.onDidCloseTextDocument(this.reconcile, this));
    this.own(window.tabGroups.onDidChangeTabs(this.reconcile, this));
    this.own(window.onDidChangeVisibleTextEditors(this.reconcile, this));
  }

  private reconcile(): void {
    if (this.server.phase.name !== 'running') return;
    const shown = this.tabs.shown();
    const open = new Set(
      vscode.workspace.textDocuments.filter(
        ({ uri, isDirty }) => uri.scheme === 'file' && (isDirty || shown.has(uri.toString())),
      ),
    );
    for (const document of this.synced.keys()) {
      if (open.has(document)) continue;
      this.synced.delete(document);
      const params = this.server.converter.asCloseTextDocumentParams(document);
      this.server.notify(lsp.DidCloseTextDocumentNotification.type, params);
    }
    for (const document of open) {
      if (this.synced.has(document)) continue;
      this.synced.set(document, document.version);
      const params = this.server.converter.asOpenTextDocumentParams(document);
      this.server.notify(lsp.DidOpenTextDocumentNotification.type, params);
    }
  }

  private changed(change: vscode.TextDocumentChangeEvent): void {
    const { document, contentChanges } = change;
    const { uri, version } = document;
    if (uri.scheme !== 'file') return;
    if ((this.synced.get(document) ?? version) === version) {
      // It may have become modified, or clean.
      this.reconcile();
      return;
    }
    this.synced.set(document, version);
    // A change of line endings is a new version that lists no changes.
    const params =
      contentChanges.length > 0
        ? this.server.converter.asChangeTextDocumentParams(change, uri, version)
        : this.server.converter.asChangeTextDocumentParams(document);
    this.server.notify(lsp.DidChangeTextDocumentNotification.type, params);
  }

  private saved(document: vscode.TextDocument): void {
    if (!this.synced.has(document)) return;
    const params = this.server.converter.asSaveTextDocumentParams(document);
    this.server.notify(lsp.DidSaveTextDocumentNotification.type, params);
  }
}
