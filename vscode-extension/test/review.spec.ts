import { expect, test } from './fixtures';
import { call, edit, read } from './model';

const BEFORE = 'alpha\n1\n2\n3\n4\n5\n6\n7\n8\nomega\n';
const AFTER = BEFORE.replace('alpha', 'ALPHA').replace('omega', 'OMEGA');

test('one hunk is kept and another reverted', async ({ code, host, model }) => {
  const { page } = code;
  host.write('hunks.txt', BEFORE);
  await code.setMode('acceptEdits');
  await code.open('hunks.txt');
  model.script(
    [read('hunks.txt')],
    [call('Write', { file_path: 'hunks.txt', content: AFTER })],
    ['Both ends.'],
  );
  await code.ask('Shout both ends');
  await code.finishes('Both ends.');
  await expect(page.getByRole('treeitem', { name: /hunks\.txt/ })).toContainText('+2 −2');

  const lens = (name: string) =>
    code.editor.locator('.codelens-decoration a:visible', { hasText: name });
  await expect(lens('Keep')).toHaveCount(2);
  await lens('Keep').first().click();
  await expect(lens('Keep')).toHaveCount(1);
  await lens('Revert').click();
  await code.shows(BEFORE.replace('alpha', 'ALPHA'));
  await expect(lens('Keep')).toHaveCount(0);
  await expect(page.getByText('No unreviewed changes.')).toBeVisible();
});

test('a turn opens in the multi-file diff, and a line comment reaches the model', async ({
  code,
  host,
  model,
}) => {
  const { page } = code;
  host.write('left.txt', 'old left\n');
  await code.setMode('acceptEdits');
  model.script(
    [read('left.txt')],
    [
      edit('left.txt', 'old', 'new'),
      call('Write', { file_path: 'right.txt', content: 'new right\n' }),
    ],
    ['Two files.'],
    ['Noted.'],
  );
  await code.say('Change two files');
  await code.finishes('Two files.');
  await code.run('Agent: Review Changes');
  for (const text of [/old.left/, /new.left/, /new.right/])
    await expect(page.locator('.multiDiffEditor')).toContainText(text);

  await code.open('right.txt');
  await code.editor.locator('.comment-range-glyph').first().waitFor();
  await page.keyboard.press('End');
  await code.run('Comments: Add Comment on Current Selection');
  await page.locator('.review-widget .monaco-editor.focused').waitFor();
  await page.keyboard.type('Too bold');
  await page.getByRole('button', { name: 'Add Comment' }).click();
  await expect(
    code.chat.getByRole('button', { name: /Remove right\.txt.*Too bold/ }),
  ).toBeVisible();
  await code.run('Agent: Send Comments');
  await code.finishes('Noted.');
  expect(model.heard.at(-1)).toMatch(/right\.txt[^]*Too bold/);

  await code.run('Agent: Revert All');
  await expect.poll(() => host.read('left.txt')).toBe('old left\n');
});

test('a proposal can be changed by hand, and neither saving nor closing approves it', async ({
  code,
  host,
  model,
}) => {
  const { page } = code;
  host.write('count.txt', 'n = 0');
  model.script([read('count.txt')], [edit('count.txt', '0', '1')], ['Counted.']);
  await code.say('Count up');
  await code.tab('count.txt (Proposed)').click();
  await code.editor.click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type('2');
  await page.keyboard.press('Control+s');
  await expect(code.tab('Proposed')).not.toHaveClass(/dirty/);
  await code.run('View: Close All Editors');
  await expect(code.chat.locator('.card .added')).toHaveText('+n = 12');
  expect(host.read('count.txt')).toBe('n = 0');

  await code.chat.getByRole('button', { name: 'Show diff' }).click();
  await code.tab('Proposed').waitFor();
  await code.editor.click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type('3');
  await page.getByRole('button', { name: 'Accept Proposal' }).click();
  await code.finishes('Counted.');
  expect(host.read('count.txt')).toBe('n = 123');
  await expect(code.tab('Proposed')).toHaveCount(0);
});

test('one hunk of a proposal is accepted and the rest rejected', async ({ code, host, model }) => {
  host.write('parts.txt', BEFORE);
  model.script(
    [read('parts.txt')],
    [call('Write', { file_path: 'parts.txt', content: AFTER })],
    ['Half then.'],
  );
  await code.say('Shout both ends');
  await code.editor.getByText('OMEGA').click();
  await code.run('Agent: Accept Proposed Change at Cursor');
  await expect(code.chat.locator('.card .added')).toHaveText(['+ALPHA']);
  await expect(code.page.locator('.monaco-diff-editor .editor.original')).toContainText('OMEGA');
  await code.page.getByRole('button', { name: 'Reject Proposal' }).click();
  await code.finishes('Half then.');
  expect(host.read('parts.txt')).toBe(BEFORE.replace('omega', 'OMEGA'));
});

test('the context menus attach a file, ask and revert a hunk, and Keep All keeps the rest', async ({
  code,
  host,
  model,
}) => {
  const { page } = code;
  host.write('a-guide.txt', 'Shout it.\n');
  host.write('menu.txt', BEFORE);
  await code.setMode('acceptEdits');
  await code.open('menu.txt');
  await code.run('View: Show Explorer');
  await code.menu(page.getByRole('treeitem', { name: 'a-guide.txt' }), 'Add to Chat');
  await expect(code.prompt).toBeFocused();

  model.script(
    [read('menu.txt')],
    [call('Write', { file_path: 'menu.txt', content: AFTER })],
    ['By menu.'],
  );
  await code.menu(code.editor.getByText('alpha'), 'Agent', 'Ask');
  await code.enter('Ask a question', 'Follow the guide');
  await code.finishes('By menu.');
  expect(model.heard[0]).toContain('Shout it.');

  // The marks follow the turn's end, and the menu has no such entry before them.
  const lenses = code.editor.locator('.codelens-decoration a:visible', { hasText: 'Revert' });
  await expect(lenses).toHaveCount(2);
  await code.menu(code.editor.getByText('OMEGA'), 'Agent', 'Revert Change at Cursor');
  await code.shows(BEFORE.replace('alpha', 'ALPHA'));
  await expect(page.getByRole('treeitem', { name: /menu\.txt/ })).toContainText('+1 −1');
  await code.run('Agent: Keep All');
  await expect(page.getByText('No unreviewed changes.')).toBeVisible();
  await expect.poll(() => host.read('menu.txt')).toBe(BEFORE.replace('alpha', 'ALPHA'));
});
