// The server's completions for `@` references and slash commands.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Completions } from '../src/protocol';
import { send, useMessages } from './host';

export interface Suggestions {
  items: Completions['items'];
  selected: number;
  /** Asks for what could follow `before`, the prompt up to the cursor. */
  ask: (before: string) => void;
  dismiss: () => void;
  accept: (index: number) => void;
  /** Whether the list used the key. */
  handle: (key: string) => boolean;
}

/** `complete` puts `text` in place of the characters from `start` to the cursor. */
export function useSuggestions(complete: (start: number, text: string) => void): Suggestions {
  const asked = useRef<string | undefined>(undefined);
  const [offer, setOffer] = useState<Completions & { before: string }>();
  const [selected, select] = useState(0);
  useMessages((message) => {
    if (message.type !== 'completions' || message.text !== asked.current) return;
    setOffer({ ...message.completions, before: message.text });
    select(0);
  });

  const items = offer?.items ?? [];
  const dismiss = () => {
    asked.current = undefined;
    setOffer(undefined);
  };
  const ask = (before: string) => {
    if (!before.startsWith('/') && !before.includes('@')) return dismiss();
    asked.current = before;
    send({ type: 'complete', text: before });
  };
  const accept = (index: number) => {
    const item = items[index];
    dismiss();
    if (offer && item) complete(offer.before.length - offer.replace.length, item.text);
  };
  const handle = (key: string) => {
    if (!offer || items.length === 0) return false;
    // Enter sends what is already whole, and is never spent on a list for older text.
    const isWanted =
      offer.before === asked.current && items[selected]?.text.trim() !== offer.replace;
    if (key === 'ArrowDown') select((selected + 1) % items.length);
    else if (key === 'ArrowUp') select((selected + items.length - 1) % items.length);
    else if (key === 'Escape') dismiss();
    else if (key === 'Tab' || (key === 'Enter' && isWanted)) accept(selected);
    else return false;
    return true;
  };
  return { items, selected, ask, dismiss, accept, handle };
}

export function SuggestionList({ items, selected, accept }: Suggestions) {
  useLayoutEffect(() => {
    document.getElementById(`suggestion-${selected}`)?.scrollIntoView({ block: 'nearest' });
  }, [items, selected]);
  if (items.length === 0) return null;
  return (
    <ul
      id="suggestions"
      role="listbox"
      aria-label="Suggestions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map(({ label, detail }, index) => (
        <li
          id={`suggestion-${index}`}
          class="line"
          role="option"
          aria-selected={index === selected}
          title={detail ?? label}
          onClick={() => accept(index)}
        >
          <span class="clipped">{label}</span>
          <span class="clipped grow detail">{detail}</span>
        </li>
      ))}
    </ul>
  );
}
