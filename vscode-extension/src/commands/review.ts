// Commands for unreviewed changes and line comments.

import * as vscode from 'vscode';
import type { ReviewSelector } from '../protocol';
import { askFor, fileEditor, type Actions, type Parts } from './parts';

/** Code lenses and tree nodes carry a selector, and a title bar gives a URI. */
type Target = { selector: ReviewSelector } | vscode.Uri | undefined;

function selectorOf(target: Target): ReviewSelector {
  if (target instanceof vscode.Uri) return { uri: target.toString() };
  return target?.selector ?? { uri: fileEditor().document.uri.toString() };
}

function atCursor(): ReviewSelector {
  const { document, selection } = fileEditor();
  return { uri: document.uri.toString(), line: selection.active.line };
}

export function reviewCommands({ server, diffs, comments }: Parts): Actions {
  return {
    reviewChanges: () => diffs.open({}),
    openChanges: (target: Target) => diffs.open(selectorOf(target)),
    keep: (target: Target) => server.execute('tandem.keep', selectorOf(target)),
    revert: (target: Target) => server.execute('tandem.revert', selectorOf(target)),
    keepHunk: () => server.execute('tandem.keep', atCursor()),
    revertHunk: () => server.execute('tandem.revert', atCursor()),
    keepAll: () => server.execute('tandem.keep'),
    revertAll: () => server.execute('tandem.revert'),

    commentOnLine: async () => {
      const { document, selection } = fileEditor();
      const text = await askFor('Comment on Line', 'It goes with your next prompt');
      if (text) comments.addAt(document.uri, selection, text);
    },
    addComment: (reply: vscode.CommentReply) => {
      comments.add(reply);
    },
    deleteComment: (thread: vscode.CommentThread) => {
      comments.remove(thread);
    },
  };
}
