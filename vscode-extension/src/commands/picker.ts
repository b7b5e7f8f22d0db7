// Picks the argument of a slash command from the server's completions.

import * as vscode from 'vscode';
import { showError, withoutIcons } from '../errors';
import type { Server } from '../server/server';

interface Item extends vscode.QuickPickItem {
  argument: string;
}

export interface Question {
  command: string;
  title: string;
  placeholder: string;
  current?: string | null;
  /** Whether what the person types may be the answer. */
  isOpen?: boolean;
}

export async function pickArgument(
  server: Server,
  question: Question,
): Promise<string | undefined> {
  const { command, title, placeholder, current, isOpen } = question;
  const choices = async (typed: string): Promise<Item[]> => {
    // The server matches one word, loosely, and lists only its best. The picker narrows those.
    const [word = ''] = typed.trim().split(/\s+/);
    const { items } = await server.request('tandem/complete', { text: `/${command} ${word}` });
    const listed = items.map(({ text, label, detail }) => ({
      argument: text.trim(),
      label: withoutIcons(label),
      description: withoutIcons(detail ?? ''),
      iconPath: current
        ? new vscode.ThemeIcon(text.trim() === current ? 'check' : 'blank')
        : undefined,
    }));
    const isNew = isOpen && word && !listed.some(({ argument }) => argument === word);
    return isNew ? [...listed, { argument: word, label: word, description: 'as typed' }] : listed;
  };

  const items = await choices('');
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), {
    title,
    placeholder,
    items,
    matchOnDescription: true,
  });
  picker.onDidChangeValue((typed) => {
    choices(typed).then((items) => {
      if (picker.value === typed) picker.items = items;
    }, showError);
  });
  try {
    return await new Promise((resolve) => {
      picker.onDidAccept(() => {
        resolve(picker.selectedItems[0]?.argument);
      });
      picker.onDidHide(() => {
        resolve(undefined);
      });
      picker.show();
    });
  } finally {
    picker.dispose();
  }
}
