// The tree of agents, and what agents do between turns.

import { expect, test } from './fixtures';
import { call, gate, read, type Block } from './model';
import type { Workbench } from './workbench';

function agent(name: string, run_in_background: boolean): Block {
  const prompt = `Be ${name}.`;
  return call('Agent', { subagent_type: 'general-purpose', name, prompt, run_in_background });
}

function row({ chat }: Workbench, name: string) {
  return chat.locator('.work', { hasText: `${name} (` });
}

const [never] = gate();

test('the tree moves, opens, tells and stops an agent', async ({ code, host, model }) => {
  const [paused, resume] = gate();
  host.write('roots.txt', 'deep\n');
  model.agent('Be ash.', [paused, read('roots.txt')], [agent('elm', false)]);
  model.agent('Be elm.', [never]);
  model.script([agent('ash', false)], ['It works on.']);
  await code.say('Delegate');
  const ash = row(code, 'ash');
  await expect(ash).toContainText('working');
  await code.chat.getByRole('button', { name: 'Move agents to the background' }).click();
  await code.finishes('It works on.');

  await ash.getByRole('button', { name: /^Message/ }).click();
  await code.enter('A message for this agent', 'Mind the roots.');
  await expect(code.transcript).toContainText('To agent1: Mind the roots.');
  resume();
  await expect(code.chat.locator('li li .work')).toContainText('elm (');
  await expect(ash).toContainText('$0.');
  expect(model.agentsHeard.join()).toContain('Mind the roots.');
  await ash.getByRole('button', { name: /^Transcript/ }).click();
  await expect(code.tab('agent1.md')).toBeVisible();
  await expect.poll(() => code.text()).toContain('Be ash.');

  model.script(['So it has stopped.']);
  await ash.getByRole('button', { name: /^Stop/ }).click();
  await code.finishes('So it has stopped.');
  await expect(code.chat.getByText('All agents have ended')).toBeVisible();
});

test('an approval between turns is answered, and the report starts a turn', async ({
  code,
  host,
  model,
}) => {
  const [paused, resume] = gate();
  model.agent('Be oak.', [paused, call('Bash', { command: 'touch acorn' })], ['Made <b>it</b>.']);
  model.script([agent('oak', true)], ['Started.'], ['Oak is back.']);
  await code.say('Delegate');
  await code.finishes('Started.');
  resume();
  await expect(code.status).toContainText('Agent needs you');
  const card = code.chat.getByRole('region', { name: /^Approval/ });
  await expect(card).toContainText('oak');
  await card.getByRole('button', { name: 'Allow', exact: true }).click();
  await code.finishes('Oak is back.');
  await expect(code.transcript.getByRole('blockquote')).toHaveText('Made <b>it</b>.');
  expect(host.read('acorn')).toBe('');
  await code.say('/export oak.md');
  await code.transcript.getByRole('link', { name: 'oak.md' }).click();
  await expect(code.tab('oak.md')).toBeVisible();
});

test('32 agents and 200 tasks leave the prompt in view, and outlast a hidden chat', async ({
  code,
  model,
}) => {
  const [paused, resume] = gate();
  const tasks = Array.from({ length: 200 }, (_, n) => call('TaskCreate', { subject: `Line ${n}` }));
  const mates = Array.from({ length: 32 }, (_, n) => {
    const prompt = `Be mate${n}.`;
    model.agent(prompt, [n === 0 ? paused : never, 'Ready.'], [never]);
    return call('Agent', { name: `mate${n}`, prompt });
  });
  model.script([call('TeamCreate', { team_name: 'crew' }), ...tasks, ...mates], ['All started.']);
  await code.say('Form a team');
  await code.finishes('All started.');
  await expect(code.chat.getByText('32 agents · 200 tasks')).toBeVisible();

  await code.run('View: Show Explorer');
  resume();
  await code.run('Agent: Open Chat');
  await expect(code.chat.locator('li', { hasText: 'mate0 (' }).locator('li')).toContainText('#1 ');
  await expect(code.prompt).toBeInViewport();
  model.script(['One fewer.']);
  await row(code, 'mate31').getByRole('button', { name: /^Stop/ }).click();
  await code.finishes('One fewer.');
  await expect(row(code, 'mate31')).toContainText('stopped');
  await expect(code.chat.getByText('31 agents · 200 tasks')).toBeVisible();
});
