// When other extensions last reported on each document. VS Code's diagnostics carry no version, so
// a report counts for the text that the document had as it arrived.

import * as vscode from 'vscode';
import { Owner } from '../owner';

/** VS Code holds a report back for 50 ms, so one that follows a change sooner is about older text. */
const DELIVERY_MS = 50;

export function otherDiagnostics(uri: vscode.Uri): vscode.Diagnostic[] {
  return vscode.languages.getDiagnostics(uri).filter(({ source }) => source !== 'tandem');
}

export class Reports extends Owner {
  private readonly latest = new WeakMap<vscode.TextDocument, { version: number; at: number }>();
  private readonly changedAt = new WeakMap<vscode.TextDocument, number>();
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
    for (const document of vscode.workspace.textDocuments) {
      if (otherDiagnostics(document.uri).length > 0) this.note(document);
    }
  }

  /** When the last report on the present text came. */
  reportedAt(document: vscode.TextDocument): number | undefined {
    const report = this.latest.get(document);
    return report?.version === document.version ? report.at : undefined;
  }

  hasChecker({ languageId }: vscode.TextDocument): boolean {
    return this.languages.has(languageId);
  }

  /** Tandem's own diagnostics raise the same event, and are no report. */
  expectOwn(uri: vscode.Uri): void {
    this.beforeOwn.set(uri.toString(), otherDiagnostics(uri));
  }

  private receive({ uris }: vscode.DiagnosticChangeEvent): void {
    const reported = new Set(uris.filter((uri) => !this.isOwn(uri)).map(String));
    for (const document of vscode.workspace.textDocuments) {
      const isStale = Date.now() - (this.changedAt.get(document) ?? 0) < DELIVERY_MS;
      if (reported.has(document.uri.toString()) && !isStale) this.note(document);
    }
    this.reports.fire();
  }

  private isOwn(uri: vscode.Uri): boolean {
    const before = this.beforeOwn.get(uri.toString());
    if (!before) return false;
    this.beforeOwn.delete(uri.toString());
    const now = otherDiagnostics(uri);
    return before.length === now.length && before.every((one, index) => one === now[index]);
  }

  private note(document: vscode.TextDocument): void {
    this.latest.set(document, { version: document.version, at: Date.now() });
    this.languages.add(document.languageId);
  }
}
