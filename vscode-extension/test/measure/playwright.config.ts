import { defineConfig } from '@playwright/test';
import tests from '../../playwright.config';

export default defineConfig(tests, {
  testDir: '.',
  testMatch: ['extension.ts', 'tour.ts'],
  reporter: './reporter.ts',
  timeout: 900_000,
});
