const tails = new Map<unknown, Promise<unknown>>();

/** Runs work on one table one piece after another, so that the writers of a process never race each other. */
export async function inTurn<T>(table: unknown, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  const ahead = tails.get(table);
  const result = waitFor(ahead, signal).then(work);
  const tail = Promise.allSettled([ahead, result]).then(() => {
    if (tails.get(table) === tail) tails.delete(table);
  });
  tails.set(table, tail);
  return result;
}

function waitFor(ahead: Promise<unknown> | undefined, signal: AbortSignal | undefined): Promise<unknown> {
  if (!ahead || !signal) return Promise.resolve(ahead);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    void ahead.then(resolve).finally(() => signal.removeEventListener("abort", abort));
  });
}
