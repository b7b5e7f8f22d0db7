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
  private readonly borrowed = new Set<string>();

  constructor() {
    super();
    // A borrowed tab that the person turns to is theirs.
    this.own(
      vscode.window.onDidChangeVisibleTextEditors((editors) => {
        for (const { document } of editors) this.borrowed.delete(document.uri.toString());
      }),
    );
  }

  /** The URIs that the person can see, or has a tab for. */
  shown(): Set<string> {
    const inTabs = allTabs().flatMap((tab) => uriOf(tab)?.toString() ?? []);
    const visible = vscode.window.visibleTextEditors.map(({ document }) => document.uri.toString());
    return new Set([...inTabs.filter((uri) => !this.borrowed.has(uri)), ...visible]);
  }

  /**
   * Opens a background tab, for language servers that check only files which have one. In an empty
   * group the tab would come to the front and stay, so there it opens only if it `isNeeded`.
   */
  async borrow(uri: vscode.Uri, isNeeded: boolean): Promise<vscode.Disposable | undefined> {
    const key = uri.toString();
    const tabs = () => allTabs().filter((tab) => uriOf(tab)?.toString() === key);
    const isHidden = vscode.window.tabGroups.activeTabGroup.activeTab !== undefined;
    if (tabs().length > 0 || !(isHidden || isNeeded)) return undefined;
    this.borrowed.add(key);
    const options = { background: true, preserveFocus: true, preview: false };
    await vscode.commands.executeCommand('vscode.open', uri, options);
    return new vscode.Disposable(async () => {
      if (!this.borrowed.has(key)) return;
      await vscode.window.tabGroups.close(
        tabs().filter((tab) => !tab.isDirty),
        true,
      );
      this.borrowed.delete(key);
    });
  }
}
