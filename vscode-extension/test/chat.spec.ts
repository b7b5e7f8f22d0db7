import { expect, test } from './fixtures';
import { call, gate } from './model';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

test('markup in a reply stays text, and a file link opens at its line', async ({
  code,
  host,
  model,
}) => {
  host.write('linked.txt', 'a\nb\nc\n');
  const html =
    '<img src="x" onerror="document.body.remove()"><script>document.body.remove()</script>';
  const reply = [
    html,
    '[run](command:workbench.action.closeWindow) [script](javascript:void(0)) ![picture](http://127.0.0.1/a.png)',
    '```ts\nconst tag = "<b>";\n```',
    'See **`linked.txt:3`**.',
  ];
  model.script([reply.join('\n\n')]);
  await code.say('Show me');
  await code.finishes('See linked.txt:3.');
  await expect(code.transcript).toContainText(html);
  await expect(code.transcript).toContainText('[run](command:workbench.action.closeWindow)');
  await expect(code.transcript.locator('img, script, b, [href]')).toHaveCount(0);
  await expect(code.transcript.locator('.hljs-string')).toHaveText('"<b>"');

  await code.transcript.getByRole('link').press('Enter');
  await expect(code.tab('linked.txt')).toBeVisible();
  await expect(code.page.locator('[id="status.editor.selection"]')).toContainText('Ln 3');
});

test('a prompt takes a completed mention and a pasted image, but no removed chip', async ({
  code,
  host,
  model,
}) => {
  host.write('mentioned.txt', 'mentioned text\n');
  host.write('private.txt', 'private text\n');
  await code.open('private.txt');
  await code.run('Agent: Add to Chat');
  const remove = code.chat.getByRole('button', { name: 'Remove private.txt' });
  for (const count of [2, 1]) {
    await expect(remove).toHaveCount(count);
    await remove.first().click();
  }

  await expect(async () => {
    await code.prompt.fill('Read @mentio');
    await expect(code.chat.getByRole('option', { selected: true })).toHaveText('mentioned.txt', {
      timeout: 2000,
    });
  }).toPass();
  await code.prompt.press('Enter');
  await expect(code.prompt).toHaveValue('Read @mentioned.txt ');
  await code.prompt.evaluate((box, data) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0));
    clipboardData.items.add(new File([bytes], 'pixel.png', { type: 'image/png' }));
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
  }, PIXEL);
  await expect(code.chat.getByText('Image 1')).toBeVisible();
  model.script(['Got them.']);
  await code.prompt.press('Enter');
  await code.finishes('Got them.');
  expect(model.heard[0]).toContain('mentioned text');
  expect(model.heard[0]).toContain(PIXEL);
  expect(model.heard[0]).not.toContain('private');
});

test('a running turn is steered and queued behind, and its question is a card', async ({
  code,
  model,
}) => {
  const [paused, resume] = gate();
  const question = { question: 'Which store?', options: [{ label: 'SQLite' }, { label: 'Files' }] };
  model.script(
    ['Starting.', paused, call('AskUserQuestion', { questions: [question] })],
    ['First done.'],
    ['Second done.'],
  );
  await code.say('Begin');
  await expect(code.transcript).toContainText('Starting.');
  await code.say('Be brief');
  for (const text of ['/rename Stores', 'Then tidy up']) {
    await code.prompt.fill(text);
    await code.prompt.press('Alt+Enter');
  }
  const waiting = code.chat.getByRole('list', { name: 'Waiting prompts' });
  await expect(waiting.getByRole('listitem')).toHaveText([
    'Next stepBe brief',
    'Next turn/rename Stores',
    'Next turnThen tidy up',
  ]);
  resume();

  const answer = code.chat.getByRole('textbox', { name: 'Answer in your own words' });
  await answer.fill('Postgres');
  await answer.press('Enter');
  await code.finishes('Second done.');
  expect(model.heard[1]).toMatch(/Postgres[^]*Be brief/);
  expect(model.heard[2]).toContain('Then tidy up');
  await expect(waiting).toHaveCount(0);
});

