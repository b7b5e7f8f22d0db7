// The Changes view: turns, and the files that each changed.

import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { Owner } from '../owner';
import { workspaceUri } from '../paths';
import type { FileChanges, ReviewSelector } from '../protocol';
import type { Session } from '../session';
import { countLines, type Changes, type Turn } from './changes';

/** Commands in the tree's menus get the node, and act on its selector. */
interface Node {
  selector: ReviewSelector;
  item: vscode.TreeItem;
  children: Node[];
}

export class ChangesTree extends Owner {
  constructor(changes: Changes, session: Session) {
    super();
    const outdated = this.own(new vscode.EventEmitter<void>());
    let turns: Node[] = [];
    const view = this.own(
      vscode.window.createTreeView<Node>('tandem.changesView', {
        treeDataProvider: {
          onDidChangeTreeData: outdated.event,
          getChildren: (node) => node?.children ?? turns,
          getTreeItem: (node) => node.item,
        },
      }),
    );
    this.own(
      changes.onChange(() => {
        // Typing moves hunks, and changes nothing that the tree shows.
        const now = changes.turns.map(turnNode);
        if (JSON.stringify(now) === JSON.stringify(turns)) return;
        turns = now;
        outdated.fire();
        view.description = changes.files.length > 0 ? counts(changes.files) : undefined;
      }),
    );
    // The side bar's badge. The chat could carry none until it has been opened.
    this.own(
      session.onChange(() => {
        const value = session.waiting.length;
        view.badge = value > 0 ? { value, tooltip: 'The agent needs you' } : undefined;
      }),
    );
  }
}

function turnNode({ turn, prompt, files }: Turn): Node {
  const item = new vscode.TreeItem(prompt, vscode.TreeItemCollapsibleState.Expanded);
  item.id = String(turn);
  item.description = counts(files);
  item.contextValue = 'turn';
  return { selector: { turn }, item, children: files.map((file) => fileNode(file, turn)) };
}

function fileNode(file: FileChanges, turn: number): Node {
  const uri = workspaceUri(file.path);
  const selector = { uri: uri.toString(), turn };
  const folder = dirname(file.label);
  const item = new vscode.TreeItem(uri);
  item.id = `${turn} ${file.path}`;
  item.description = [counts([file]), file.created && 'new', folder !== '.' && folder]
    .filter(Boolean)
    .join(' · ');
  item.contextValue = 'file';
  item.command = {
    title: 'Open Changes',
    command: 'tandem.action.openChanges',
    arguments: [{ selector }],
  };
  return { selector, item, children: [] };
}

function counts(files: FileChanges[]): string {
  const { added, removed } = countLines(files);
  return `+${added} −${removed}`;
}
