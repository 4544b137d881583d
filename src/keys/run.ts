/**
 * A run indexes every row of some data files, deleted or not, so nothing that happens to the table makes it wrong.
 * Its entries lie in buckets by their digest's first bits, and a directory says where each bucket starts.
 */

import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import { bytesOf, viewOf } from "../engine/column.ts";
import { pacer } from "../engine/pace.ts";
import type { Store } from "../store/store.ts";
import type { RunFile } from "../timeline/record.ts";
import type { Timeline } from "../timeline/timeline.ts";

export interface Run {
  readonly file: RunFile;
  /** The data files, by their paths in the log. */
  readonly covers: readonly string[];
  readonly bucketBits: number;
  /** Where each bucket starts, and where the last ends. */
  readonly offsets: Float64Array;
  readonly checksums: Uint32Array;
  /** All the buckets, if the run is small enough to keep in memory. */
  readonly buckets: DataView | undefined;
}

/** Reading a run this small whole costs less than reading a batch's buckets from it a few times. */
export const IN_MEMORY_BYTES = 4 * 2 ** 20;

const LARGEST_KEPT_WHOLE = 64 * 2 ** 20;

/** That of a run with billions of entries. */
const LARGEST_DIRECTORY = 2 ** 30;

const DAMAGED = "damaged";
const runs = new LRUCache<string, Run | typeof DAMAGED>({
  maxSize: 192 * 2 ** 20,
  sizeCalculation: (run) => (run === DAMAGED ? 256 : run.file.size - (run.buckets ? 0 : run.file.directoryAt) + 1024),
});

const reading = new Map<string, Promise<unknown>>();

/** Small buckets are quick to search in memory. On disk a read costs the same up to a page, so the directory shrinks. */
export function bucketBitsFor(entries: number): number {
  return Math.max(0, Math.ceil(Math.log2(entries / (entries < 100_000 ? 8 : 64))));
}

/** From the upper word of `high`, which has 31 bits. */
export function bucketOf(upperWord: number, bucketBits: number): number {
  return upperWord >>> (31 - bucketBits);
}

/** What follows the buckets: offsets, checksums, the covered paths as JSON, and a checksum of those three. */
export function encodeDirectory({ offsets, checksums, covers }: Pick<Run, "offsets" | "checksums" | "covers">): Buffer {
  const directory = Buffer.concat([
    bytesOf(offsets),
    bytesOf(checksums),
    Buffer.from(JSON.stringify(covers)),
    Buffer.alloc(4),
  ]);
  directory.writeUInt32LE(crc32(directory.subarray(0, -4)), directory.length - 4);
  return directory;
}

/** Undefined for a run that is missing or damaged, which costs speed and nothing else. */
export async function loadRun(store: Store, file: RunFile, signal: AbortSignal | undefined): Promise<Run | undefined> {
  const key = cacheKey(store, file);
  // Another caller's read may fail for a reason of its own, such as its signal.
  if (reading.has(key)) await Promise.allSettled([reading.get(key)]);
  let run = runs.get(key);
  if (!run) {
    const read = readRun(store, file, signal).then((found) => {
      runs.set(key, found ?? DAMAGED);
      return found;
    });
    reading.set(key, read);
    run = await read.finally(() => reading.delete(key));
  }
  return run === DAMAGED ? undefined : run;
}

/** The run with all its buckets in memory, for later batches too, if this many keys will need most of them anyway. */
export async function loadWhole(store: Store, run: Run, keys: number, signal: AbortSignal | undefined): Promise<Run> {
  const { file, checksums } = run;
  if (run.buckets || keys < checksums.length || file.size > LARGEST_KEPT_WHOLE) return run;
  const bytes = await store.readRanges(file, [{ start: 0, end: file.directoryAt }], { signal });
  // Damage is left for the search to meet.
  if (!bytes || !(await isIntact(run, bytes))) return run;
  const whole = { ...run, buckets: viewOf(bytes) };
  rememberRun(store, whole);
  return whole;
}

/** Starts on the runs of the last known version, while a write looks for a newer one. A failure shows when they are used. */
export function loadRunsAhead({ store, known }: Timeline, signal: AbortSignal | undefined): void {
  for (const file of Object.values(known?.state.indexes ?? {}).flat()) loadRun(store, file, signal).catch(() => {});
}

/** Reads a run from the store, whatever is cached. */
export async function readRun(store: Store, file: RunFile, signal: AbortSignal | undefined): Promise<Run | undefined> {
  // The sizes come from the log, and say how much to allocate.
  const bucketBits = bucketBitsFor(file.entries);
  const directoryBytes = file.size - file.directoryAt;
  if (directoryBytes < 12 * 2 ** bucketBits + 12 || directoryBytes > LARGEST_DIRECTORY) return undefined;
  const start = file.size <= IN_MEMORY_BYTES ? 0 : file.directoryAt;
  const bytes = await store.readRanges(file, [{ start, end: file.size }], { signal });
  if (!bytes) return undefined;
  const directory = bytes.subarray(file.directoryAt - start, -4);
  if (crc32(directory) !== viewOf(bytes).getUint32(bytes.length - 4, true)) return undefined;

  const offsets = new Float64Array(2 ** bucketBits + 1);
  const checksums = new Uint32Array(2 ** bucketBits);
  const coversAt = offsets.byteLength + checksums.byteLength;
  bytesOf(offsets).set(directory.subarray(0, offsets.byteLength));
  bytesOf(checksums).set(directory.subarray(offsets.byteLength, coversAt));
  if (offsets.at(-1) !== file.directoryAt) return undefined;
  const covers = JSON.parse(new TextDecoder().decode(directory.subarray(coversAt)));
  if (start > 0) return { file, covers, bucketBits, offsets, checksums, buckets: undefined };
  const run = { file, covers, bucketBits, offsets, checksums, buckets: viewOf(bytes) };
  return (await isIntact(run, bytes)) ? run : undefined;
}

async function isIntact({ offsets, checksums }: Run, buckets: Uint8Array): Promise<boolean> {
  const pace = pacer();
  for (const [bucket, sum] of checksums.entries()) {
    if (crc32(buckets.subarray(offsets[bucket], offsets[bucket + 1])) !== sum) return false;
    if (bucket % 256 === 0) await pace();
  }
  return true;
}

/** Saves reading back a run that was just written. */
export function rememberRun(store: Store, run: Run): void {
  runs.set(cacheKey(store, run.file), run);
}

/** A long-lived writer would otherwise fill the cache with runs that nothing reads again. */
export function forgetRun(store: Store, file: RunFile): void {
  // Damage stays known: the try that dropped the run may not be the one that is committed.
  if (runs.peek(cacheKey(store, file)) !== DAMAGED) runs.delete(cacheKey(store, file));
}

export function markDamaged(store: Store, file: RunFile): void {
  runs.set(cacheKey(store, file), DAMAGED);
}

function cacheKey(store: Store, { path }: RunFile): string {
  return `${store.location}\0${path}`;
}
