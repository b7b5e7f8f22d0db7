/** Joiners stay, since emoji and several scripts need them. */
const HIDDEN = /(?![\t\n]|\r\n|\p{Join_Control})[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Shows control, direction and invisible characters, with which a text could look like another. */
export function revealHidden(text: string): string {
  const code = (character: string) =>
    `<U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase()}>`;
  return text.replace(HIDDEN, code);
}
