import { expect, test } from './fixtures';
import { call, edit, read } from './model';

test('a prompt from the palette edits an unsaved buffer once a code action allows it', async ({
  code,
  host,
  model,
}) => {
  const { keyboard } = code.page;
  host.write('notes.txt', 'one\ntwo\n');
  await code.open('notes.txt');
  await keyboard.type('typed ');
  model.script([read('notes.txt')], [edit('notes.txt', 'two', 'TWO')], ['Shouted.']);
  await code.ask('Shout the second line');

  await expect(code.status).toContainText('Agent needs you');
  await expect(code.page.locator('.activitybar [aria-label^="Agent"] .badge-content')).toHaveText(
    '1',
  );
  await expect(code.tab('notes.txt (Proposed)')).toBeVisible();
  expect(model.heard[0]).toContain('Shout the second line');
  expect(model.heard[1]).toContain('typed one');
  // The diff opened beside the file, and typing still goes to the file.
  await keyboard.type('more ');
  await code.shows('typed more one\ntwo\n');

  // VS Code drops this request if the light bulb's own, which follows typing, overtakes it.
  await expect(async () => {
    await keyboard.press('Control+.');
    const first = code.page.locator('.action-widget .monaco-list-row.focused');
    await expect(first).toHaveText(/^Agent: Allow/, { timeout: 5000 });
  }).toPass({ timeout: 60_000 });
  await keyboard.press('Enter');
  await code.finishes('Shouted.');
  await code.shows('typed more one\nTWO\n');
  await expect(code.tab('Proposed')).toHaveCount(0);
  expect(host.read('notes.txt')).toBe('one\ntwo\n');

  await keyboard.press('Control+z');
  await code.shows('typed more one\ntwo\n');
  await keyboard.press('Control+s');
  await expect.poll(() => host.read('notes.txt')).toBe('typed more one\ntwo\n');
});

test('typing during 200 agent edits misplaces nothing', async ({ code, host, model }) => {
  const { keyboard } = code.page;
  test.slow();
  const numbers = Array.from({ length: 200 }, (_, index) => index);
  host.write('race.txt', `\n${numbers.map((n) => `line ${n} old;\n`).join('')}`);
  await code.setMode('acceptEdits');
  await code.open('race.txt');
  const edits = numbers.map((n) => edit('race.txt', `line ${n} old;`, `line ${n} new;`));
  model.script([read('race.txt')], edits, ['All renewed.']);
  await code.ask('Renew every line');
  await expect(code.editor).toHaveClass(/focused/);

  // Each line break moves every line that the agent has yet to edit. The next word starts as soon as
  // a few more edits have landed, since unbroken typing would starve them on a slow machine.
  const landed = async () => Number(await code.chat.locator('.changes .plus').textContent());
  let typed = '';
  for (let done = 0; done < numbers.length; done = await landed()) {
    await keyboard.type(`w${done}\n`);
    typed += `w${done}\n`;
    await expect
      .poll(landed, { intervals: [20] })
      .toBeGreaterThanOrEqual(Math.min(done + 4, numbers.length));
  }
  await code.finishes('All renewed.');
  await keyboard.press('Control+s');
  await expect
    .poll(() => host.read('race.txt'))
    .toBe(`${typed}\n${numbers.map((n) => `line ${n} new;\n`).join('')}`);
  expect(typed.length).toBeGreaterThan(10);
});

test('buffers are saved before a command and reloaded after it, with their line endings', async ({
  code,
  host,
  model,
}) => {
  host.write('dos.txt', 'a\r\nb\r\n');
  await code.setMode('bypassPermissions');
  await code.open('dos.txt');
  model.script(
    [read('dos.txt')],
    [edit('dos.txt', 'a\n', 'a\nx\n')],
    [call('Bash', { command: "cp dos.txt copy.txt && printf 'shell\\r\\n' >> dos.txt" })],
    [edit('dos.txt', 'shell', 'SHELL')],
    ['In step.'],
  );
  await code.ask('Go back and forth');
  await code.finishes('In step.');
  await code.shows('a\nx\nb\nSHELL\n');
  expect(host.read('copy.txt')).toBe('a\r\nx\r\nb\r\n');
  expect(host.read('dos.txt')).toBe('a\r\nx\r\nb\r\nSHELL\r\n');
});

test('Edit Selection sends the selected lines, and Undo Turn takes the edit back', async ({
  code,
  host,
  model,
}) => {
  host.write('undo.txt', 'first\nsecond\n');
  await code.setMode('acceptEdits');
  await code.open('undo.txt');
  await code.page.keyboard.press('Shift+End');
  model.script(['Capitals.', edit('undo.txt', 'first', 'FIRST')]);
  await code.run('Agent: Edit Selection');
  await code.enter('How should this change', 'Use capitals');
  await code.finishes('Capitals.');
  await code.shows('FIRST\nsecond\n');
  expect(model.heard[0]).toContain('first');

  await code.run('Agent: Undo Turn');
  await code.shows('first\nsecond\n');
  await expect.poll(() => host.read('undo.txt')).toBe('first\nsecond\n');
  await expect(code.prompt).toHaveValue(/Use capitals/);
});
