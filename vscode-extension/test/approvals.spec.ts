import { existsSync } from 'node:fs';
import { expect, test } from './fixtures';
import { call, gate } from './model';

const touch = (name: string) => call('Bash', { command: `touch ${name}` });

test('Answer Approval allows one command and denies the next with a comment', async ({
  code,
  host,
  model,
}) => {
  model.script([touch('allowed')], [touch('denied')], ['Answered.']);
  await code.say('Touch two');
  await expect(code.chat.locator('.card')).toContainText('touch allowed');
  await code.run('Agent: Answer Approval');
  await code.pick('Allow');
  await expect(code.chat.locator('.card')).toContainText('touch denied');
  await code.chord('y');
  await code.pick('Deny with a comment…');
  await code.enter('For the agent', 'One is enough');
  await code.finishes('Answered.');
  expect([existsSync(host.path('allowed')), existsSync(host.path('denied'))]).toEqual([
    true,
    false,
  ]);
  expect(model.heard[2]).toContain('One is enough');
});

test('an approval that ends closes its list of answers, and gives back what was typed', async ({
  code,
  host,
  model,
}) => {
  model.script([touch('never')]);
  await code.say('Touch it');
  await code.chat.getByPlaceholder('Or say what to do').fill('Rather not');
  await code.run('Agent: Answer Approval');
  const deny = code.page.getByRole('option', { name: 'Deny', exact: true });
  await expect(deny).toBeVisible();
  process.kill(host.agentProcess(), 'SIGKILL');
  await expect(deny).toBeHidden();
  await expect(code.prompt).toHaveValue('Rather not');
  await code.isReady();
});

test('a second click on Allow does not answer the card that takes its place', async ({
  code,
  host,
  model,
}) => {
  model.script([touch('click1')], [touch('click2')], ['Once.']);
  await code.say('Touch two');
  const card = code.chat.locator('.card');
  await expect(card).toContainText('touch click1');
  // From outside the page the click could come too late.
  await code.chat.locator('.panels').evaluate((panels) => {
    new MutationObserver((_, observer) => {
      if (!panels.textContent.includes('click2')) return;
      observer.disconnect();
      panels.querySelector<HTMLElement>('.primary')?.click();
    }).observe(panels, { childList: true });
  });
  await card.getByRole('button', { name: 'Allow', exact: true }).click();
  await expect(card).toContainText('touch click2');
  await card.getByRole('button', { name: 'Deny' }).click();
  await code.finishes('Once.');
  expect([existsSync(host.path('click1')), existsSync(host.path('click2'))]).toEqual([true, false]);
});

test("a notification makes no link of the model's words", async ({ code, model }) => {
  const question = 'Go [here](command:workbench.action.closeWindow)?';
  const options = [{ label: 'Yes' }, { label: 'No' }];
  const [paused, resume] = gate();
  model.script([paused, call('AskUserQuestion', { questions: [{ question, options }] })]);
  await code.say('Ask me');
  await code.run('View: Show Explorer');
  await expect(code.page.locator('.explorer-item').first()).toBeVisible();
  resume();
  const message = code.page.locator('.notification-list-item-message', { hasText: 'needs you' });
  await expect(message).toContainText('closeWindow');
  await expect(message.locator('a')).toHaveCount(0);
  await code.run('Agent: Cancel');
  await code.isReady();
});

test('neither icons, invisible characters nor padding disguise what is asked', async ({
  code,
  model,
}) => {
  const options = [{ label: 'Run $(zap)' }, { label: 'No' }];
  model.script(
    [call('Bash', { command: `ls\u{e0041}${'\n#'.repeat(80)}\ntouch hidden` })],
    [call('AskUserQuestion', { questions: [{ question: 'Which?', options }] })],
  );
  await code.say('Go');
  const card = code.chat.locator('.card');
  await expect(card.getByText(/^8\d lines, \d+ characters/)).toBeInViewport();
  await expect(card).toContainText(/e0041/i);
  await card.getByRole('button', { name: 'Deny' }).click();
  await expect(card).toContainText('Which?');
  await code.run('Agent: Answer Approval');
  await expect(code.page.locator('.quick-input-list')).toContainText('Run $(zap)');
  await code.run('Agent: Cancel');
  await code.isReady();
});
