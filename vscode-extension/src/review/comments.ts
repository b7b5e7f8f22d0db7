// Line comments. They wait in their threads and go with the next prompt.

import * as vscode from 'vscode';
import { setContext } from '../context';
import { Owner } from '../owner';
import type { Changes } from './changes';

export class LineComments extends Owner {
  /** Each thread's text. */
  readonly pending = new Map<vscode.CommentThread, string>();
  private readonly controller = this.own(
    vscode.comments.createCommentController('tandem', 'Agent'),
  );
  private readonly updates = this.own(new vscode.EventEmitter<void>());
  readonly onChange = this.updates.event;

  constructor(changes: Changes) {
    super();
    this.controller.options = {
      prompt: 'Comment for the agent',
      placeHolder: 'What should change here?',
    };
    let offeredIn = '';
    this.own(
      changes.onChange(() => {
        const paths = changes.files.map(({ path }) => path).join('\n');
        if (paths === offeredIn) return;
        offeredIn = paths;
        // Setting the provider makes VS Code ask it again.
        this.controller.commentingRangeProvider = {
          provideCommentingRanges: ({ uri, lineCount }) =>
            changes.of(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
        };
      }),
    );
  }

  add({ thread, text }: vscode.CommentReply): void {
    const earlier = this.pending.get(thread);
    this.pending.set(thread, earlier ? `${earlier}\n${text}` : text);
    const comment = { body: text, author: { name: 'You' }, mode: vscode.CommentMode.Preview };
    thread.comments = [...thread.comments, comment];
    thread.label = 'Goes with your next prompt';
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Collapsed;
    this.announce();
  }

  /** For any file, and for the keyboard. */
  addAt(uri: vscode.Uri, range: vscode.Range, text: string): void {
    this.add({ thread: this.controller.createCommentThread(uri, range, []), text });
  }

  remove(thread: vscode.CommentThread): void {
    this.pending.delete(thread);
    thread.dispose();
    this.announce();
  }

  private announce(): void {
    setContext('hasComments', this.pending.size > 0);
    this.updates.fire();
  }
}
