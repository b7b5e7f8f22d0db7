// Model text as HTML. Raw HTML stays text, images do not load, and a link leads to the web or a file.

import highlighter from 'highlight.js/lib/common';
import markdownIt from 'markdown-it';
import { send } from './host';
import { followLink, isFileReference } from './links';

const LONGEST_HIGHLIGHTED = 20_000;
const WEB = /^https?:\/\//i;

const markdown = markdownIt({ html: false, linkify: true });
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;
// `main.rs` and `setup.py` are not web sites.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (url) => WEB.test(url) || !/^(\/\/|[^/]*:(?!\d))/.test(url);

const fileLink = (reference: string) =>
  `<a role="link" tabindex="0" data-file="${escapeHtml(reference)}">`;

rules.link_open = (tokens, index) => {
  const url = String(tokens[index]?.attrGet('href') ?? '');
  if (!WEB.test(url)) return fileLink(markdown.normalizeLinkText(url));
  return `<a href="${escapeHtml(url)}" title="${escapeHtml(url)}">`;
};

rules.image = (tokens, index) => escapeHtml(`[image: ${tokens[index]?.content ?? ''}]`);

rules.code_inline = (tokens, index) => {
  const text = tokens[index]?.content ?? '';
  const code = `<code>${escapeHtml(text)}</code>`;
  return isFileReference(text) && tokens[index - 1]?.type !== 'link_open'
    ? `${fileLink(text)}${code}</a>`
    : code;
};

rules.text = (tokens, index) => {
  const text = tokens[index]?.content ?? '';
  if (tokens[index - 1]?.type === 'link_open') return escapeHtml(text);
  // In prose only a path with a line is a link.
  const link = (word: string) => (isFileReference(word) ? `${fileLink(word)}${word}</a>` : word);
  return escapeHtml(text).replace(/(?<![\w./-])[\w./-]+:\d+(?:-\d+)?/g, link);
};

rules.fence = (tokens, index) => {
  const code = tokens[index]?.content ?? '';
  const [language = ''] = (tokens[index]?.info ?? '').trim().split(/\s/);
  const isKnown = code.length <= LONGEST_HIGHLIGHTED && highlighter.getLanguage(language);
  const html = isKnown
    ? highlighter.highlight(code, { language, ignoreIllegals: true }).value
    : escapeHtml(code);
  const copy =
    '<button class="quiet copy codicon codicon-copy" title="Copy" aria-label="Copy"></button>';
  return `<div class="code">${copy}<pre tabindex="0"><code>${html}</code></pre></div>`;
};

function clicked(event: MouseEvent): void {
  const { target } = event;
  if (target instanceof Element && target.matches('.copy')) {
    send({ type: 'copy', text: target.nextElementSibling?.textContent ?? '' });
  } else {
    followLink(event);
  }
}

export function Markdown({ text }: { text: string }) {
  const html = { __html: markdown.render(text) };
  return (
    <div class="markdown" onClick={clicked} onKeyDown={followLink} dangerouslySetInnerHTML={html} />
  );
}
