// An approval that the agent waits for. It never takes the focus, so typing cannot answer it.

import { useEffect, useRef, useState } from 'preact/hooks';
import { DENIALS, type FromChat } from '../src/chat/messages';
import { revealHidden } from '../src/hidden';
import type { Approval } from '../src/protocol';
import { arrange } from './choices';
import { focusPrompt } from './composer';
import { Icon, IconButton } from './controls';
import { Details } from './details';
import { Diff } from './diff';
import { draft, send } from './host';
import { Markdown } from './markdown';

const ICONS: Record<string, string> = {
  edit: 'edit',
  command: 'terminal',
  question: 'question',
  plan: 'checklist',
};

/** A card appears under the pointer, perhaps between the halves of a double click on the last one. */
const UNARMED_MS = 500;

export function useArmed(): boolean {
  const [isArmed, arm] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => arm(true), UNARMED_MS);
    return () => clearTimeout(timer);
  }, []);
  return isArmed;
}

export function ApprovalCard({ approval }: { approval: Approval }) {
  const { id, kind, title, detail, diff, plan, freeText } = approval;
  const { once, always, shared } = arrange(approval);
  const [text, setText] = useState('');
  const words = text.trim() || undefined;
  const isArmed = useArmed();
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
  const invitation = freeText
    ? 'Answer in your own words'
    : plan
      ? 'Or say what should change'
      : 'Or say what to do instead';
  const buttons = [...once, ...always].map((choice, index) => (
    <button
      class={index === 0 && !freeText ? 'primary' : undefined}
      title={choice.label}
      aria-label={always.includes(choice) ? choice.label : undefined}
      disabled={!isArmed}
      onClick={() => answer({ type: 'approve', id, choice: choice.id })}
    >
      {revealHidden(choice.short)}
    </button>
  ));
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
        {plan && (
          <IconButton
            icon="go-to-file"
            label="Edit or comment on the plan"
            onClick={() => send({ type: 'openPlan', id })}
          />
        )}
      </header>
      {plan && (
        <div class="plan" role="group" aria-label="Plan" tabIndex={0}>
          <Markdown text={revealHidden(plan)} />
        </div>
      )}
      {/* Other details, such as a command, must be seen exactly as they are. */}
      {detail &&
        (kind === 'question' ? (
          <Markdown text={revealHidden(detail)} />
        ) : (
          <Details label="Details" text={detail} />
        ))}
      {diff && <Diff diff={diff} />}
      <div class="buttons">
        {buttons.slice(0, once.length)}
        <button disabled={!isArmed} onClick={deny}>
          {DENIALS[kind] ?? 'Deny'}
        </button>
      </div>
      {always.length > 0 && (
        <div class="always">
          <p>{revealHidden(shared)}</p>
          <div class="buttons">{buttons.slice(once.length)}</div>
        </div>
      )}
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
