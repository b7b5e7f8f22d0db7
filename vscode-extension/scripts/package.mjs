// Makes a .vsix for this platform, with the server inside.
//   --debug        bundles a debug build, for the tests
//   --server PATH  bundles this binary, and builds none
//   --out PATH     names the .vsix

import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import './build.mjs';
import { buildServer } from './cargo.mjs';

const { values } = parseArgs({
  options: { debug: { type: 'boolean' }, server: { type: 'string' }, out: { type: 'string' } },
});
const target = `${process.platform}-${process.arch}`;
const bundled = process.platform === 'win32' ? 'bin/tandem.exe' : 'bin/tandem';

mkdirSync('bin', { recursive: true });
const server = values.server ?? (values.debug ? buildServer() : buildServer('--release'));
// A window may be running the old one.
rmSync(bundled, { force: true });
copyFileSync(server, bundled);
copyFileSync('../LICENSE', 'LICENSE');
await createVSIX({
  target,
  packagePath: values.out ?? `tandem-${target}.vsix`,
  dependencies: false,
  allowMissingRepository: true,
});
