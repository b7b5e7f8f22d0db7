import { expect, test } from './fixtures';
import { edit, read } from './model';

test('a killed server is restarted with its conversation, its effort and the unsaved text', async ({
  code,
  host,
  model,
}) => {
  host.write('crash.txt', 'saved\n');
  await code.say('/effort low');
  await code.open('crash.txt');
  await code.page.keyboard.type('un');
  model.script([read('crash.txt')], ['Before the crash.', edit('crash.txt', 'saved', 'lost')]);
  await code.ask('Remember the walrus');
  await expect(code.tab('Proposed')).toBeVisible();

  process.kill(host.agentProcess(), 'SIGKILL');
  await expect(
    code.page.locator('.notification-toast', { hasText: 'is being restarted' }),
  ).toBeVisible();
  await expect(code.tab('Proposed')).toHaveCount(0);
  await expect(code.chat.locator('.card')).toHaveCount(0);
  await code.isReady();

  model.script([read('crash.txt')], ['After the crash.']);
  await code.say('Still there?');
  await code.finishes('After the crash.');
  await expect(code.transcript).toContainText('Before the crash.');
  await expect(code.chat.getByRole('button', { name: 'Effort: low' })).toBeVisible();
  await code.say('/effort auto');
  expect(model.conversation).toContain('Remember the walrus');
  expect(model.heard.at(-1)).toContain('unsaved');
  await code.run('File: Save All');
  await expect.poll(() => host.read('crash.txt')).toBe('unsaved\n');
});

test('the chat survives a window reload, and history can be searched', async ({
  code,
  host,
  model,
}) => {
  model.script(['A tusked seal.']);
  await code.say('Describe a narwhal');
  await code.finishes('A tusked seal.');
  host.write('tusk.txt', 'ivory\n');
  await code.open('tusk.txt');
  await code.run('Agent: Comment on Line');
  await code.enter('It goes with your next prompt', 'A tooth');
  const comment = code.chat.getByRole('button', { name: /^Remove tusk.*A tooth/ });
  await expect(comment).toBeVisible();
  await code.prompt.fill('half a thought');

  await code.reload();
  await code.isReady();
  await expect(code.transcript).toContainText('A tusked seal.');
  await expect(code.prompt).toHaveValue('half a thought');
  await comment.click();

  await code.run('Agent: New Conversation');
  await expect(code.chat.getByText('Work in tandem')).toBeVisible();
  await expect(code.prompt).toBeFocused();
  await code.run('Agent: Resume');
  await code.page.getByPlaceholder('Search this project').fill('narwhal');
  await expect(code.page.locator('.quick-input-list .monaco-list-row')).toHaveText([
    /Describe a narwhal/,
  ]);
  await code.page.keyboard.press('Enter');
  await expect(code.transcript).toContainText('A tusked seal.');
});

test('the pickers change the mode and the model, and rewind', async ({ code, host, model }) => {
  await code.run('Agent: Change Mode');
  await code.pick('acceptEdits');
  await expect(code.chat.getByRole('button', { name: 'Mode: acceptEdits' })).toBeVisible();
  await code.run('Agent: Change Model');
  await code.page.getByPlaceholder('Pick a model').fill('anthropic/typed');
  await code.pick('anthropic/typed');
  await expect(code.chat.getByRole('button', { name: 'Model: anthropic/typed' })).toBeVisible();

  host.write('rewound.txt', 'early\n');
  model.script([read('rewound.txt')], [edit('rewound.txt', 'early', 'late')], ['Later.']);
  await code.say('Move on');
  await code.finishes('Later.');
  expect(host.read('rewound.txt')).toBe('late\n');
  await code.run('Agent: Rewind');
  await code.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Move on' }).click();
  await code.pick('Files only');
  await expect.poll(() => host.read('rewound.txt')).toBe('early\n');
});

test("the user's settings choose the server, and a wrong choice is explained", async ({
  code,
  host,
}) => {
  host.setUserSettings({ 'tandem.serverPath': host.path('no-server') });
  await code.reload();
  await expect(code.chat.getByRole('alert')).toContainText('no-server, which is missing');
  await expect(code.status).toContainText('Agent stopped');
  await code.ask('Words worth keeping');
  await expect(code.prompt).toHaveValue('Words worth keeping');
  host.setUserSettings({});
  await code.reload();
  await code.isReady();
});

test('a prompt sent while the server starts joins the conversation, and Show Log shows its log', async ({
  code,
  host,
  model,
}) => {
  model.script(['Early.'], ['Late.']);
  await code.say('Remember the otter');
  await code.finishes('Early.');
  host.wrapServer('echo Waiting to start >&2; until [ -e go ]; do sleep 0.1; done;');
  await code.reload();
  await expect(code.chat.getByText('Starting…')).toBeVisible();
  // A window that has just loaded may still rearrange its panel.
  await expect(async () => {
    await code.run('Agent: Show Log');
    await expect(code.page.locator('.output-view')).toContainText(/Waiting.to.start/, {
      timeout: 10_000,
    });
  }).toPass({ timeout: 60_000 });
  await code.run('View: Toggle Panel Visibility');
  await code.say('Still there?');
  await expect(code.prompt).toHaveValue('');
  await code.run('Agent: Open Chat');
  host.write('go', '');
  await code.finishes('Late.');
  expect(model.conversation).toContain('Remember the otter');
  host.setUserSettings({});
  await code.reload();
  await code.isReady();
});

test('a server of another version is named once, and still works', async ({ code, host }) => {
  // Of the same length, which the message's header states.
  const filter = `process.stdin.on('data', (data) => process.stdout.write(
    data.toString('latin1').replace(/(?<="tandem","version":")\\d/, '9'), 'latin1'))`;
  host.write('../filter.js', filter);
  host.wrapServer(`newer() { "$@" | '${process.execPath}' ../filter.js; }; newer`);
  await code.reload();
  const warning = code.page.locator('.notification-toast', { hasText: 'and its server 9.' });
  await expect(warning).toBeVisible();
  await code.run('Notifications: Clear All Notifications');
  await code.say('/mode plan');
  await expect(code.chat.getByRole('button', { name: 'Mode: plan' })).toBeVisible();
  await code.run('Agent: Restart');
  await code.setMode('acceptEdits');
  await expect(warning).toHaveCount(0);
  host.setUserSettings({});
  await code.reload();
  await code.isReady();
});
