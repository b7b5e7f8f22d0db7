// Shows files for the server, never in place of an editor that the person may be typing in.

import * as vscode from 'vscode';
import { workspaceUri } from './paths';

export function freeColumn(isChatFocused: boolean): vscode.ViewColumn {
  const isFree = isChatFocused || !vscode.window.tabGroups.activeTabGroup.activeTab;
  return isFree ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
}

export async function showFile(
  path: string,
  focus: boolean,
  isChatFocused: boolean,
): Promise<void> {
  const uri = workspaceUri(path);
  const shown = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === uri.toString(),
  );
  if (shown && !focus) return;
  await vscode.window.showTextDocument(uri, {
    viewColumn: shown?.viewColumn ?? freeColumn(focus || isChatFocused),
    preserveFocus: !focus,
    preview: false,
  });
}
