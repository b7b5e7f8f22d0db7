// Applies the server's edits without misplacing any while the person types.

import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { toRange } from './convert';
import { findDocument } from './tabs';

export async function applyEdit(edit: lsp.WorkspaceEdit): Promise<lsp.ApplyWorkspaceEditResult> {
  const [change, ...others] = edit.documentChanges ?? [];
  if (!lsp.TextDocumentEdit.is(change) || others.length > 0) {
    return refuse('an edit must change the text of one document');
  }
  const document = findDocument(change.textDocument.uri);
  if (!document) return refuse('the file is closed');
  const { version } = document;
  if (version !== change.textDocument.version) return refuse('the buffer has changed');

  const edits = change.edits
    .filter((edit) => lsp.TextEdit.is(edit))
    .map(({ range, newText }) => vscode.TextEdit.replace(toRange(range), newText));
  if (!(await write(document, edits))) return refuse('the buffer has changed');
  // A read-only editor claims success.
  return document.version === version ? refuse('the editor is read-only') : { applied: true };
}

/**
 * Keystrokes reach the window before they reach this process. `TextEditor.edit` has the window
 * compare versions in the same step as it edits, while `workspace.applyEdit` leaves a gap between
 * the two. So that one serves only for documents that nobody can be typing in.
 */
function write(document: vscode.TextDocument, edits: vscode.TextEdit[]): Thenable<boolean> {
  const editor = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  if (editor) {
    const build = (builder: vscode.TextEditorEdit) => {
      for (const { range, newText } of edits) {
        // A replacement of nothing at the cursor would leave the new text selected.
        if (range.isEmpty) builder.insert(range.start, newText);
        else builder.replace(range, newText);
      }
    };
    return editor.edit(build, { undoStopBefore: true, undoStopAfter: true });
  }
  const edit = new vscode.WorkspaceEdit();
  edit.set(document.uri, edits);
  return vscode.workspace.applyEdit(edit);
}

function refuse(failureReason: string): lsp.ApplyWorkspaceEditResult {
  return { applied: false, failureReason };
}
