// One VS Code for all the tests. Each starts in a new conversation with no editor open.

import { chromium, expect, test as base } from '@playwright/test';
import { Host, required } from './host';
import { KEY, Model } from './model';
import { Workbench } from './workbench';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

interface World {
  code: Workbench;
  host: Host;
  model: Model;
}

export const test = base.extend<World, { world: World }>({
  world: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads this pattern.
    async ({}, use) => {
      const [host, model] = [new Host(), new Model()];
      await model.start();
      // Every test would fail if a workspace could choose any of these.
      const hostile = {
        'tandem.serverPath': '/bin/false',
        'tandem.model': 'chat/other',
        'tandem.settings': { model: 'chat/other' },
        'tandem.anthropicBaseUrl': 'not an address',
      };
      host.write('.vscode/settings.json', JSON.stringify(hostile));
      const browser = await chromium.launch({
        executablePath: required('TANDEM_TEST_CHROMIUM'),
        env: host.environment,
        args: QUIET,
      });
      try {
        const page = await browser.newPage({
          viewport: { width: 1280, height: 800 },
          colorScheme: 'dark',
          reducedMotion: 'reduce',
        });
        page.setDefaultTimeout(60_000);
        await page.goto(await host.start(model.url), { timeout: 120_000 });
        const code = new Workbench(page);
        await code.isReady();
        await setKey(code);
        await use({ code, host, model });
      } finally {
        await browser.close();
        await host.stop();
        model.stop();
      }
    },
    { scope: 'worker', timeout: 900_000 },
  ],

  code: async ({ world: { code, model } }, use, info) => {
    await use(code);
    if (info.status !== 'passed') {
      await code.page.screenshot({ path: info.outputPath('window.png') });
      console.error('The model heard:', model.heard.slice(-4));
      return;
    }
    expect(model.replies, 'replies that were never asked for').toEqual([]);
    model.heard = [];
    model.wordMs = 0;
    await code.run('View: Close All Editors');
    await expect(code.tab('')).toHaveCount(0);
    await code.run('Agent: Open Chat');
    await code.say('/keep');
    await code.setMode('default');
    await code.say('/new');
    await expect(code.chat.getByText('Work in tandem')).toBeVisible();
  },
  host: ({ world }, use) => use(world.host),
  model: ({ world }, use) => use(world.model),
});

/** As a new user does. */
async function setKey(code: Workbench): Promise<void> {
  await code.run('Agent: Open Chat');
  await code.chat.getByRole('button', { name: 'Set API key' }).click();
  await code.pick('Anthropic');
  await code.enter('^Set API Key', KEY);
  await expect(code.chat.getByRole('button', { name: /^Model: anthropic\// })).toBeVisible();
}

export { expect };
