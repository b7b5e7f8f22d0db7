// Commands that answer approvals.

import * as vscode from 'vscode';
import { askFor, type Actions, type Parts } from './parts';

export function approvalCommands({ server, session, proposals }: Parts): Actions {
  /** A title bar gives its editor's URI. */
  const proposalAt = (uri: unknown) => {
    const id = proposals.approvalAt(
      uri instanceof vscode.Uri ? uri : vscode.window.activeTextEditor?.document.uri,
    );
    if (id === undefined) throw new Error('This is not a pending proposal.');
    return id;
  };
  const decideHunk = (accept: boolean) => () => {
    const editor = vscode.window.activeTextEditor;
    return editor && proposals.decideHunk(editor, accept);
  };
  return {
    acceptProposal: (uri: unknown) => server.execute('tandem.approve', proposalAt(uri)),
    rejectProposal: (uri: unknown) => server.execute('tandem.reject', proposalAt(uri)),
    acceptHunk: decideHunk(true),
    rejectHunk: decideHunk(false),

    answer: async () => {
      const [approval] = session.approvals.values();
      if (!approval) throw new Error('No approval is pending.');
      const { id, title, detail, choices, freeText, diff } = approval;
      const option = (label: string, run: () => Promise<void>) => ({ label, run });
      const write = (send: (text: string) => Promise<void>) => async () => {
        const text = await askFor(title, 'For the agent');
        if (text) await send(text);
      };
      const options = [
        ...choices.map((choice) =>
          option(choice.label, () => server.execute('tandem.approve', id, choice.id)),
        ),
        freeText &&
          option(
            'Answer in your own words…',
            write((text) => server.execute('tandem.approve', id, undefined, text)),
          ),
        option('Deny', () => server.execute('tandem.reject', id)),
        option(
          'Deny with a comment…',
          write((text) => server.execute('tandem.reject', id, text)),
        ),
        diff && option('Show diff', () => proposals.show(id)),
      ].filter((one) => typeof one === 'object' && one !== null);
      const picked = await vscode.window.showQuickPick(options, {
        title,
        placeHolder: detail ?? undefined,
      });
      await picked?.run();
    },
  };
}
