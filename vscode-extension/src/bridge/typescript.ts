// VS Code's TypeScript support checks only files that have a tab, and is silent while a file stays
// clean. It answers exactly when asked through its command for tsserver requests.

import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';

const EXTENSION = 'vscode.typescript-language-features';
const LANGUAGES = ['typescript', 'typescriptreact', 'javascript', 'javascriptreact'];
export const TYPESCRIPT_SOURCE = 'ts';

interface Location {
  line: number;
  offset: number;
}

interface Response {
  body?: { start: Location; end: Location; text: string; category: string; code?: number }[];
}

/** `undefined` if the built-in support does not check this document. */
export async function typescriptDiagnostics(
  document: vscode.TextDocument,
): Promise<lsp.Diagnostic[] | undefined> {
  const extension = vscode.extensions.getExtension(EXTENSION);
  if (!extension || !LANGUAGES.includes(document.languageId) || !isValidated(document)) {
    return undefined;
  }
  await extension.activate();
  const ask = (request: string) =>
    vscode.commands
      .executeCommand<Response | undefined>('typescript.tsserverRequest', request, {
        file: document.uri,
      })
      .then(
        (response) => response?.body,
        () => undefined,
      );
  const [syntax, types] = await Promise.all([
    ask('syntacticDiagnosticsSync'),
    ask('semanticDiagnosticsSync'),
  ]);
  if (!syntax || !types) return undefined;
  const position = ({ line, offset }: Location) => ({ line: line - 1, character: offset - 1 });
  const { Error, Warning } = lsp.DiagnosticSeverity;
  return [...syntax, ...types].map(({ start, end, text, category, code }) => ({
    range: { start: position(start), end: position(end) },
    severity: category === 'error' ? Error : Warning,
    source: TYPESCRIPT_SOURCE,
    message: text,
    code,
  }));
}

function isValidated(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  const older = `${document.languageId.replace('react', '')}.validate.enable`;
  return settings.get(older) !== false && settings.get('js/ts.validate.enabled') !== false;
}
