// The server's hands in the editor: text, edits, the disk and other language servers.

import * as vscode from 'vscode';
import type { Server } from '../server/server';
import { Diagnostics } from './diagnostics';
import { reload, save } from './disk';
import { Documents } from './documents';
import { applyEdit } from './edits';
import { languageRequest } from './language';
import { Reports } from './reports';
import { Tabs } from './tabs';

export function connectBridge(server: Server): vscode.Disposable {
  const tabs = new Tabs();
  const documents = new Documents(server, tabs);
  const reports = new Reports();
  const diagnostics = new Diagnostics(server, reports, tabs);

  server.middleware.workspace = {
    handleApplyEdit: ({ edit }) => applyEdit(edit).finally(() => server.flushed()),
  };
  server.middleware.handleDiagnostics = (uri, own, next) => {
    void reports.expectOwn(uri);
    next(uri, own);
  };
  server.handle('tandem/save', save);
  server.handle('tandem/reload', reload);
  server.handle('tandem/diagnostics', (params) => diagnostics.check(params));
  server.handle('tandem/languageRequest', (request) => languageRequest(request, tabs));
  return vscode.Disposable.from(tabs, documents, reports);
}
