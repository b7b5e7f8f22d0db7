import { revealHidden } from '../src/hidden';
import { Output } from './controls';

/** A longer text may scroll, and leave only a harmless start in view. */
const SHORT = { lines: 5, characters: 240 };

/** What the person is asked to agree to, exactly as it is. */
export function Details({ label, text }: { label: string; text: string }) {
  const { length: lines } = text.split('\n');
  return (
    <>
      <Output class="wrapped" label={label}>
        {revealHidden(text)}
      </Output>
      {(lines > SHORT.lines || text.length > SHORT.characters) && (
        <p class="muted">
          {lines} {lines === 1 ? 'line' : 'lines'}, {text.length} characters: read to the end.
        </p>
      )}
    </>
  );
}
