// VS Code's opinion of the workspace, for the server.

import * as vscode from 'vscode';

/** Read once, because a change takes effect only in a new window. */
const hasOpinion = vscode.workspace.getConfiguration('security.workspace.trust').get('enabled');

/** `undefined` with Workspace Trust off, when VS Code calls every folder trusted unasked. */
export function isTrusted(): boolean | undefined {
  return hasOpinion === false ? undefined : vscode.workspace.isTrusted;
}
