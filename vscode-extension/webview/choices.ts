// Short names for an approval's buttons.

import type { Approval, Choice } from '../src/protocol';

interface Button extends Choice {
  short: string;
}

interface Choices {
  once: Button[];
  /** The "Always allow" choices, without the words in `shared` that they all start with. */
  always: Button[];
  shared: string;
}

export function arrange({ kind, choices }: Approval): Choices {
  // A question's options are the model's words.
  if (kind === 'question') {
    return { once: choices.map((one) => ({ ...one, short: one.label })), always: [], shared: '' };
  }
  const found = choices.filter(({ label }) => label.startsWith('Always allow '));
  const always = found.length > 1 ? found : [];
  const shared = sharedWords(always.map(({ label }) => label));
  return {
    once: choices
      .filter((one) => !always.includes(one))
      .map((one) => ({ ...one, short: shorten(one.label) })),
    always: always.map((one) => ({ ...one, short: one.label.slice(shared.length) })),
    shared,
  };
}

function shorten(label: string): string {
  return label
    .replace(/^Allow: /, '')
    .replace(/^Approve the plan, and go on in (.*)/, 'Approve ($1)');
}

function sharedWords([first = '', ...others]: string[]): string {
  let length = 0;
  while (length < first.length && others.every((other) => other[length] === first[length]))
    length++;
  return first.slice(0, first.lastIndexOf(' ', length - 1) + 1);
}
