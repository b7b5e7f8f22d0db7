// Answers `tandem/diagnostics`. Silence is "unchecked" or "not ready", and never "clean".

import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type * as lsp from 'vscode-languageclient/node';
import type { DiagnosticsParams, DiagnosticsReport } from '../protocol';
import type { Server } from '../server/server';
import { load } from './disk';
import { otherDiagnostics, type Reports } from './reports';
import type { Tabs } from './tabs';
import { TYPESCRIPT_SOURCE, typescriptDiagnostics } from './typescript';
import { waitFor, within } from './wait';

/** After this long without a report, a closed file gets a background tab. */
const HIDDEN_MS = 600;
/** The wait in a language that nothing has reported on yet. */
const FIRST_REPORT_MS = 2000;
/** How long a language is taken to have no checker, once that wait was in vain. */
const SILENCE_MS = 300_000;
/** For a second checker of the same file, or a second pass of the first. */
const SETTLE_MS = 150;

type Outcome = lsp.Diagnostic[] | 'unchecked' | 'notReady';

export class Diagnostics {
  private readonly silentUntil = new Map<string, number>();

  constructor(
    private readonly server: Server,
    private readonly reports: Reports,
    private readonly tabs: Tabs,
  ) {}

  async check({ uris, limitMs }: DiagnosticsParams): Promise<DiagnosticsReport> {
    const report: DiagnosticsReport = { unchecked: [], notReady: [], diagnostics: {} };
    const deadline = Date.now() + limitMs;
    await Promise.all(
      uris.map(async (uri) => {
        // It fails for a file that is gone, binary or too large.
        const work = this.checkFile(vscode.Uri.parse(uri), deadline).catch(
          () => 'unchecked' as const,
        );
        const outcome = (await within(limitMs, work)) ?? 'notReady';
        if (typeof outcome === 'string') report[outcome].push(uri);
        else report.diagnostics[uri] = outcome;
      }),
    );
    const asked = new Set(uris.map((uri) => vscode.Uri.parse(uri).toString()));
    for (const [uri] of vscode.languages.getDiagnostics()) {
      const found = uri.scheme === 'file' && !asked.has(uri.toString()) ? this.listed(uri) : [];
      if (found.length > 0) report.diagnostics[uri.toString()] = found;
    }
    return report;
  }

  private async checkFile(uri: vscode.Uri, deadline: number): Promise<Outcome> {
    const document = await load(uri, deadline - Date.now());
    if (!document) return 'notReady';
    if (this.isSilent(document)) return 'unchecked';
    const exact = await typescriptDiagnostics(document);
    if (!exact) return this.awaitReport(document, deadline);
    // A linter's findings, unless they may be about older text.
    const others = this.reports.reportedAt(document) === undefined ? [] : this.listed(uri);
    return [...exact, ...others.filter(({ source }) => source !== TYPESCRIPT_SOURCE)];
  }

  private isSilent(document: vscode.TextDocument): boolean {
    const { languageId } = document;
    if (this.reports.hasChecker(document)) return false;
    if (languageId === 'plaintext') return true;
    return Date.now() < (this.silentUntil.get(languageId) ?? 0) && !hasExtensionFor(document);
  }

  private async awaitReport(document: vscode.TextDocument, deadline: number): Promise<Outcome> {
    const { reports, tabs } = this;
    const left = () => deadline - Date.now();
    const wait = (limitMs: number) =>
      waitFor(
        () => reports.reportedAt(document) !== undefined,
        reports.onReport,
        Math.min(limitMs, left()),
      );
    const collect = async () => {
      const hasReport = await wait(FIRST_REPORT_MS - HIDDEN_MS);
      if (!hasReport && left() > 0 && !reports.hasChecker(document)) {
        this.silentUntil.set(document.languageId, Date.now() + SILENCE_MS);
        return 'unchecked';
      }
      if (!(await wait(left()))) return 'notReady';
      const unsettled = (reports.reportedAt(document) ?? 0) + SETTLE_MS - Date.now();
      if (unsettled > 0) await delay(unsettled);
      return this.listed(document.uri);
    };
    const needsTab = !(await wait(HIDDEN_MS)) && left() > 0;
    // A tab in front, or for a file such as a plan, is worth its flicker only if something is known
    // to check the language.
    const isCheap = tabs.canHide && vscode.workspace.getWorkspaceFolder(document.uri) !== undefined;
    return needsTab && (isCheap || reports.hasChecker(document))
      ? tabs.borrow(document.uri, collect)
      : collect();
  }

  private listed(uri: vscode.Uri): lsp.Diagnostic[] {
    return this.server.converter.asDiagnosticsSync(otherDiagnostics(uri));
  }
}

/** One that the person installed. Its server may say nothing for as long as all is well. */
function hasExtensionFor({ languageId }: vscode.TextDocument): boolean {
  return vscode.extensions.all.some(({ packageJSON }) => {
    const manifest = packageJSON as {
      isBuiltin?: boolean;
      activationEvents?: string[];
      contributes?: { languages?: { id?: string }[] };
    };
    return (
      !manifest.isBuiltin &&
      (manifest.activationEvents?.includes(`onLanguage:${languageId}`) === true ||
        manifest.contributes?.languages?.some(({ id }) => id === languageId) === true)
    );
  });
}
