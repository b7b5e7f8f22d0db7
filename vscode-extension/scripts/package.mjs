// Makes a .vsix for this platform, with the server inside.
//   --server PATH  bundles that binary instead of a new release build
//   --out PATH     names the .vsix

import { copyFileSync, mkdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import './build.mjs';
import { buildServer } from './cargo.mjs';

const { values } = parseArgs({ options: { server: { type: 'string' }, out: { type: 'string' } } });
const target = `${process.platform}-${process.arch}`;

mkdirSync('bin', { recursive: true });
copyFileSync(values.server ?? buildServer('--release'), 'bin/tandem');
await createVSIX({
  target,
  packagePath: values.out ?? `tandem-${target}.vsix`,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
