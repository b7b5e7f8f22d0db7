// Between VS Code's values and the protocol's. Both count UTF-16.

import * as vscode from 'vscode';
import type * as lsp from 'vscode-languageclient/node';
import type { Place } from '../protocol';

export function toPosition({ line, character }: lsp.Position): vscode.Position {
  return new vscode.Position(line, character);
}

export function toRange({ start, end }: lsp.Range): vscode.Range {
  return new vscode.Range(toPosition(start), toPosition(end));
}

export function fromRange({ start, end }: vscode.Range): lsp.Range {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}

export function place(uri: vscode.Uri, range?: vscode.Range): Place {
  return { uri: uri.toString(), range: range && fromRange(range) };
}
