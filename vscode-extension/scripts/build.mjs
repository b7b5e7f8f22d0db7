// Bundles the extension and the chat's webview into dist/.

import { build } from 'esbuild';

const common = { bundle: true, minify: true, target: 'es2023', logLevel: 'warning' };

await Promise.all([
  build({
    ...common,
    entryPoints: ['src/extension.ts'],
    outfile: 'dist/extension.js',
    platform: 'node',
    external: ['vscode'],
    keepNames: true,
  }),
  build({
    ...common,
    entryPoints: ['webview/main.tsx'],
    outfile: 'dist/chat.js',
    loader: { '.ttf': 'dataurl' },
  }),
]);
