import * as vscode from 'vscode';
import type { Attachments } from '../chat/attachments';
import type { ChatView } from '../chat/view';
import type { LineComments } from '../review/comments';
import type { ReviewDiffs } from '../review/diffs';
import type { Proposals } from '../review/proposals';
import type { Server } from '../server/server';
import type { Session } from '../session';

/** What commands work with. */
export interface Parts {
  context: vscode.ExtensionContext;
  server: Server;
  session: Session;
  chat: ChatView;
  attachments: Attachments;
  comments: LineComments;
  diffs: ReviewDiffs;
  proposals: Proposals;
}

/** Commands by name. What one throws is shown to the person. */
export type Actions = Record<string, (...args: never[]) => unknown>;

export function fileEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('Open a file first.');
  if (editor.document.uri.scheme !== 'file') throw new Error('Save this as a file first.');
  return editor;
}

/** `undefined` if the person wrote nothing. */
export async function askFor(title: string, placeHolder: string): Promise<string | undefined> {
  const text = await vscode.window.showInputBox({ title, placeHolder, ignoreFocusOut: true });
  return text?.trim() ? text : undefined;
}
