// Wires the parts together. The extension renders and relays: every decision is the server's.

import * as vscode from 'vscode';
import { Attention } from './attention';
import { connectBridge } from './bridge';
import { Attachments } from './chat/attachments';
import { ChatView } from './chat/view';
import { registerCommands } from './commands';
import { GoalItem } from './goal';
import { Changes } from './review/changes';
import { LineComments } from './review/comments';
import { ReviewDiffs } from './review/diffs';
import { Marks } from './review/marks';
import { Plans } from './review/plans';
import { Proposals } from './review/proposals';
import { ChangesTree } from './review/tree';
import { Server } from './server/server';
import { Session } from './session';
import { followWalkthrough } from './walkthrough';

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const own = <Part extends vscode.Disposable>(part: Part) => {
    context.subscriptions.push(part);
    return part;
  };
  const server = own(new Server(context));
  const session = own(new Session(server, context.workspaceState));
  own(connectBridge(server));

  const changes = own(new Changes(server));
  const plans = own(new Plans(session));
  const comments = own(new LineComments(changes, plans, context.workspaceState));
  const diffs = own(new ReviewDiffs(server, changes));
  own(new Marks(changes));
  own(new ChangesTree(changes, session));

  const attachments = own(new Attachments(server, comments));
  const chat = own(
    new ChatView(context.extensionUri, server, session, attachments, changes, plans),
  );
  const proposals = own(new Proposals(server, () => chat.hasFocus));
  own(new Attention(session, chat));
  own(new GoalItem(session));
  own(followWalkthrough(context.extension.id, session, changes));
  own(
    registerCommands({ context, server, session, chat, attachments, comments, diffs, proposals }),
  );

  running = server;
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
