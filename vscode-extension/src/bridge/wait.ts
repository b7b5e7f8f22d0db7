import type * as vscode from 'vscode';

/** Whether `isMet` holds, now or after one of `events`, within `limitMs`. */
export function waitFor(
  isMet: () => boolean,
  events: vscode.Event<unknown>,
  limitMs: number,
): Promise<boolean> {
  if (isMet() || limitMs <= 0) return Promise.resolve(isMet());
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      listener.dispose();
      resolve(isMet());
    };
    const timer = setTimeout(finish, limitMs);
    const listener = events(() => {
      if (isMet()) finish();
    });
  });
}

/** The result of `work`, or `undefined` if it takes longer than `limitMs`. */
export async function within<T>(limitMs: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>(
    (resolve) => (timer = setTimeout(resolve, limitMs, undefined)),
  );
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}
