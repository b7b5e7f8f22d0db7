import { execFileSync } from 'node:child_process';

/** Builds the server, and returns the path of its binary. */
export function buildServer(...flags) {
  const args = ['build', '--locked', '--bin', 'tandem', '--message-format=json-render-diagnostics'];
  const options = {
    cwd: '..',
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: ['ignore', 'pipe', 'inherit'],
  };
  const messages = execFileSync('cargo', [...args, ...flags], options)
    .trim()
    .split('\n');
  return messages.map((line) => JSON.parse(line)).findLast(({ executable }) => executable)
    .executable;
}
