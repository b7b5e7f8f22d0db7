// Commands that write a prompt.

import * as vscode from 'vscode';
import { place } from '../bridge/convert';
import { otherDiagnostics } from '../bridge/reports';
import type { PromptOptions } from '../protocol';
import { askFor, fileEditor, type Actions, type Parts } from './parts';

export function promptCommands({ server, chat, attachments }: Parts): Actions {
  const send = async (text: string, options?: PromptOptions) => {
    await chat.reveal();
    await chat.send(text, options);
  };
  const askAndSend = async (command: string, title: string, placeHolder: string) => {
    const text = await askFor(title, placeHolder);
    if (text) await send(command + text);
  };
  return {
    openChat: () => chat.focus(),
    // A key binding may give the text as its argument.
    ask: (text?: unknown) =>
      typeof text === 'string'
        ? send(text)
        : askAndSend('', 'Ask the Agent', 'Ask a question or describe a change'),
    plan: () =>
      askAndSend('/plan ', 'Plan', 'What should the agent plan before it changes anything?'),
    setGoal: () => askAndSend('/goal ', 'Set Goal', 'What must be true before the agent stops?'),
    sendComments: () => send(''),

    editSelection: async () => {
      const { document, selection } = fileEditor();
      const range = selection.isEmpty
        ? document.lineAt(selection.active).rangeIncludingLineBreak
        : selection;
      const text = await askFor('Edit Selection', 'How should this change?');
      if (text) await send(`/edit ${text}`, { active: place(document.uri, range) });
    },

    fixProblems: () => {
      const { document, selection } = fileEditor();
      const problems = otherDiagnostics(document.uri).filter(
        ({ range }) => selection.isEmpty || selection.intersection(range),
      );
      const diagnostics =
        problems.length > 0 ? server.converter.asDiagnosticsSync(problems) : undefined;
      return send('/fix', { active: place(document.uri, selection), diagnostics });
    },

    // The explorer gives the file clicked and those selected. The editor's menu gives only the first.
    addToChat: (_clicked?: unknown, selected?: unknown) => {
      if (Array.isArray(selected)) {
        for (const uri of selected) if (uri instanceof vscode.Uri) attachments.add(uri);
      } else {
        const { document, selection } = fileEditor();
        attachments.add(document.uri, selection);
      }
      return chat.focus();
    },
  };
}
