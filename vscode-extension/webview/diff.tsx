import { revealHidden } from '../src/hidden';
import { Output } from './controls';

const MOST_LINES = 400;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'gap' };

export function Diff({ diff }: { diff: string }) {
  const all = revealHidden(diff)
    .replace(/\r?\n$/, '')
    .split(/\r?\n/);
  const isHeader = (index: number) =>
    all[index]?.startsWith('--- ') &&
    all[index + 1]?.startsWith('+++ ') &&
    all[index + 2]?.startsWith('@@');
  const hasOneFile = all.filter((_, index) => isHeader(index)).length === 1;
  const lines = all.flatMap((text, index) => {
    if (isHeader(index)) return [];
    if (isHeader(index - 1))
      return hasOneFile ? [] : { kind: 'file', text: text.slice('+++ '.length) };
    return { kind: KINDS[text.charAt(0)], text };
  });
  return (
    <Output class="diff" label="Diff">
      {lines.slice(0, MOST_LINES).map(({ kind, text }) => (
        <div class={kind}>{text}</div>
      ))}
      {lines.length > MOST_LINES && <div class="gap">{lines.length - MOST_LINES} more lines</div>}
    </Output>
  );
}
