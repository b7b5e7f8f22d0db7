// Takes measures, and prints them as `tests/bench` does.

import { readFileSync } from 'node:fs';
import type { Host } from '../host';
import type { Workbench } from '../workbench';

/**
 * The processor time of `work` in milliseconds, on the two threads that the extension can hold up:
 * the window's, which runs the chat too, and the extension host's.
 */
export async function cost(code: Workbench, host: Host, work: () => Promise<unknown>) {
  const status = readFileSync(`/proc/${host.agentProcess()}/status`, 'utf8');
  const schedule = `/proc/${/PPid:\s*(\d+)/.exec(status)?.[1] ?? ''}/schedstat`;
  const devtools = await code.page.context().newCDPSession(code.page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const used = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    const seconds = metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN;
    return 1000 * seconds + parseInt(readFileSync(schedule, 'utf8')) / 1e6;
  };
  const before = await used();
  await work();
  const after = await used();
  await devtools.detach();
  return after - before;
}

/** One figure, what it is held against, and the goal for their ratio if there is one. */
export function row(what: string, measured: number, against: number, most?: number): void {
  const time = (ms: number) => `${ms.toFixed(ms < 10 ? 2 : ms < 100 ? 1 : 0)} ms`;
  const ratio = measured / against;
  const goal = most === undefined ? '' : `${most}${ratio > most ? ', missed' : ''}`;
  console.log(`| ${what} | ${time(measured)} | ${time(against)} | ${ratio.toFixed(2)} | ${goal} |`);
}
