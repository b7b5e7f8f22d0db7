// Line comments. They wait in their threads and go with the next prompt, even after a reload.

import * as vscode from 'vscode';
import { place, toRange } from '../bridge/convert';
import { setContext } from '../context';
import { Owner } from '../owner';
import type { LineComment } from '../protocol';
import type { Changes } from './changes';
import type { Plans } from './plans';

const COMMENTS = 'comments';

export class LineComments extends Owner {
  /** Each thread's text. */
  readonly pending = new Map<vscode.CommentThread, string>();
  private readonly controller = this.own(
    vscode.comments.createCommentController('tandem', 'Agent'),
  );
  private readonly updates = this.own(new vscode.EventEmitter<void>());
  readonly onChange = this.updates.event;

  constructor(
    changes: Changes,
    plans: Plans,
    private readonly memory: vscode.Memento,
  ) {
    super();
    this.controller.options = {
      prompt: 'Comment for the agent',
      placeHolder: 'What should change here?',
    };
    for (const { uri, range, text } of memory.get<LineComment[]>(COMMENTS, [])) {
      if (range) this.addAt(vscode.Uri.parse(uri), toRange(range), text);
    }
    let offeredIn = '';
    const offer = () => {
      const files = [...changes.files.map(({ path }) => path), ...plans.uris].join('\n');
      if (files === offeredIn) return;
      offeredIn = files;
      // Setting the provider makes VS Code ask it again.
      this.controller.commentingRangeProvider = {
        provideCommentingRanges: ({ uri, lineCount }) =>
          changes.of(uri) || plans.uris.includes(uri.toString())
            ? [new vscode.Range(0, 0, lineCount - 1, 0)]
            : [],
      };
    };
    for (const part of [changes, plans]) this.own(part.onChange(offer));
  }

  get all(): LineComment[] {
    return [...this.pending].map(([{ uri, range }, text]) => ({ ...place(uri, range), text }));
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
    void this.memory.update(COMMENTS, this.all);
    setContext('hasComments', this.pending.size > 0);
    this.updates.fire();
  }
}
