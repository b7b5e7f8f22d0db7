// Writes the protocol's TypeScript types from the server's JSON Schema.
//   --check  fails if they are stale, and writes nothing

import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { compile } from 'json-schema-to-typescript';
import { format, resolveConfig } from 'prettier';
import { buildServer } from './cargo.mjs';

const FILE = 'src/protocol/generated.ts';

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
const schema = JSON.parse(execFileSync(buildServer(), ['protocol'], { encoding: 'utf8' }));
const types = await compile(schema, 'Tandem', {
  bannerComment: '// Written by `npm run generate` from `tandem protocol`. Do not edit.',
  additionalProperties: false,
  unreachableDefinitions: true,
  format: false,
});
const text = await format(types, { ...(await resolveConfig(FILE)), filepath: FILE });

if (!values.check) {
  writeFileSync(FILE, text);
} else if (readFileSync(FILE, 'utf8') !== text) {
  console.error(`${FILE} is stale. Run \`npm run generate\` in vscode-extension.`);
  process.exitCode = 1;
}
