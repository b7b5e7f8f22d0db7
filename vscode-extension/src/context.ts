import * as vscode from 'vscode';

/** Sets `tandem.NAME` for the `when` clauses of package.json. */
export function setContext(name: string, value: boolean): void {
  void vscode.commands.executeCommand('setContext', `tandem.${name}`, value);
}
