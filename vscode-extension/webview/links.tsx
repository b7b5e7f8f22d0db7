// Links to files. They have no address: the extension finds the file.

import { send } from './host';

const LINE = /(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$/;
const PATH = /^[\p{L}\p{N}_./@-]*[\p{L}\p{N}_-]\.([a-zA-Z]\w{0,9})$/u;
/** Without a folder or a line, only these tell `main.rs` from `user.name`. */
const COMMON = new Set(
  'c cc cpp cs css go h hpp html java js json jsx kt lua md mjs php py rb rs sh sql swift toml ts tsx txt vue xml yaml yml'.split(
    ' ',
  ),
);

export function isFileReference(text: string): boolean {
  const extension = PATH.exec(text.replace(LINE, ''))?.[1];
  return (
    extension !== undefined && (COMMON.has(extension) || text.includes('/') || LINE.test(text))
  );
}

/** Handles a click or Enter on any link inside the element. */
export function followLink(event: MouseEvent | KeyboardEvent): void {
  const link =
    event.target instanceof Element ? event.target.closest<HTMLElement>('[data-file]') : null;
  if (!link?.dataset.file || (event instanceof KeyboardEvent && event.key !== 'Enter')) return;
  event.preventDefault();
  event.stopPropagation();
  send({ type: 'openFile', reference: link.dataset.file });
}

export function FileLink({ reference }: { reference: string }) {
  return (
    <a role="link" tabIndex={0} data-file={reference} onClick={followLink} onKeyDown={followLink}>
      {reference}
    </a>
  );
}
