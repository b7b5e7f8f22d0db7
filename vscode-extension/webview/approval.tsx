// An approval of any kind. It never takes the focus, so typing cannot answer it.

import { useState } from 'preact/hooks';
import type { Approval } from '../src/protocol';
import { Icon, IconButton } from './controls';
import { Diff, revealHidden } from './diff';
import { send } from './host';
import { Markdown } from './markdown';

const ICONS: Record<string, string> = {
  edit: 'edit',
  command: 'terminal',
  question: 'question',
  plan: 'checklist',
};
/** Other details, such as a command, must be seen exactly as they are. */
const PROSE = ['question', 'plan'];

export function ApprovalCard({ approval }: { approval: Approval }) {
  const { id, kind, title, detail, diff, choices, freeText } = approval;
  const [text, setText] = useState('');
  const words = text.trim() || undefined;
  const deny = () => send({ type: 'reject', id, comment: words });
  const submit = (event: Event) => {
    event.preventDefault();
    if (words && freeText) send({ type: 'approve', id, text: words });
    else if (words) deny();
  };
  const invitation = freeText ? 'Answer in your own words' : 'Or say what to do instead';
  const buttons = choices.map((choice, index) => (
    <button
      class={index === 0 && !freeText ? 'primary' : undefined}
      onClick={() => send({ type: 'approve', id, choice: choice.id })}
    >
      {choice.label}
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
          <div class="output wrapped" tabIndex={0}>
            <pre>{revealHidden(detail)}</pre>
          </div>
        ))}
      {diff && <Diff diff={diff} />}
      <div class="buttons">
        {buttons.slice(0, denyAt)}
        <button onClick={deny}>Deny</button>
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
