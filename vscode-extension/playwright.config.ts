import { defineConfig } from '@playwright/test';

// One worker, so that the tests share one VS Code. The limits allow for a busy machine.
export default defineConfig({
  testDir: 'test',
  workers: 1,
  forbidOnly: true,
  // A browser can drop a click. A test that needs its second try is listed as flaky.
  retries: process.env.CI ? 1 : 0,
  reporter: 'list',
  timeout: 240_000,
  expect: { timeout: 60_000 },
});
