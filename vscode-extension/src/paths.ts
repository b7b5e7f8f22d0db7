// The server names files by their real paths. VS Code names them as the folder was opened.

import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import * as vscode from 'vscode';

export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** The URI under which the workspace shows a file, so that it does not open a second time. */
export function workspaceUri(path: string): vscode.Uri {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const root = realPath(uri.fsPath) + sep;
    if (path.startsWith(root)) return vscode.Uri.joinPath(uri, path.slice(root.length));
  }
  return vscode.Uri.file(path);
}
