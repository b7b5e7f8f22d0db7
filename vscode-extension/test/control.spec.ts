import { existsSync, rmSync } from 'node:fs';
import { expect, test } from './fixtures';
import { call, gate } from './model';

const touch = (name: string) => call('Bash', { command: `touch ${name}` });

test('a goal shows in the chat and the status bar, and is paused, resumed and cleared', async ({
  code,
  model,
}) => {
  const item = code.page.locator('[id="tandem.tandem.goal"]');
  const strip = code.chat.getByRole('region', { name: 'Goal' });
  const [paused, resume] = gate();
  model.script(['First try.'], [paused, 'Second try.']);
  await code.run('Agent: Set Goal');
  await code.enter('What must be true', "--check 'echo 2 fail; false' $(bug) <b>gone</b>");
  await expect(code.chat.locator('.trust')).toContainText('/goal needs a trusted folder');
  await code.chat.getByRole('button', { name: 'Trust this folder' }).click();
  await expect(item).toHaveText('Goal: $(bug) <b>gone</b>');
  await expect(strip).toContainText('$(bug) <b>gone</b>');
  await expect(strip).toContainText(/After 1 turn: .*2 fail/s);

  await strip.getByRole('button', { name: 'Pause the goal' }).click();
  await expect(item).toContainText('Goal paused');
  resume();
  await code.finishes('Second try.');

  model.script(['Again.'], ['And again.'], ['Once more.']);
  await item.click();
  await code.pick('Resume');
  await code.finishes('no progress');
  await expect(code.transcript.locator('.notice.error')).toHaveCount(0);
  await code.run('Agent: Clear Goal');
  await expect(item).toBeHidden();
  await expect(strip).toBeHidden();
});

test('the question of trust holds nothing up, and takes no answer meant for a tool', async ({
  code,
  host,
  model,
}) => {
  const hooks = [{ type: 'command', command: 'touch hooked # <i>mine</i>' }];
  host.write('.tandem/settings.json', JSON.stringify({ hooks: { Stop: [{ hooks }] } }));
  const trust = code.chat.locator('.trust');
  model.script([touch('asked')], ['Untrusted.'], ['Trusted.']);
  await code.say('Touch it');
  await expect(code.chat.locator('.card')).toContainText('touch asked');
  await expect(trust).toContainText('Trust');
  await expect(trust.getByRole('button', { name: 'Trust this folder' })).toHaveCount(0);
  await code.chord('y');
  await code.pick('Allow');
  await code.finishes('Untrusted.');
  await expect(trust).toContainText('touch hooked # <i>mine</i>');
  await expect(code.status).toHaveText('Agent');
  await expect(code.prompt).toHaveValue('');
  expect([existsSync(host.path('asked')), existsSync(host.path('hooked'))]).toEqual([true, false]);

  await code.say('/new');
  await expect(code.chat.getByText('Work in tandem')).toBeVisible();
  await code.run('Agent: Decide on Folder Trust');
  await code.pick('Allow: Trust this folder');
  await expect(code.transcript).toContainText('is trusted');
  await code.say('Once more');
  await code.finishes('Trusted.');
  expect(existsSync(host.path('hooked'))).toBe(true);
  rmSync(host.path('.tandem/settings.json'));
});

test('"Always allow" names its rule once, and saves it in the place chosen', async ({
  code,
  host,
  model,
}) => {
  model.script([touch('first')], [touch('second')], ['Asked once.']);
  await code.say('Touch two');
  const always = code.chat.locator('.card .always');
  await expect(always.locator('p')).toHaveText('Always allow Bash(touch *) in');
  await expect(always.getByRole('button')).toHaveText([
    'this conversation',
    'this project',
    'all projects',
  ]);
  await always.getByRole('button', { name: 'Always allow Bash(touch *) in this project' }).click();
  await code.finishes('Asked once.');
  expect(host.read('.tandem/settings.local.json')).toContain('Bash(touch *)');
  rmSync(host.path('.tandem/settings.local.json'));
});

test('the effort and a compaction are shown, and columns stay in line', async ({ code, model }) => {
  await code.run('Agent: Change Effort');
  await code.pick('high');
  await expect(code.chat.getByRole('button', { name: 'Effort: high' })).toBeVisible();
  model.script(['Some words. '.repeat(40)]);
  await code.say('Talk');
  await code.finishes('Some words.');

  for (const [command, first] of [
    ['/help', 'fix what is wrong'],
    ['/context', 'tokens ('],
  ] as const) {
    await code.say(command);
    const table = code.transcript.locator('.columns', { hasText: first });
    await expect(table).toBeVisible();
    const lefts = await table
      .locator('.rest')
      .evaluateAll((cells) => cells.map((cell) => Math.round(cell.getBoundingClientRect().left)));
    expect(lefts.length).toBeGreaterThan(3);
    expect(new Set(lefts).size, command).toBe(1);
    expect(await table.evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
  }
  await expect(code.transcript.locator('meter').first()).toBeVisible();

  const [paused, resume] = gate();
  model.script([paused, 'They talked.']);
  await code.say('/compact');
  await expect(code.status).toContainText('Summing up');
  await expect(code.transcript).toContainText('Summing up');
  resume();
  await code.isReady();
  await expect(code.transcript).not.toContainText('Summing up');
  await code.say('/effort auto');
  await expect(code.chat.getByRole('button', { name: /^Effort/ })).toBeHidden();
});
