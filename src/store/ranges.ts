import { closeSync, openSync, read, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { mapConcurrently } from "./concurrency.ts";
import { DISK_CONCURRENCY, hasCode } from "./disk.ts";
import type { ByteRange } from "./store.ts";

/** A read this long is worth a trip through the thread pool, which costs as much as several short reads from memory. */
const LONG_READ_BYTES = 256 * 1024;
/** So are all the rest, once at most this many have taken so long that they must be waiting for the disk. */
const [TIMED_READS, SLOW_MILLISECONDS] = [48, 0.9];
const TURN_MILLISECONDS = 8;

const readOnThread = promisify(read);

export function totalLength(ranges: readonly ByteRange[]): number {
  return ranges.reduce((total, { start, end }) => total + end - start, 0);
}

/** `Store.readRanges` on a local file. */
export async function readFileRanges(
  path: string,
  ranges: readonly ByteRange[],
  bytes: Uint8Array = Buffer.allocUnsafeSlow(totalLength(ranges)),
): Promise<Uint8Array | undefined> {
  let descriptor: number | undefined;
  try {
    const file = openSync(path, "r");
    descriptor = file;
    const left: { at: number; length: number; start: number }[] = [];
    let [at, count, isSlow] = [0, 0, false];
    let [turnStart, timedFrom] = [performance.now(), performance.now()];
    for (const { start, end } of ranges) {
      const length = end - start;
      if (isSlow || length >= LONG_READ_BYTES) left.push({ at, length, start });
      else if (readSync(file, bytes, at, length, start) < length) return undefined;
      at += length;
      if (isSlow) continue;
      const now = performance.now();
      isSlow = now - timedFrom > SLOW_MILLISECONDS;
      if (++count % TIMED_READS !== 0) continue;
      if (now - turnStart >= TURN_MILLISECONDS) {
        await setImmediate();
        turnStart = performance.now();
      }
      timedFrom = performance.now();
    }
    const whole = await mapConcurrently(left, DISK_CONCURRENCY, async ({ at, length, start }) => {
      return (await readOnThread(file, bytes, at, length, start)).bytesRead === length;
    });
    return whole.includes(false) ? undefined : bytes;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
