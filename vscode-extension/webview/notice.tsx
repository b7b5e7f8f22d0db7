// A notice is plain text. One with columns keeps them, and stacks them where the chat is too narrow.

import { Icon } from './controls';
import type { Entry } from './conversation';

/** A line up to its last gap of two spaces, and the rest. */
const COLUMNS = /^(.*\S {2,})(\S.*)$/;
const BAR = /^(?=[█░])(█*)(░*) +$/;

export function Notice({ level, text }: Extract<Entry, { kind: 'notice' }>) {
  const lines = text.split('\n');
  return (
    <div class={`notice ${level}`}>
      <Icon name={level} label={level} />
      {lines.length > 1 && lines.some((line) => COLUMNS.test(line)) ? (
        <div class="columns">
          {lines.map((line) => (
            <Row line={line} />
          ))}
        </div>
      ) : (
        <p>{text}</p>
      )}
    </div>
  );
}

function Row({ line }: { line: string }) {
  const [, head, rest] = COLUMNS.exec(line) ?? [];
  if (head === undefined) return <p>{line}</p>;
  const [isBar, full = '', empty = ''] = BAR.exec(head) ?? [];
  return (
    <p class="row">
      {isBar ? (
        <meter aria-hidden="true" value={full.length} max={full.length + empty.length} />
      ) : (
        <span class="head">{head}</span>
      )}
      <span class="rest">{rest}</span>
    </p>
  );
}
