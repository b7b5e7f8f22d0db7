import { defineConfig } from '@playwright/test';
import tests from '../../playwright.config';

export default defineConfig(tests, { testDir: '.', testMatch: 'chat.ts', timeout: 900_000 });
