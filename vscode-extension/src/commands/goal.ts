// Commands for the goal that is set.

import * as vscode from 'vscode';
import type { Actions, Parts } from './parts';

export function goalCommands({ server, session }: Parts): Actions {
  const run = (word: string) => server.execute('tandem.prompt', `/goal ${word}`);
  return {
    pauseGoal: () => run('pause'),
    resumeGoal: () => run('resume'),
    clearGoal: () => run('clear'),

    manageGoal: async () => {
      const { goal } = session;
      if (!goal) throw new Error('No goal is set.');
      const picked = await vscode.window.showQuickPick(
        [goal.paused ? 'Resume' : 'Pause', 'Clear'],
        { title: 'Goal', placeHolder: goal.condition },
      );
      if (picked) await run(picked.toLowerCase());
    },
  };
}
