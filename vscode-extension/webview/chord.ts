// VS Code hears a webview's keys only after the page has, so the second key of one of the
// extension's chords would also be typed.

const MODIFIERS = ['Control', 'Alt', 'Meta', 'Shift'];

function startsChord({ code, altKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
  const isWindows = navigator.userAgent.includes('Windows');
  return code === 'KeyA' && altKey && (isWindows ? !ctrlKey : ctrlKey || metaKey);
}

export function keepChordsOutOfText(): void {
  let isInChord = false;
  window.addEventListener('keydown', (event) => {
    if (MODIFIERS.includes(event.key)) return;
    if (isInChord) event.preventDefault();
    isInChord = startsChord(event);
  });
}
