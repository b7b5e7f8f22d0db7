// The plans that wait for approval, as they stand in their editors.

import * as vscode from 'vscode';
import { Owner } from '../owner';
import { workspaceUri } from '../paths';
import type { Approval } from '../protocol';
import type { Session } from '../session';

export class Plans extends Owner {
  private readonly edits = this.own(new vscode.EventEmitter<void>());
  readonly onChange = this.edits.event;

  constructor(private readonly session: Session) {
    super();
    this.own(
      session.onChange(() => {
        this.edits.fire();
      }),
    );
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.uris.includes(document.uri.toString())) this.edits.fire();
      }),
    );
  }

  get uris(): string[] {
    return this.session.waiting.flatMap((approval) => uriOf(approval) ?? []);
  }

  /** Approving takes the person's text, saved or not, so that is what a card must show. */
  asEdited(approval: Approval): Approval {
    const uri = uriOf(approval);
    const document = vscode.workspace.textDocuments.find((one) => one.uri.toString() === uri);
    return document ? { ...approval, plan: document.getText() } : approval;
  }
}

function uriOf({ kind, path }: Approval): string | undefined {
  return kind === 'plan' && path ? workspaceUri(path).toString() : undefined;
}
