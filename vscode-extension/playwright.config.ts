import { defineConfig } from '@playwright/test';

// One worker, so that the tests share one VS Code. The limits allow for a busy machine.
export default defineConfig({
  testDir: 'test',
  workers: 1,
  forbidOnly: true,
  reporter: 'list',
  timeout: 240_000,
  expect: { timeout: 60_000 },
});