test('commands show live output, background ones can be stopped, and Escape cancels', async ({
  code,
  model,
}) => {
  await code.setMode('bypassPermissions');
  model.script(
    [call('Bash', { command: 'sleep 600', run_in_background: true })],
    [call('Bash', { command: 'echo $((6 * 7)) so far; sleep 600' })],
  );
  await code.say('Run things');
  await expect(code.transcript.locator('.live')).toHaveText('42 so far');
  await code.chat.getByRole('button', { name: 'Stop sleep 600' }).click();
  await expect(code.chat.getByRole('button', { name: 'Agents and tasks' })).toHaveCount(0);
  await code.prompt.press('Escape');
  await code.finishes('Cancelled.');
});

test('the person is told when the agent finishes out of sight', async ({ code, model }) => {
  const [paused, resume] = gate();
  model.script([paused, 'Unseen.']);
  await code.say('Take your time');
  await code.run('View: Show Explorer');
  await expect(code.page.locator('.explorer-item').first()).toBeVisible();
  await expect(code.status).toContainText('Agent working');
  resume();
  const toast = code.page.locator('.notification-toast', { hasText: 'The agent has finished.' });
  await toast.getByRole('button', { name: 'Open Chat' }).click();
  await code.finishes('Unseen.');
});

test('2,000 messages keep the page small, and earlier ones come on request', async ({
  code,
  model,
}) => {
  const messages = Array.from({ length: 1000 }, (_, n) => [
    { thinking: `Step ${n}` },
    `Message **${n}**.`,
  ]);
  model.script(messages.flat());
  await code.say('Go on and on');
  await code.finishes('Message 999.', 120_000);
  await expect(code.transcript.getByText('Message 999.')).toBeInViewport();
  await expect(code.transcript.locator('.reply')).toHaveCount(50);
  await code.chat.getByRole('button', { name: /^Show earlier messages \(190\d\)/ }).click();
  await expect(code.transcript.locator('.reply')).toHaveCount(100);
  await expect(code.transcript.getByText('Message 950.')).toBeInViewport();
});

test('a suggestion never replaces text that the cursor has moved over', async ({ code }) => {
  await code.prompt.fill(' and keep this');
  await code.prompt.press('Home');
  await code.prompt.pressSequentially('/mod');
  await expect(code.chat.getByRole('listbox')).toBeVisible();
  await code.prompt.press('End');
  await code.prompt.press('Tab');
  await expect(code.prompt).toHaveValue('/mod and keep this');
});

test('a slash command leaves line comments for the next prompt', async ({ code, host, model }) => {
  host.write('remarked.txt', 'text\n');
  await code.open('remarked.txt');
  await code.run('Agent: Comment on Line');
  await code.enter('It goes with your next prompt', 'Too plain');
  const chip = code.chat.getByRole('button', { name: /^Remove remarked.*Too plain/ });
  await expect(chip).toBeVisible();
  await code.setMode('acceptEdits');
  model.script(['Will do.']);
  await code.say('See my comment');
  await code.finishes('Will do.');
  expect(model.heard[0]).toContain('Too plain');
  await expect(chip).toHaveCount(0);
});

test('text stays selected while the rest of its reply streams', async ({ code, model }) => {
  const [paused, resume] = gate();
  model.script(['Opening.\n\n| a |\n|--:|\n| 1 |\n\nThen', paused, ' the close.']);
  await code.say('Write');
  await expect(code.transcript).toContainText('Then');
  await code.transcript.getByText('Opening.').selectText();
  resume();
  await code.finishes('Then the close.');
  expect(await code.transcript.evaluate(() => String(getSelection()))).toContain('Opening.');
  await expect(code.transcript.getByRole('cell')).toHaveCSS('text-align', 'right');
});
