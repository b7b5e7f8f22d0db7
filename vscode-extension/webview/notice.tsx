// A notice is plain text. One with columns keeps them, and stacks them where the chat is too narrow.

import { Icon } from './controls';
import type { Entry } from './conversation';
import { FileLink, isFileReference } from './links';

/** A line up to its last gap of two spaces, and the rest. */
const COLUMNS = /^(.*\S {2,})(\S.*)$/;
/** An agent's report or message: one line of Tandem's, and then the agent's own words. */
const QUOTING = /^(.*)\n(> [^]*)$/;
const BAR = /^(?=[█░])(█*)(░*) +$/;

export function Notice({ level, text }: Extract<Entry, { kind: 'notice' }>) {
  const lines = text.split('\n');
  const [, heading, quote] = QUOTING.exec(text) ?? [];
  return (
    <div class={`notice ${level}`}>
      <Icon name={level} label={level} />
      {quote ? (
        <div>
          <p>{heading}</p>
          <blockquote>{quote.replace(/^> ?/gm, '')}</blockquote>
        </div>
      ) : lines.length > 1 && lines.some((line) => COLUMNS.test(line)) ? (
        <div class="columns">
          {lines.map((line) => (
            <Row line={line} />
          ))}
        </div>
      ) : (
        <Sentence text={text} />
      )}
    </div>
  );
}

/** One that ends with a Markdown file, as the answer to `/export` does, links to it. */
function Sentence({ text }: { text: string }) {
  const start = text.lastIndexOf(' ') + 1;
  const last = text.slice(start);
  return (
    <p>
      {text.slice(0, start)}
      {last.endsWith('.md') && isFileReference(last) ? <FileLink reference={last} /> : last}
    </p>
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
