import { closeSync, openSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { hasCode, withFile } from "./disk.ts";
import type { ByteRange } from "./store.ts";

/** A read this long is worth a trip through the thread pool, which costs as much as ten short reads. */
const LONG_READ_BYTES = 256 * 1024;
const TURN_MILLISECONDS = 8;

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
    descriptor = openSync(path, "r");
    let at = 0;
    let turnStart = performance.now();
    for (const { start, end } of ranges) {
      const length = end - start;
      const read =
        length < LONG_READ_BYTES
          ? readSync(descriptor, bytes, at, length, start)
          : (await withFile(path, "r", (file) => file.read(bytes, at, length, start))).bytesRead;
      if (read < length) return undefined;
      at += length;
      if (performance.now() - turnStart < TURN_MILLISECONDS) continue;
      await setImmediate();
      turnStart = performance.now();
    }
    return bytes;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
