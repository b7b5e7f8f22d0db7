import type { Locator } from '@playwright/test';
import axe from 'axe-core';
import { expect, test } from './fixtures';
import { call, edit, read } from './model';
import type { Workbench } from './workbench';

async function violations({ transcript }: Workbench): Promise<string[]> {
  await transcript.evaluate((_, source) => void window.eval(source), axe.source);
  return transcript.evaluate(async () => {
    // The page is transparent, and axe cannot see the side bar behind it.
    document.body.style.background = 'var(--vscode-sideBar-background)';
    const runOnly = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'];
    const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({ runOnly });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  });
}

async function tabBackTo(target: Locator): Promise<void> {
  await expect(async () => {
    await target.page().keyboard.press('Shift+Tab');
    await expect(target).toBeFocused({ timeout: 100 });
  }).toPass({ intervals: [0], timeout: 30_000 });
}

test('a turn can be heard, and worked by keyboard alone', async ({ code, host, model }) => {
  const { keyboard } = code.page;
  const heard = code.chat.getByRole('status');
  host.write('keys.txt', 'quiet\n');
  const todos = [{ content: 'Shout', status: 'in_progress' }];
  model.script(
    [{ thinking: 'Look first.' }, read('keys.txt'), call('TodoWrite', { todos })],
    [edit('keys.txt', 'quiet', 'LOUD')],
    ['It is **loud** now.\n\n```ts\nshout("it");\n```'],
  );
  await code.open('keys.txt');
  await code.chord('c');
  await expect(code.prompt).toBeFocused();
  await keyboard.type('Shout\n');

  await expect(heard).toHaveText(/^The agent needs you: .*keys\.txt/);
  await expect(code.tab('Proposed')).toBeVisible();
  await expect(code.prompt).toBeFocused();
  await keyboard.press('Enter');
  await expect(code.chat.getByRole('region', { name: /^Approval/ })).toMatchAriaSnapshot(`
    - heading /keys.txt/
    - button "Show diff"
    - group "Diff"
    - button "Allow" [disabled=false]
    - button "Deny"
    - textbox "Or say what to do instead"
  `);
  expect(await violations(code)).toEqual([]);
  await tabBackTo(code.chat.getByRole('button', { name: 'Allow', exact: true }));
  await keyboard.press('Enter');
  await expect(heard).toHaveText('It is loud now. shout("it");');
  await expect(code.prompt).toBeFocused();

  await tabBackTo(code.chat.getByRole('button', { name: 'Read keys.txt' }));
  await keyboard.press('Space');
  await expect(code.transcript).toMatchAriaSnapshot(`
    - log "Conversation":
      - article "You"
      - button "Thinking" [expanded=false]
      - img "done"
      - link "keys.txt"
      - button "Read keys.txt" [expanded]
      - group "Output": /quiet/
      - article "Agent":
        - button "Copy"
        - group "Code"
  `);
  expect(await violations(code)).toEqual([]);

  await code.chord('c');
  await expect(code.prompt).toBeFocused();
  await keyboard.type('/mo');
  await expect(code.chat.getByRole('option', { selected: true })).toBeVisible();
  expect(await violations(code)).toEqual([]);
  await keyboard.type('de acceptEdits\n');
  await expect(heard).toContainText('acceptEdits');
});
