// VS Code's part in the tour of `tests/bench`, which is the model and says what to type.

import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { test } from '../fixtures';
import { required } from '../host';

interface Tour {
  port: number;
  root: string;
  /** Gives the server the tour's environment. */
  prefix: string;
}

test('the tour', async ({ code, host }) => {
  const { port, root, prefix } = JSON.parse(required('TANDEM_TOUR')) as Tour;
  host.wrapServer(prefix);
  await code.visit('folder', root);
  await code.isReady();
  await code.run('Agent: Open Chat');
  const bench = connect({ port, host: '127.0.0.1', noDelay: true });
  for await (const line of createInterface(bench)) {
    await code.prompt.fill(line);
    bench.write('\n');
    await code.page.keyboard.press('Enter');
  }
});
