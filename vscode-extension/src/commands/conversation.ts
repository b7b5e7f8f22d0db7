// Commands that are slash commands underneath.

import * as vscode from 'vscode';
import type { Actions, Parts } from './parts';
import { pickArgument, type Question } from './picker';

const REWOUND = [
  { label: 'Files and conversation', argument: '' },
  { label: 'Files only', argument: ' files' },
  { label: 'Conversation only', argument: ' conversation' },
];

export function conversationCommands({ server, session, chat }: Parts): Actions {
  const run = (command: string) => server.execute('tandem.prompt', `/${command}`);
  const pickAndRun = async (question: Question) => {
    const argument = await pickArgument(server, question);
    if (argument) await run(`${question.command} ${argument}`);
    return argument;
  };
  return {
    cancel: () => server.execute('tandem.cancel'),
    moveToBackground: () => run('background'),
    undoTurn: () => run('undo'),
    newConversation: () => Promise.all([chat.focus(), run('new')]),
    changeMode: () =>
      pickAndRun({
        command: 'mode',
        title: 'Change Mode',
        placeholder: 'What may run without asking?',
        current: session.status?.mode,
      }),
    changeModel: () =>
      pickAndRun({
        command: 'model',
        title: 'Change Model',
        placeholder: 'Pick a model, or type PROVIDER/ID',
        current: session.status?.model,
        isOpen: true,
      }),
    changeEffort: () =>
      pickAndRun({
        command: 'effort',
        title: 'Change Effort',
        placeholder: 'How hard should the model think?',
        current: session.status?.effort ?? 'auto',
      }),

    resume: async () => {
      const current = session.status?.conversation;
      const placeholder = "Search this project's conversations";
      if (await pickAndRun({ command: 'resume', title: 'Resume', placeholder, current }))
        await chat.focus();
    },

    rewind: async () => {
      const placeholder = 'Go back to before which prompt?';
      const prompt = await pickArgument(server, {
        command: 'rewind',
        title: 'Rewind',
        placeholder,
      });
      if (!prompt) return;
      const what = await vscode.window.showQuickPick(REWOUND, {
        title: 'Rewind',
        placeHolder: 'What goes back?',
      });
      if (what) await run(`rewind ${prompt}${what.argument}`).then(() => chat.reveal());
    },
  };
}
