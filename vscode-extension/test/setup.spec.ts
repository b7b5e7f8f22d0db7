// Keys, trust and folders. Each test leaves the window as it found it.

import { expect, test } from './fixtures';
import { edit, KEY, read } from './model';
import type { Workbench } from './workbench';

async function setKey(code: Workbench, provider: string, key: string): Promise<void> {
  await code.run('Agent: Set API Key');
  await code.pick(provider);
  await code.enter('^Set API Key', key);
}

test('with no key, the first prompt is offered a local model and is not lost', async ({
  code,
  model,
}) => {
  model.hasOllama = true;
  await setKey(code, 'Anthropic', '');
  await expect(code.chat.getByRole('button', { name: 'Model: none' })).toBeVisible();
  await code.say('Hello');
  const card = code.chat.getByRole('region', { name: /^Approval/ });
  await expect(card.getByRole('button', { name: /^ollama\// }).first()).toBeEnabled();
  await card.getByRole('button', { name: 'Deny' }).click();
  await expect(code.prompt).toHaveValue('Hello');

  model.hasOllama = false;
  await setKey(code, 'Anthropic', KEY);
  await expect(code.chat.getByRole('button', { name: /^Model: anthropic\// })).toBeVisible();
});

test('with no key, a prompt that opens the chat leads to setting one', async ({ code }) => {
  await setKey(code, 'Anthropic', '');
  await expect(code.chat.getByRole('button', { name: 'Model: none' })).toBeVisible();
  await code.run('View: Show Explorer');
  await code.reload();
  await code.isReady();
  await code.ask('Hello');
  await expect(code.transcript).toContainText('No model is configured');
  const button = code.chat.getByRole('button', { name: 'Set API key' });
  await expect(button).toBeInViewport({ ratio: 1 });
  const toast = code.page.locator('.notification-toast', { hasText: 'No model is configured' });
  await expect(toast).toHaveCount(0);

  await button.click();
  await code.pick('Anthropic');
  await code.enter('^Set API Key', KEY);
  await expect(code.chat.getByRole('button', { name: /^Model: anthropic\// })).toBeVisible();
  await expect(button).toHaveCount(0);
});

test("the walkthrough leads to another server, which never gets OpenAI's key", async ({
  code,
  host,
  model,
}) => {
  const { page } = code;
  const pickModel = async (name: string) => {
    await page.getByPlaceholder('Pick a model').fill(name);
    await code.pick(name);
    await expect(code.chat.getByRole('button', { name: `Model: ${name}` })).toBeVisible();
  };
  model.script(['Before the move.']);
  await code.say('Hello');
  await code.finishes('Before the move.');

  await code.run('Welcome: Open Walkthrough...');
  await code.pick('Get Started with Tandem');
  const step = page.locator('.getting-started-step', { hasText: 'Choose a model' });
  await expect(step.locator('.codicon.complete')).toBeVisible();
  await step.getByText('Choose a model').click();
  await step.getByRole('button', { name: 'Set API Key' }).click();
  await code.pick('Another server');
  await code.enter('Server Address', `${model.url}/own/v1`);
  await code.enter('The name that the server gives it', 'tiny');
  await code.enter('^Set API Key', 'own-key');
  await expect(code.chat.getByRole('button', { name: 'Model: chat/tiny' })).toBeVisible();
  await code.say('Who is there?');
  await code.finishes('Greeting 1 from tiny.');
  expect(host.read('../data/User/settings.json')).not.toContain('own-key');

  await setKey(code, 'OpenAI', 'openai-key');
  await pickModel('chat/large');
  await code.say('And now?');
  await code.finishes('Greeting 2 from large.');
  expect(model.greeted).toEqual([
    '/own/v1/chat/completions Bearer own-key',
    '/v1/chat/completions Bearer openai-key',
  ]);

  await setKey(code, 'Gemini', 'gemini-key');
  await pickModel('gemini/any');
  await code.say('And you?');
  await code.finishes('Gemini is not scripted.');
  expect(model.geminiKeys).toEqual(['gemini-key']);
  await setKey(code, 'Gemini', '');

  await code.run('Agent: Set API Key');
  await code.pick('Ollama');
  await code.enter('Such as', 'small');
  await expect(code.chat.getByRole('button', { name: 'Model: ollama/small' })).toBeVisible();

  await setKey(code, 'Anthropic', KEY);
  await pickModel('anthropic/usual');
});

test('the server is told whether VS Code trusts the folder, if it has an opinion', async ({
  code,
  host,
}) => {
  const { page } = code;
  const told = () => /"tandem":(\{.*?\})/.exec(host.read('../heard'))?.[1];
  const reload = () => code.reload().then(() => code.isReady());

  // VS Code offers to restart whenever it notices that the trust setting has changed.
  const offer = page.locator('.monaco-dialog-box', { hasText: /restart|reload/i });
  await page.addLocatorHandler(offer, () => offer.getByRole('button', { name: 'Cancel' }).click());

  host.wrapServer('tee ../heard |');
  await reload();
  expect(told()).toBe('{"protocol":1}');

  host.wrapServer('tee ../heard |', {
    'security.workspace.trust.enabled': true,
    'security.workspace.trust.startupPrompt': 'never',
  });
  await reload();
  expect(told()).toBe('{"protocol":1,"trusted":false}');
  await page.locator('.statusbar').getByText('Restricted Mode').click();
  await page
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await expect.poll(told).toBe('{"protocol":1,"trusted":true}');
  await code.isReady();
  host.setUserSettings({});
  await reload();
});

test('the agent edits in each folder of a multi-root workspace', async ({ code, host, model }) => {
  const second = host.path('../depot/stock.txt');
  host.write('till.txt', 'empty till\n');
  host.write('../depot/stock.txt', 'empty stock\n');
  const folders = [{ path: 'shop' }, { path: 'depot' }];
  const settings = { 'tandem.serverPath': '/bin/false' };
  host.write('../both.code-workspace', JSON.stringify({ folders, settings }));
  // VS Code in a browser now and then opens a workspace without its folders.
  await expect(async () => {
    await code.visit('workspace', host.path('../both.code-workspace'));
    await expect(code.page.getByRole('treeitem', { name: 'depot' })).toBeVisible({
      timeout: 20_000,
    });
  }).toPass();
  await code.isReady();
  await code.run('Agent: Open Chat');
  await code.setMode('acceptEdits');
  await code.open('stock.txt');
  await code.page.keyboard.type('an ');

  model.script(
    [read('till.txt'), read(second)],
    [edit('till.txt', 'empty', 'full'), edit(second, 'empty', 'ample')],
    ['Both filled.'],
  );
  await code.ask('Fill both');
  await code.finishes('Both filled.');
  await code.shows('an ample stock\n');
  expect(host.read('till.txt')).toBe('full till\n');
  await expect(code.editor.locator('.codelens-decoration', { hasText: 'Keep' })).toBeVisible();
  await expect(code.page.getByRole('treeitem', { name: /stock\.txt/ })).toContainText('+1 −1');
  await code.run('File: Save All');
  await code.run('View: Close All Editors');
  await code.transcript
    .getByRole('link', { name: /stock\.txt/ })
    .first()
    .click();
  await code.shows('an ample stock\n');

  await code.run('Agent: Keep All');
  await code.visit('folder', host.project);
  await code.isReady();
});
