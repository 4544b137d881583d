import { randomFillSync } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";

/** Time and chance, passed in so that a test can replay a run from its seed. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
  /** Calls back once, later, without keeping the process alive. Returns a function that cancels the call. */
  schedule(milliseconds: number, callback: () => void): () => void;
  randomBytes(count: number): Uint8Array;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds, signal) => delay(milliseconds, undefined, { signal }),
  schedule(milliseconds, callback) {
    const timer = setTimeout(callback, milliseconds).unref();
    return () => clearTimeout(timer);
  },
  randomBytes: (count) => randomFillSync(new Uint8Array(count)),
};

/** Waits for a random time whose bound doubles with each failure, so that rivals fall out of step. */
export function backOff(clock: Clock, failures: number, signal?: AbortSignal): Promise<void> {
  const share = (clock.randomBytes(1)[0] ?? 0) / 255;
  return clock.sleep(share * Math.min(1000, 10 * 2 ** failures), signal);
}
