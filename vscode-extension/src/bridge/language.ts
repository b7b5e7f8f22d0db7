// Answers `tandem/languageRequest` from VS Code's providers.

import * as vscode from 'vscode';
import type * as lsp from 'vscode-languageclient/node';
import type { LanguageRequestParams, LanguageResult } from '../protocol';
import { fromRange, toPosition, toRange } from './convert';
import { load } from './disk';
import { otherDiagnostics } from './reports';
import type { Tabs } from './tabs';
import { waitFor } from './wait';

const LOAD_LIMIT_MS = 5000;
const PROBLEM_LIMIT_MS = 8000;
const MOST_ACTIONS_RESOLVED = 20;

/** The parameters of all the methods below. Each reads only its own. */
interface Params {
  position: lsp.Position;
  range: lsp.Range;
  newName: string;
  query: string;
}

type Relay = (uri: vscode.Uri, params: Params, tabs: Tabs) => Promise<unknown>;

async function provided<Item>(command: string, ...args: unknown[]): Promise<Item[]> {
  return (
    (await vscode.commands.executeCommand<Item[] | undefined>(`vscode.${command}`, ...args)) ?? []
  );
}

function locations(command: string): Relay {
  return async (uri, { position }) => {
    const found = await provided<vscode.Location | vscode.LocationLink>(
      command,
      uri,
      toPosition(position),
    );
    return found.map((one) =>
      'targetUri' in one
        ? location(new vscode.Location(one.targetUri, one.targetSelectionRange ?? one.targetRange))
        : location(one),
    );
  };
}

async function calls<Call>(command: string, uri: vscode.Uri, at: lsp.Position): Promise<Call[]> {
  const [item] = await provided('prepareCallHierarchy', uri, toPosition(at));
  return item ? provided(command, item) : [];
}

/** Providers fix only the problems that VS Code lists, and for some that takes a tab. */
function quickFixes(uri: vscode.Uri, range: vscode.Range, tabs: Tabs) {
  const hasProblem = () =>
    otherDiagnostics(uri).some((problem) => range.intersection(problem.range));
  const collect = async () => {
    await waitFor(hasProblem, vscode.languages.onDidChangeDiagnostics, PROBLEM_LIMIT_MS);
    const args = [uri, range, vscode.CodeActionKind.QuickFix.value, MOST_ACTIONS_RESOLVED];
    const actions = await provided<vscode.CodeAction>('executeCodeActionProvider', ...args);
    return actions.flatMap(({ title, edit, disabled }) =>
      edit && !disabled ? { title, edit: workspaceEdit(edit) } : [],
    );
  };
  return hasProblem() ? collect() : tabs.borrow(uri, collect);
}

const RELAYS: Record<string, Relay> = {
  'textDocument/definition': locations('executeDefinitionProvider'),
  'textDocument/references': locations('executeReferenceProvider'),
  'textDocument/hover': async (uri, { position }) => {
    const hovers = await provided<vscode.Hover>('executeHoverProvider', uri, toPosition(position));
    const parts = hovers.flatMap(({ contents }) => contents);
    return {
      contents: parts.map((part) => (part instanceof vscode.MarkdownString ? part.value : part)),
    };
  },
  'textDocument/rename': async (uri, { position, newName }) => {
    const command = 'vscode.executeDocumentRenameProvider';
    type Edit = vscode.WorkspaceEdit | undefined;
    const edit = await vscode.commands.executeCommand<Edit>(
      command,
      uri,
      toPosition(position),
      newName,
    );
    return edit ? workspaceEdit(edit) : null;
  },
  'textDocument/codeAction': (uri, { range }, tabs) => quickFixes(uri, toRange(range), tabs),
  'workspace/symbol': async (_uri, { query }) => {
    const symbols = await provided<vscode.SymbolInformation>(
      'executeWorkspaceSymbolProvider',
      query,
    );
    return symbols.map((symbol) => ({
      name: symbol.name,
      kind: symbol.kind + 1,
      location: location(symbol.location),
    }));
  },
  'callHierarchy/incomingCalls': async (uri, { position }) => {
    const found = await calls<vscode.CallHierarchyIncomingCall>(
      'provideIncomingCalls',
      uri,
      position,
    );
    return found.map(({ from, fromRanges }) => ({
      from: callItem(from),
      fromRanges: fromRanges.map(fromRange),
    }));
  },
  'callHierarchy/outgoingCalls': async (uri, { position }) => {
    const found = await calls<vscode.CallHierarchyOutgoingCall>(
      'provideOutgoingCalls',
      uri,
      position,
    );
    return found.map(({ to, fromRanges }) => ({
      to: callItem(to),
      fromRanges: fromRanges.map(fromRange),
    }));
  },
};

export async function languageRequest(
  request: LanguageRequestParams,
  tabs: Tabs,
): Promise<LanguageResult[]> {
  const relay = RELAYS[request.method];
  if (!relay) return [];
  const uri = vscode.Uri.parse(request.uri);
  const document = await load(uri, LOAD_LIMIT_MS);
  if (!document) throw new Error('VS Code has not noticed that the file changed on disk.');
  // Asking for symbols waits for the language's server to start. It also tells "no provider" from
  // "nothing found", which the other commands do not.
  const symbols = await provided('executeDocumentSymbolProvider', uri);
  const result = await relay(uri, request.params as Params, tabs);
  const isEmpty = result === null || (Array.isArray(result) && result.length === 0);
  return isEmpty && symbols.length === 0 ? [] : [{ result, encoding: 'utf-16' }];
}

function location({ uri, range }: { uri: vscode.Uri; range: vscode.Range }): lsp.Location {
  return { uri: uri.toString(), range: fromRange(range) };
}

function callItem(item: vscode.CallHierarchyItem) {
  const selectionRange = fromRange(item.selectionRange);
  return { name: item.name, kind: item.kind + 1, ...location(item), selectionRange };
}

/** `entries` leaves out file operations, and the server must see those to refuse the whole edit. */
interface FileOperations {
  _allEntries?(): { from?: vscode.Uri; to?: vscode.Uri }[];
}

function workspaceEdit(edit: vscode.WorkspaceEdit & FileOperations): lsp.WorkspaceEdit {
  const operations = (edit._allEntries?.() ?? []).flatMap(({ from, to }) => {
    if (from && to)
      return { kind: 'rename', oldUri: from.toString(), newUri: to.toString() } as const;
    const uri = (from ?? to)?.toString();
    return uri ? ({ kind: from ? 'delete' : 'create', uri } as const) : [];
  });
  const edits = edit.entries().map(([uri, edits]) => ({
    textDocument: { uri: uri.toString(), version: null },
    edits: edits.map(({ range, newText }) => ({ range: fromRange(range), newText })),
  }));
  return { documentChanges: [...operations, ...edits] };
}
