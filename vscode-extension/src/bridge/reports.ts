// When other extensions last reported on each document. VS Code's diagnostics carry no version, so
// a report counts for the text that the document had as it arrived.

import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Owner } from '../owner';
import { findDocument, uriOf } from './tabs';

/** VS Code holds a report back for 50 ms, so one that follows a change sooner is about older text. */
const DELIVERY_MS = 50;
/** Some servers withdraw a file's diagnostics this soon after its tab closes. That is not "clean". */
const WITHDRAWAL_MS = 500;

export function otherDiagnostics(uri: vscode.Uri): vscode.Diagnostic[] {
  return vscode.languages.getDiagnostics(uri).filter(({ source }) => source !== 'tandem');
}

export class Reports extends Owner {
  private readonly latest = new WeakMap<vscode.TextDocument, { version: number; at: number }>();
  private readonly changedAt = new WeakMap<vscode.TextDocument, number>();
  private readonly closedAt = new WeakMap<vscode.TextDocument, number>();
  private readonly languages = new Set<string>();
  /** What the others had said when Tandem published its own diagnostics. */
  private readonly beforeOwn = new Map<string, vscode.Diagnostic[]>();
  private readonly reports = this.own(new vscode.EventEmitter<void>());
  readonly onReport = this.reports.event;

  constructor() {
    super();
    this.own(vscode.languages.onDidChangeDiagnostics(this.receive, this));
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) this.changedAt.set(document, Date.now());
      }),
    );
    this.own(
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const uri of closed.map(uriOf)) {
          const document = uri && findDocument(uri);
          if (document) this.closedAt.set(document, Date.now());
        }
      }),
    );
    for (const document of vscode.workspace.textDocuments) {
      if (otherDiagnostics(document.uri).length > 0) this.note(document);
    }
  }

  /** When the last report on the present text came. */
  reportedAt(document: vscode.TextDocument): number | undefined {
    const report = this.latest.get(document);
    return report?.version === document.version && !this.isClosing(document)
      ? report.at
      : undefined;
  }

  hasChecker({ languageId }: vscode.TextDocument): boolean {
    return this.languages.has(languageId);
  }

  /**
   * Tandem's own diagnostics raise the same event, and are no report. When they were a file's last,
   * the window raises it once more, so they are expected until it has had time to.
   */
  async expectOwn(uri: vscode.Uri): Promise<void> {
    const [key, before] = [uri.toString(), otherDiagnostics(uri)];
    this.beforeOwn.set(key, before);
    // The first round trip may leave before the diagnostics do.
    await vscode.commands.executeCommand('noop');
    await vscode.commands.executeCommand('noop');
    await delay(DELIVERY_MS + 10);
    if (this.beforeOwn.get(key) === before) this.beforeOwn.delete(key);
  }

  private receive({ uris }: vscode.DiagnosticChangeEvent): void {
    const reported = new Set(uris.filter((uri) => !this.isOwn(uri)).map(String));
    for (const document of vscode.workspace.textDocuments) {
      const isStale = Date.now() - (this.changedAt.get(document) ?? 0) < DELIVERY_MS;
      if (!reported.has(document.uri.toString()) || isStale) continue;
      if (this.isClosing(document) && otherDiagnostics(document.uri).length === 0)
        this.latest.delete(document);
      else this.note(document);
    }
    this.reports.fire();
  }

  private isClosing(document: vscode.TextDocument): boolean {
    return Date.now() - (this.closedAt.get(document) ?? 0) < WITHDRAWAL_MS;
  }

  private isOwn(uri: vscode.Uri): boolean {
    const before = this.beforeOwn.get(uri.toString());
    if (!before) return false;
    const now = otherDiagnostics(uri);
    return before.length === now.length && before.every((one, index) => one === now[index]);
  }

  private note(document: vscode.TextDocument): void {
    this.latest.set(document, { version: document.version, at: Date.now() });
    this.languages.add(document.languageId);
  }
}
