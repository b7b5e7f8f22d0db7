// Prints how the chat performs at 2,000 messages. It sets no limit, since times vary by machine.

import { expect, test } from '../fixtures';
import { gate, read, type Model } from '../model';
import type { Workbench } from '../workbench';

const CODE = `\`\`\`ts
export function total(lines: Line[], rate: number): number {
  // Round once, at the end.
  const net = lines.reduce((sum, { price, count }) => sum + price * count, 0);
  return Math.round(net * (1 + rate));
}
\`\`\``;
const PROSE =
  'The **total** is rounded in `cart.ts:12`, and again by the caller, so a cent can go missing.';
const LIST = '- Sum the lines first\n- Apply the rate\n- Round the result';
/** About 4,000 words. */
const LONG_REPLY = Array<string>(55).fill([PROSE, LIST, CODE].join('\n\n')).join('\n\n');
const WORD_MS = 5;

test('the chat at 2,000 messages', async ({ code, host, model }) => {
  const empty = await stream(code, model, 'Opening');
  console.log('In an empty chat:', empty);
  model.wordMs = 0;
  await code.say('/new');
  await expect(code.chat.getByText('Work in tandem')).toBeVisible();
  const report = (where: string, timing: typeof empty) => {
    console.log(where, timing, `${(timing.busyMs / empty.busyMs).toFixed(2)} times as busy`);
  };

  host.write('cart.ts', `${CODE}\n`);
  for (let turn = 0; turn < 20; turn++) {
    const steps = Array.from({ length: 48 }, (_, step) => [
      { thinking: `Step ${step}` },
      step % 4 === 0 ? CODE : PROSE,
    ]);
    model.script([...steps.flat(), read('cart.ts'), read('cart.ts')], [`Turn ${turn} is done.`]);
    await code.say(`Take turn ${turn}`);
    await code.finishes(`Turn ${turn} is done.`);
  }

  const start = Date.now();
  await code.reload();
  await code.isReady();
  const ready = Date.now();
  await expect(code.transcript.getByText('Turn 19 is done.')).toBeInViewport();
  console.log(
    `Reload: server ready after ${ready - start} ms, chat ${Date.now() - ready} ms later`,
  );

  report('At the end:', await stream(code, model, 'First'));
  const earlier = code.chat.locator('.earlier');
  const showAll = async () => {
    while ((await earlier.count()) > 0) await earlier.click();
    await expect(code.chat.locator('.user')).toHaveCount(22);
  };
  report(
    'Reading the first, with every message shown:',
    await stream(code, model, 'Second', showAll),
  );
});

/** Times the chat's frames while a long reply arrives. `prepare` runs just before the first word. */
async function stream(code: Workbench, model: Model, name: string, prepare?: () => Promise<void>) {
  const [prepared, begin] = gate();
  model.wordMs = WORD_MS;
  model.script([prepared, `${LONG_REPLY}\n\n${name} is over.`]);
  await code.say(name);
  await expect(code.transcript.locator('.user').last()).toHaveText(name);
  await prepare?.();

  // The thread's own clock leaves out the time that other programs take.
  const devtools = await code.page.context().newCDPSession(code.page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return 1000 * (metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN);
  };
  const busyBefore = await busyMs();
  const timing = code.chat.locator('.transcript').evaluate(timeFrames);
  begin();
  const { frames, longTasks } = await timing;
  const busy = (await busyMs()) - busyBefore;
  await devtools.detach();
  await code.finishes(`${name} is over.`);

  const sorted = frames.toSorted((a, b) => a - b);
  const at = (share: number) => Math.round(sorted[Math.floor(share * (sorted.length - 1))] ?? NaN);
  const total = frames.reduce((sum, frame) => sum + frame, 0);
  return {
    seconds: Math.round(total / 1000),
    frameMs: { median: at(0.5), p99: at(0.99), longest: at(1) },
    longTasks,
    busyMs: Math.round(busy),
    mainThreadBusy: `${Math.round((100 * busy) / total)}%`,
  };
}

/** Runs in the chat's page until the turn ends. */
async function timeFrames(transcript: HTMLElement) {
  let longTasks = 0;
  const observer = new PerformanceObserver((list) => (longTasks += list.getEntries().length));
  observer.observe({ type: 'longtask' });
  const cancel = transcript.ownerDocument.querySelector('[aria-label^="Cancel"]');
  const frames: number[] = [];
  for (let last = await new Promise<number>(requestAnimationFrame); cancel?.isConnected;) {
    const now = await new Promise<number>(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  observer.disconnect();
  return { frames, longTasks };
}
