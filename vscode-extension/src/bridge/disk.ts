// Saving and reloading. The server has decided that nothing would be lost.

import * as vscode from 'vscode';
import type { BufferVersion, Done } from '../protocol';
import { findDocument } from './tabs';
import { waitFor } from './wait';

const RELOAD_LIMIT_MS = 5000;

export async function save({ uri, version }: BufferVersion): Promise<Done> {
  const document = findDocument(uri);
  if (!document) return failed('the file is closed');
  if (document.version !== version) return failed('the buffer has changed');
  return !document.isDirty || (await document.save())
    ? { done: true }
    : failed('VS Code could not save it');
}

export async function reload({ uri }: BufferVersion): Promise<Done> {
  const document = findDocument(uri);
  if (!document) return failed('the file is closed');
  if (document.isDirty) return failed('the buffer is modified');
  return (await matchesDisk(document, RELOAD_LIMIT_MS))
    ? { done: true }
    : failed('VS Code has not noticed the change on disk');
}

/**
 * Waits for VS Code to reload a clean document, which it does when its file watcher fires. Its only
 * command for that acts on whichever editor has the focus, and discards typing.
 */
export async function matchesDisk(document: vscode.TextDocument, limitMs: number) {
  const { fs, decode, onDidChangeTextDocument } = vscode.workspace;
  const lines = (text: string) => text.replace(/\r\n?/g, '\n');
  const bytes = await fs.readFile(document.uri);
  const stored = lines(await decode(bytes, { encoding: document.encoding }));
  return waitFor(() => lines(document.getText()) === stored, onDidChangeTextDocument, limitMs);
}

/** Loads a file out of sight, with its present text. `undefined` if VS Code lags behind the disk. */
export async function load(uri: vscode.Uri, limitMs: number) {
  const document = await vscode.workspace.openTextDocument(uri);
  const isCurrent =
    document.isDirty || (await matchesDisk(document, Math.min(limitMs, RELOAD_LIMIT_MS)));
  return isCurrent ? document : undefined;
}

function failed(reason: string): Done {
  return { done: false, reason };
}
