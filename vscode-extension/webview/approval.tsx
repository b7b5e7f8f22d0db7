// An approval of any kind. It never takes the focus, so typing cannot answer it.

import { useEffect, useRef, useState } from 'preact/hooks';
import type { FromChat } from '../src/chat/messages';
import { revealHidden } from '../src/hidden';
import type { Approval } from '../src/protocol';
import { focusPrompt } from './composer';
import { Icon, IconButton, Output } from './controls';
import { Diff } from './diff';
import { draft, send } from './host';
import { Markdown } from './markdown';

const ICONS: Record<string, string> = {
  edit: 'edit',
  command: 'terminal',
  question: 'question',
  plan: 'checklist',
};
/** Other details, such as a command, must be seen exactly as they are. */
const PROSE = ['question', 'plan'];

/** A card appears under the pointer, perhaps between the halves of a double click on the last one. */
const UNARMED_MS = 500;

export function ApprovalCard({ approval }: { approval: Approval }) {
  const { id, kind, title, detail, diff, choices, freeText } = approval;
  const [text, setText] = useState('');
  const words = text.trim() || undefined;
  const [isArmed, arm] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => arm(true), UNARMED_MS);
    return () => clearTimeout(timer);
  }, []);
  // Words that no answer took outlive the card.
  const unsent = useRef(words);
  unsent.current = words;
  useEffect(() => () => unsent.current && draft(unsent.current), []);
  const answer = (message: FromChat) => {
    if ('text' in message || 'comment' in message) {
      unsent.current = undefined;
      setText('');
    }
    send(message);
    // The card goes, and would take the focus with it.
    focusPrompt();
  };
  const deny = () => answer({ type: 'reject', id, comment: words });
  const submit = (event: Event) => {
    event.preventDefault();
    if (words && freeText) answer({ type: 'approve', id, text: words });
    else if (words) deny();
  };
  const invitation = freeText ? 'Answer in your own words' : 'Or say what to do instead';
  const buttons = choices.map((choice, index) => (
    <button
      class={index === 0 && !freeText ? 'primary' : undefined}
      disabled={!isArmed}
      onClick={() => answer({ type: 'approve', id, choice: choice.id })}
    >
      {revealHidden(choice.label)}
    </button>
  ));
  // A question's options are equals. Otherwise yes and no come first, and the variants of yes after.
  const denyAt = freeText ? choices.length : 1;
  return (
    <section class="card" aria-label={`Approval: ${title}`}>
      <header>
        <Icon name={ICONS[kind] ?? 'shield'} />
        <h2 class="grow">{revealHidden(title)}</h2>
        {diff && (
          <IconButton
            icon="diff"
            label="Show diff"
            onClick={() => send({ type: 'showDiff', id })}
          />
        )}
      </header>
      {detail &&
        (PROSE.includes(kind) ? (
          <Markdown text={detail} />
        ) : (
          <Output class="wrapped" label="Details">
            {revealHidden(detail)}
          </Output>
        ))}
      {diff && <Diff diff={diff} />}
      <div class="buttons">
        {buttons.slice(0, denyAt)}
        <button disabled={!isArmed} onClick={deny}>
          Deny
        </button>
        {buttons.slice(denyAt)}
      </div>
      <form onSubmit={submit}>
        <input
          value={text}
          placeholder={invitation}
          aria-label={invitation}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </form>
    </section>
  );
}
