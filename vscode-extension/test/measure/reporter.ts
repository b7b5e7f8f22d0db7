// Passes the table through, and adds nothing to it unless something fails.

import type { Reporter, TestCase, TestError, TestResult } from '@playwright/test/reporter';

export default class Table implements Reporter {
  onBegin(): void {
    console.log('\n| vscode | Measured | Against | Ratio | At most |\n|---|---|---|---|---|');
  }

  onStdOut(chunk: string | Buffer): void {
    process.stdout.write(chunk);
  }

  onTestEnd(_: TestCase, { errors }: TestResult): void {
    for (const error of errors) this.onError(error);
  }

  onError({ stack, message }: TestError): void {
    console.error(stack ?? message);
  }
}
