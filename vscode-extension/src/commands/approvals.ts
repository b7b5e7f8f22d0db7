// Commands that answer approvals.

import * as vscode from 'vscode';
import { DENIALS } from '../chat/messages';
import { withoutIcons } from '../errors';
import { revealHidden } from '../hidden';
import type { Approval } from '../protocol';
import { askFor, type Actions, type Parts } from './parts';

export function approvalCommands(parts: Parts): Actions {
  const { server, session, chat, proposals } = parts;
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
  const offer = async (approval: Approval | undefined, otherwise: string) => {
    if (!approval) throw new Error(otherwise);
    // A list has one line for the command, and the card has all of it.
    await chat.reveal();
    // A restarted server would give its id to another approval.
    const ended = new vscode.CancellationTokenSource();
    const watch = session.onChange(() => {
      if (!session.approvals.has(approval.id)) ended.cancel();
    });
    try {
      await answer(parts, approval, ended.token);
    } finally {
      watch.dispose();
      ended.dispose();
    }
  };
  return {
    acceptProposal: (uri: unknown) => server.execute('tandem.approve', proposalAt(uri)),
    rejectProposal: (uri: unknown) => server.execute('tandem.reject', proposalAt(uri)),
    acceptHunk: decideHunk(true),
    rejectHunk: decideHunk(false),
    answer: () => offer(session.waiting[0], 'No approval is pending.'),
    answerTrust: () => offer(session.trust, 'Nothing in this folder waits for trust.'),
  };
}

async function answer(
  { server, chat, proposals }: Parts,
  { id, kind, title, detail, choices, freeText, diff }: Approval,
  ended: vscode.CancellationToken,
): Promise<void> {
  const option = (label: string, run: () => Promise<void>) => ({
    label: withoutIcons(revealHidden(label)),
    run,
  });
  const write = (send: (text: string) => Promise<void>) => async () => {
    const text = await askFor(revealHidden(title), 'For the agent');
    if (text && ended.isCancellationRequested)
      throw new Error(`The approval ended before your answer: ${text}`);
    if (text) await send(text);
  };
  const deny = DENIALS[kind] ?? 'Deny';
  const options = [
    ...choices.map((choice) =>
      option(choice.label, () => server.execute('tandem.approve', id, choice.id)),
    ),
    freeText &&
      option(
        'Answer in your own words…',
        write((text) => server.execute('tandem.approve', id, undefined, text)),
      ),
    option(deny, () => chat.deny(id)),
    kind !== 'trust' &&
      option(
        `${deny} with a comment…`,
        write((text) => chat.deny(id, text)),
      ),
    diff && option('Show diff', () => proposals.show(id)),
  ].filter((one) => typeof one === 'object' && one !== null);
  const about = {
    title: revealHidden(title),
    placeHolder: revealHidden(detail ?? '').replaceAll('\n', ' ⏎ '),
  };
  const picked = await vscode.window.showQuickPick(options, about, ended);
  await picked?.run();
}
