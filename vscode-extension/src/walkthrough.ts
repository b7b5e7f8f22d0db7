// Ticks the walkthrough's steps. VS Code misses a step's condition that held before it first opened.

import * as vscode from 'vscode';
import type { Changes } from './review/changes';
import type { Session } from './session';

export function followWalkthrough(
  extensionId: string,
  session: Session,
  changes: Changes,
): vscode.Disposable {
  const open = new Map([
    ['key', () => Boolean(session.status?.model)],
    ['ask', () => session.isWorking],
    ['review', () => session.waiting.length > 0 || changes.files.length > 0],
  ]);
  return session.onChange(() => {
    for (const [step, isDone] of open) {
      if (!isDone()) continue;
      open.delete(step);
      // The tick is stored even if the command fails, as it does while walkthroughs are loading.
      vscode.commands
        .executeCommand('welcome.markStepComplete', `${extensionId}#start#${step}`)
        .then(undefined, () => undefined);
    }
  });
}
