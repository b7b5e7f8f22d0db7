// Registers `tandem.action.*`. The client registers the server's own `tandem.*` commands.

import * as vscode from 'vscode';
import { showError } from '../errors';
import { approvalCommands } from './approvals';
import { conversationCommands } from './conversation';
import { goalCommands } from './goal';
import { setApiKey } from './keys';
import type { Actions, Parts } from './parts';
import { promptCommands } from './prompts';
import { reviewCommands } from './review';

export function registerCommands(parts: Parts): vscode.Disposable {
  const actions: Actions = {
    ...promptCommands(parts),
    ...conversationCommands(parts),
    ...goalCommands(parts),
    ...approvalCommands(parts),
    ...reviewCommands(parts),
    setApiKey: () => setApiKey(parts),
    openFolder: () => vscode.commands.executeCommand('vscode.openFolder'),
    restart: () => parts.server.restart(),
    showLog: () => {
      parts.server.log.show();
    },
  };
  const register = ([name, action]: [string, Actions[string]]) =>
    vscode.commands.registerCommand(`tandem.action.${name}`, async (...args: never[]) => {
      try {
        await action(...args);
      } catch (error) {
        showError(error);
      }
    });
  return vscode.Disposable.from(...Object.entries(actions).map(register));
}
