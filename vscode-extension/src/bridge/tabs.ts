// Which files the person has open. VS Code also holds documents that only extensions asked for.

import * as vscode from 'vscode';
import { Owner } from '../owner';

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

/** The document that typing in the tab would change. */
export function uriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputText) return input.uri;
  return input instanceof vscode.TabInputTextDiff ? input.modified : undefined;
}

export function findDocument(uri: string | vscode.Uri): vscode.TextDocument | undefined {
  const wanted = (typeof uri === 'string' ? vscode.Uri.parse(uri) : uri).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}

export class Tabs extends Owner {
  /** The column of each. The file may be opened in another meanwhile, and that tab is not ours. */
  private readonly borrowed = new Map<string, vscode.ViewColumn>();

  constructor() {
    super();
    // A borrowed tab becomes the person's when they turn to it from their own, or work in it.
    this.own(
      vscode.window.tabGroups.onDidChangeTabs(({ changed }) => {
        for (const tab of changed.filter((one) => this.isBorrowed(one))) {
          const hasOwnBeside = tab.group.tabs.some((other) => !this.isBorrowed(other));
          if (tab.isDirty || (tab.isActive && hasOwnBeside)) this.borrowed.delete(keyOf(tab));
        }
      }),
    );
    this.own(
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
        const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
        if (kind === Keyboard || kind === Mouse)
          this.borrowed.delete(textEditor.document.uri.toString());
      }),
    );
  }

  /** The URIs that the person can see, or has a tab for. */
  shown(): Set<string> {
    const visible = vscode.window.visibleTextEditors.flatMap(({ document, viewColumn }) => {
      const key = document.uri.toString();
      return viewColumn && this.borrowed.get(key) === viewColumn ? [] : key;
    });
    const own = allTabs().filter((tab) => !this.isBorrowed(tab));
    return new Set([...own.map(keyOf), ...visible]);
  }

  /** Whether a new tab would open behind another. In an empty group it comes to the front. */
  get canHide(): boolean {
    return vscode.window.tabGroups.activeTabGroup.activeTab !== undefined;
  }

  /** Gives a file a tab while `work` runs, for language servers that check no other files. */
  async borrow<Result>(uri: vscode.Uri, work: () => Promise<Result>): Promise<Result> {
    const key = uri.toString();
    const tabs = () => allTabs().filter((tab) => keyOf(tab) === key);
    if (this.borrowed.has(key) || tabs().length > 0) return work();
    const { viewColumn } = vscode.window.tabGroups.activeTabGroup;
    this.borrowed.set(key, viewColumn);
    try {
      const options = { viewColumn, background: true, preserveFocus: true, preview: false };
      await vscode.commands.executeCommand('vscode.open', uri, options);
      return await work();
    } finally {
      const unclaimed = tabs().filter((tab) => this.isBorrowed(tab));
      await Promise.resolve(vscode.window.tabGroups.close(unclaimed, true)).finally(() =>
        this.borrowed.delete(key),
      );
    }
  }

  private isBorrowed(tab: vscode.Tab): boolean {
    return this.borrowed.get(keyOf(tab)) === tab.group.viewColumn;
  }
}

function keyOf(tab: vscode.Tab): string {
  return uriOf(tab)?.toString() ?? '';
}
