import { existsSync } from 'node:fs';
import { expect, test } from './fixtures';
import { call, gate, type Model } from './model';
import type { Workbench } from './workbench';

const PLAN = `# Retries

1. Wrap \`upload\` in a **queue**.
2. Back off, up to three times.

<img src=x> is not a picture.
${'\n- A further step, of which there are many.'.repeat(20)}
`;
const exit = call('ExitPlanMode', { allowed_commands: ['touch planned*'] });

/** Plays Agent: Plan up to its approval, while the person types in `file`. */
async function propose(code: Workbench, model: Model, file: string): Promise<void> {
  const [paused, resume] = gate();
  model.script([paused, call('Glob', { pattern: file })]);
  await code.open(file);
  await code.run('Agent: Plan');
  await code.enter('What should the agent plan', `Retry in ${file}`);
  await expect.poll(() => model.conversation).toContain(`Retry in ${file}`);
  const file_path = /\/\S+\/plans\/\S+\.md/.exec(model.conversation)?.[0];
  model.script([call('Write', { file_path, content: PLAN })], [exit]);
  await code.page.keyboard.type('before ');
  resume();
  await expect(code.tab('retry-in')).toBeVisible();
  await code.page.keyboard.type('after');
  await code.shows('before after');
  await code.page.keyboard.press('Control+s');
}

test('a plan opens beside the typing, is edited unsaved and approved', async ({
  code,
  host,
  model,
}) => {
  host.write('upload.txt', '');
  await propose(code, model, 'upload.txt');
  const card = code.chat.locator('.card');
  await expect(card.getByRole('heading', { name: 'Retries' })).toBeVisible();
  await expect(card).toContainText('<img src=x> is not a picture.');
  await expect(card).toContainText('Bash(touch planned*)');
  await expect(card.getByRole('button', { name: 'Send back' })).toBeInViewport({ ratio: 1 });

  await card.getByRole('button', { name: 'Edit or comment on the plan' }).click();
  await expect(code.editor).toHaveAttribute('data-uri', /\/plans\//);
  await expect(code.editor).toHaveClass(/focused/);
  await code.page.keyboard.press('End');
  await code.page.keyboard.type(' with jitter');
  await expect(card.getByRole('heading', { name: 'Retries with jitter' })).toBeVisible();

  const [paused, resume] = gate();
  model.script([paused, call('Bash', { command: 'touch planned' })], ['Carried out.']);
  await card.getByRole('button', { name: 'Approve (acceptEdits)' }).click();
  await expect.poll(() => model.heard.at(-1)).toContain('# Retries with jitter');
  await expect(code.tab('retry-in')).toHaveClass(/dirty/);
  await code.run('File: Save All');
  await expect(code.tab('retry-in')).not.toHaveClass(/dirty/);
  resume();
  await code.finishes('Carried out.');
  expect(existsSync(host.path('planned'))).toBe(true);
  await expect(code.chat.getByRole('button', { name: 'Mode: acceptEdits' })).toBeVisible();
});

test('a plan is sent back with the comments on its lines, and then approved', async ({
  code,
  host,
  model,
}) => {
  host.write('sync.txt', '');
  await propose(code, model, 'sync.txt');
  await code.tab('retry-in').click();
  await expect(code.editor.locator('.comment-range-glyph').first()).toBeAttached();
  await code.editor.getByText('Back off').click();
  await code.run('Agent: Comment on Line');
  await code.enter('It goes with', 'Why three?');
  await expect(code.chat.locator('.chip', { hasText: 'Why three?' })).toBeVisible();

  model.script([exit], ['Approved at last.']);
  await code.chat.getByRole('button', { name: 'Send back' }).click();
  await expect.poll(() => model.heard.at(-1)).toMatch(/not approved.*Back off.*Why three\?/s);
  await expect(code.transcript.locator('.tool.waiting')).toHaveCount(1);
  await expect(code.transcript.locator('.tool.failed')).toHaveCount(1);
  await code.run('Agent: Answer Approval');
  await code.pick('Allow: Approve the plan, and go on in default');
  await code.finishes('Approved at last.');
  await expect(code.chat.getByRole('button', { name: 'Mode: default' })).toBeVisible();
});
