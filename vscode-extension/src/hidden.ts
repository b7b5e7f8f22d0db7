/** Shows control and direction characters, with which a text could look like another. */
export function revealHidden(text: string): string {
  const code = (character: string) =>
    `<U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase()}>`;
  return text.replace(/(?![\t\n]|\r\n)[\p{Cc}\p{Bidi_Control}]/gu, code);
}
