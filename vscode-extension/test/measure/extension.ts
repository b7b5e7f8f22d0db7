// The extension in real VS Code, on usual jobs and on large ones. Start it with `tests/bench/run`.

import { setTimeout as delay } from 'node:timers/promises';
import type { Locator } from '@playwright/test';
import { expect, test } from '../fixtures';
import type { Host } from '../host';
import { call, gate, read, type Model } from '../model';
import type { Workbench } from '../workbench';
import { cost, row } from './measure';

/** For ten times the job. A cost that grew with its square would give 100. */
const IN_PROPORTION = 10;

const PROSE = 'The **total** is rounded in `cart.ts:12`, and again by the caller. ';
const CODE = 'net += lines.reduce((sum, { price }) => sum + price, 0); // Cents.\n';
const MIXED = `${PROSE}${PROSE}\n\n- Sum the lines\n- Round once\n\n\`\`\`ts\n${CODE.repeat(3)}\`\`\`\n\n`;

interface World {
  code: Workbench;
  host: Host;
  model: Model;
}

test('streaming', async ({ code, host, model }) => {
  const streamed = async (text: string) => {
    await startAfresh(code);
    return stream({ code, host, model }, text, 1);
  };
  // The first run of any code is slow, and would flatter the ratios.
  await streamed(MIXED.repeat(10));
  for (const [what, opening, part] of [
    ['paragraphs, lists and code', '', MIXED],
    ['one paragraph', '', PROSE],
    ['one code block', '```ts\n', CODE],
  ] as const) {
    await tenfold(`Streaming 50 kB of ${what}, against 5 kB`, 5000, (bytes) =>
      streamed(opening + part.repeat(bytes / part.length)),
    );
  }
});

test('a long conversation', async ({ code, host, model }) => {
  const atModelPace = () => stream({ code, host, model }, MIXED.repeat(3), 10);
  const whenEmpty = await atModelPace();
  host.write('cart.ts', CODE);
  await tenfold('Resuming 2,000 messages, against 200', 200, async (messages) => {
    await startAfresh(code);
    const steps = Array.from({ length: messages / 2 }, (_, n) => [
      { thinking: `Step ${n}` },
      MIXED,
    ]);
    const last = `That made ${messages}.`;
    model.script([...steps.flat(), read('cart.ts')], [last]);
    await code.say('Go on and on');
    await code.finishes(last);
    // A fork replays the conversation, as a resume does.
    return cost(code, host, async () => {
      await code.say('/fork');
      await shown(code.chat.locator('body'), 'a copy of');
      await expect(code.transcript).toContainText(last);
    });
  });
  row('100 words a second below 2,000 messages, against none', await atModelPace(), whenEmpty);
});

test('typing', async ({ code, host }) => {
  const typed = 'typed by the person\n'.repeat(5);
  const keystroke = async (name: string, lines: number) => {
    host.write(name, CODE.repeat(lines));
    await code.open(name);
    // Until VS Code's own work on a new editor is over.
    await delay(2000);
    const ms = await cost(code, host, () => code.page.keyboard.type(typed, { delay: 20 }));
    await code.run('File: Save');
    await expect(code.tab(name)).not.toHaveClass(/dirty/);
    expect(host.read(name).slice(0, typed.length)).toBe(typed);
    return ms / typed.length;
  };
  await keystroke('first.txt', 100);
  const short = await keystroke('short.txt', 100);
  row('A keystroke in 100,000 lines, against 100', await keystroke('long.txt', 100_000), short, 3);
});

test('edits and commands', async ({ code, host, model }) => {
  await code.setMode('acceptEdits');
  await tenfold('An edit that leaves 1,000 hunks marked, against 100', 100, async (hunks) => {
    const file_path = `hunks${hunks}.txt`;
    const part = (n: number) => `before ${n}\n${`${n} ${CODE}`.repeat(9)}`;
    host.write(file_path, Array.from({ length: hunks }, (_, n) => part(n)).join(''));
    await code.open(file_path);
    const change = { old_string: 'before', new_string: 'added\nafter', replace_all: true };
    model.script([call('Edit', { file_path, ...change })], [`Edited ${hunks}.`]);
    const ms = await cost(code, host, async () => {
      await code.say('Edit');
      await shown(code.editor, 'Keep');
      await shown(code.transcript, `Edited ${hunks}.`);
    });
    const file = code.page.getByRole('treeitem', { name: file_path });
    await expect(file).toContainText(`+${2 * hunks} −${hunks}`);
    await code.say('/keep');
    await expect(file).toHaveCount(0);
    return ms;
  });

  await tenfold('1,000 lines of live output, against 100', 100, async (lines) => {
    const command = `for n in $(seq ${lines}); do echo "step $n"; sleep 0.002; done`;
    model.script([call('Bash', { command })], [`Ran ${lines}.`]);
    const ms = await cost(code, host, async () => {
      await code.say('Run');
      await shown(code.transcript, `Ran ${lines}.`);
    });
    expect(model.heard.at(-1)).toContain(`step ${lines}`);
    await code.isReady();
    return ms;
  });
});

async function tenfold(what: string, usual: number, job: (size: number) => Promise<number>) {
  const against = await job(usual);
  row(what, await job(10 * usual), against, IN_PROPORTION);
}

async function startAfresh(code: Workbench): Promise<void> {
  await code.say('/new');
  await expect(code.chat.getByText('Work in tandem')).toBeVisible();
}

/** Playwright's own waits search the whole page again and again, on the thread that is timed. */
function shown(place: Locator, text: string): Promise<void> {
  return place.evaluate(async (element, text) => {
    const deadline = Date.now() + 90_000;
    while (!element.textContent.includes(text)) {
      if (Date.now() > deadline) throw new Error(`Gave up waiting for ${text}`);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }, text);
}

async function stream({ code, host, model }: World, text: string, wordMs: number): Promise<number> {
  const [started, start] = gate();
  const last = `Finis${model.heard.length}`;
  model.wordMs = wordMs;
  model.script([started, `${text}\n${last}`]);
  await code.say(`Write ${model.heard.length}`);
  await expect.poll(() => model.replies).toEqual([]);
  await expect(code.transcript.getByText('Working')).toBeVisible();
  const ms = await cost(code, host, () => {
    start();
    return shown(code.transcript, last);
  });
  await code.isReady();
  model.wordMs = 0;
  return ms;
}
