// Opens the files that the chat mentions.

import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as vscode from 'vscode';
import { workspaceUri } from '../paths';

/** `reference` is a path, and perhaps `:12`, `:12-20`, `:12:4` or `#L12`. */
export async function openFile(reference: string): Promise<void> {
  const [, path = reference, line] =
    /^(.*?)(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/.exec(reference) ?? [];
  const uri = await locate(path);
  if (!uri) throw new Error(`${path} is not in the workspace.`);
  if ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) {
    await vscode.commands.executeCommand('revealInExplorer', uri);
    return;
  }
  const start = new vscode.Position(Math.max(Number(line ?? 1) - 1, 0), 0);
  const selection = line ? new vscode.Range(start, start) : undefined;
  await vscode.commands.executeCommand('vscode.open', uri, { selection });
}

async function locate(path: string): Promise<vscode.Uri | undefined> {
  const roots = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  // With several folders, a path may start with the name of one.
  const bases = roots.length > 1 ? [...roots, ...roots.map(dirname)] : roots;
  const exact = bases.map((base) => resolve(base, path)).find(existsSync);
  if (exact) return workspaceUri(exact);
  const [found] = await vscode.workspace.findFiles(`**/${path}`, '**/node_modules/**', 1);
  return found;
}
