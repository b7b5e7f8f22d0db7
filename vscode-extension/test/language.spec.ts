// With the TypeScript and CSS language servers that come with VS Code.

import { createVSIX } from '@vscode/vsce';
import { expect, test } from './fixtures';
import { call, edit, read } from './model';

const check = (file_path: string) => call('LSP', { operation: 'diagnostics', file_path });

test("a language server's error in a closed file reaches the model, and so does its end", async ({
  code,
  host,
  model,
}) => {
  host.write('price.ts', 'export const price: number = 1;\n');
  await code.setMode('acceptEdits');
  model.script(
    [read('price.ts'), check('price.ts')],
    [edit('price.ts', '1', '"free"'), check('price.ts')],
    [edit('price.ts', '"free"', '0')],
    [check('price.ts')],
    ['Mended.'],
  );
  await code.say('Make it free');
  await code.finishes('Mended.', 90_000);
  const error = "Type 'string' is not assignable to type 'number'";
  expect(model.heard[2]).toContain(error);
  expect(model.heard[4]).toMatch(/no (errors|problems)/i);
  expect(host.read('price.ts')).toBe('export const price: number = 0;\n');
  await expect(code.tab('')).toHaveCount(0);
});

test('a server that checks only files with a tab is heard too', async ({ code, host, model }) => {
  host.write('seen.css', 'a { colour: red; }\n');
  host.write('closed.css', 'b { wieght: bold; }\n');
  await code.open('seen.css');
  await expect(code.editor.locator('.squiggly-warning')).toBeVisible();
  model.script(['Seen.']);
  await code.run('Agent: Fix Problems');
  await code.finishes('Seen.');
  expect(model.heard[0]).toContain("Unknown property: 'colour'");

  model.script([check('closed.css')], ['Checked.']);
  await code.ask('Check the other one');
  await code.finishes('Checked.');
  expect(model.heard[2]).toContain("Unknown property: 'wieght'");
  await expect(code.tab('')).toHaveText(['seen.css']);
});

test("references, quick fixes and rename come from VS Code's providers", async ({
  code,
  host,
  model,
}) => {
  host.write('front.txt', 'in front\n');
  await code.open('front.txt');
  host.write('lib/tsconfig.json', '{}\n');
  host.write('lib/tax.ts', 'export function tax(n: number) {\n  return n / 5;\n}\n');
  host.write(
    'lib/bill.ts',
    "import { tax } from './tax';\nexport const due = () => tax(10);\nMath.flor(1);\n",
  );
  await code.setMode('acceptEdits');
  const lsp = (
    operation: string,
    file_path: string,
    line: number,
    more: object = { symbol: 'tax' },
  ) => [call('LSP', { operation, file_path, line, ...more })];
  model.script(
    [check('lib/bill.ts')],
    lsp('definition', 'lib/bill.ts', 2),
    lsp('references', 'lib/tax.ts', 1),
    lsp('callers', 'lib/tax.ts', 1),
    lsp('hover', 'lib/bill.ts', 2),
    lsp('quick_fixes', 'lib/bill.ts', 3, {}),
    lsp('rename', 'lib/tax.ts', 1, { symbol: 'tax', new_name: 'levy' }),
    ['Renamed.'],
  );
  await code.say('Rename tax');
  await code.finishes('Renamed.', 90_000);
  const [, , definition, references, callers, hover, fixes] = model.heard;
  expect(definition).toContain('lib/tax.ts');
  expect(references).toContain('tax(10)');
  expect(callers).toContain('due');
  expect(hover).toContain('tax(n: number): number');
  expect(fixes).toContain('floor');
  expect(host.read('lib/bill.ts')).toContain('levy(10)');
  expect(host.read('lib/tax.ts')).toContain('function levy');
});

test('checking closed files leaves no tab, and a closed tab does not read as clean', async ({
  code,
  host,
  model,
}) => {
  host.write('known.css', 'a { colour: red; }\n');
  host.write('away.css', 'b { hieght: 0; }\n');
  await code.open('known.css');
  await expect(code.editor.locator('.squiggly-warning')).toBeVisible();
  await code.run('View: Close All Editors');

  model.script([check('away.css')], [check('away.css')], [check('known.css')], ['Thrice.']);
  await code.say('Check them');
  await code.finishes('Thrice.');
  expect(model.heard[1]).toContain('hieght');
  expect(model.heard[2]).toContain('hieght');
  expect(model.heard[3]).toContain('colour');
  await expect(code.tab('')).toHaveCount(0);
  await expect(code.prompt).toBeFocused();
});

test("an approval's own diagnostic is not taken for a language server's report", async ({
  code,
  host,
  model,
}) => {
  host.write('unchecked.rb', 'puts 1\n');
  await code.open('unchecked.rb');
  model.script(
    [read('unchecked.rb')],
    [edit('unchecked.rb', '1', '(')],
    [check('unchecked.rb')],
    ['Unknown.'],
  );
  await code.ask('Break it');
  // A busy window is late to say that the diagnostic has gone.
  const devtools = await code.page.context().newCDPSession(code.page);
  await devtools.send('Emulation.setCPUThrottlingRate', { rate: 4 });
  await code.chat.getByRole('button', { name: 'Allow', exact: true }).click();
  await code.finishes('Unknown.');
  await devtools.detach();
  expect(model.heard[3]).toMatch(/No checker for unchecked/);
});

test('a language with no checker is waited for once, until it gets one', async ({
  code,
  host,
  model,
}) => {
  for (const name of ['ahead.txt', 'late.pl', 'late.r']) host.write(name, 'print(1)\n');
  await code.open('ahead.txt');
  // The wait for a closed file's report shows as a background tab.
  const tabs = await code.page.locator('.tabs-container').evaluateHandle((row) => {
    const tabs = { added: 0 };
    new MutationObserver((changes) => {
      for (const { addedNodes } of changes) tabs.added += addedNodes.length;
    }).observe(row, { childList: true });
    return tabs;
  });
  const tabsAdded = () => tabs.evaluate(({ added }) => added);
  const reportOn = async (name: string) => {
    const reply = `Report ${model.heard.length}.`;
    model.script([check(name)], [reply]);
    await code.say('Check it');
    await code.finishes(reply);
    return model.heard.at(-1);
  };

  await code.run('Agent: Open Chat');
  for (const name of ['late.pl', 'late.r']) {
    const before = await tabsAdded();
    await expect.poll(() => reportOn(name)).toContain('No checker');
    const after = await tabsAdded();
    expect(after).toBeGreaterThan(before);
    expect(await reportOn(name)).toContain('No checker');
    expect(await tabsAdded()).toBe(after);
  }

  const bare = { dependencies: false, allowMissingRepository: true, skipLicense: true };
  await createVSIX({
    cwd: 'test/checker',
    packagePath: host.path('../home/checker.vsix'),
    ...bare,
  });
  await code.installExtension('checker.vsix');
  await expect.poll(() => reportOn('late.pl')).toContain('The checker objects.');

  // Of its other language, only a report tells.
  await code.open('late.r');
  await expect(code.editor.locator('.squiggly-error')).toBeVisible();
  await expect.poll(() => reportOn('late.r')).toContain('The checker objects.');
});
