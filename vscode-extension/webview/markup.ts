// Model text as HTML. Raw HTML stays text, images do not load, and a link leads to the web or a file.

import highlighter from 'highlight.js/lib/common';
import markdownIt, { type Env, type Token } from 'markdown-it';
import { isFileReference } from './links';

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
  return `<div class="code">${copy}<pre tabindex="0" role="group" aria-label="Code"><code>${html}</code></pre></div>`;
};

/** The content security policy would drop the `style` that aligns a column. */
rules.th_open = rules.td_open = (tokens, index) => {
  const align = /center|right/.exec(String(tokens[index]?.attrGet('style')))?.[0];
  return `<${tokens[index]?.tag ?? 'td'}${align ? ` class="${align}"` : ''}>`;
};

export interface Block {
  /** The same for blocks that render alike. */
  identity: string;
  render: () => string;
}

/** The paragraphs, lists, fences and so on of a text. */
export function blocks(text: string): Block[] {
  const environment: Env = {};
  const groups: Token[][] = [];
  for (const token of markdown.parse(text, environment)) {
    if (token.level === 0 && token.nesting >= 0) groups.push([]);
    groups.at(-1)?.push(token);
  }
  const lines = text.split(/\r\n?|\n/);
  // A link may be defined after its use.
  const references = JSON.stringify(environment.references ?? {});
  return groups.map((tokens) => ({
    identity: references + lines.slice(...(tokens[0]?.map ?? [])).join('\n'),
    render: () => markdown.renderer.render(tokens, markdown.options, environment),
  }));
}

/** The words of a text without its marks, for a screen reader. */
export function spoken(text: string): string {
  const words = ({ type, children, content }: Token): string =>
    children?.map(words).join('') ?? (type.endsWith('break') ? ' ' : content);
  return markdown.parse(text, {}).map(words).filter(Boolean).join('\n');
}
