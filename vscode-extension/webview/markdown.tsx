import { memo } from 'preact/compat';
import { send } from './host';
import { followLink } from './links';
import { blocks, type Block } from './markup';

/** As a reply streams only its last block changes. The others keep their selection and focus. */
export function Markdown({ text }: { text: string }) {
  return (
    <div class="markdown" onClick={clicked} onKeyDown={followLink}>
      {blocks(text).map((block) => (
        <Rendered {...block} />
      ))}
    </div>
  );
}

const Rendered = memo(
  ({ render }: Block) => <div dangerouslySetInnerHTML={{ __html: render() }} />,
  (before, now) => before.identity === now.identity,
);

function clicked(event: MouseEvent): void {
  const { target } = event;
  if (target instanceof Element && target.matches('.copy')) {
    send({ type: 'copy', text: target.nextElementSibling?.textContent ?? '' });
  } else {
    followLink(event);
  }
}
