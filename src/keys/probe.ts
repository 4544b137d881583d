/** Looking digests up in one run. */

import { crc32 } from "node:zlib";
import { type Chunk, type Column, viewOf } from "../engine/column.ts";
import type { Store } from "../store/store.ts";
import { type Entry, type EntryLayout, wordsOf } from "./entries.ts";
import { bucketOf, type Run } from "./run.ts";

export interface Match extends Entry {
  /** The row of the chunk that was looked for. */
  readonly row: number;
}

/** The entries with the digests in a chunk's first two columns. Undefined if the run turns out to be damaged. */
export async function probeRun(
  store: Store,
  run: Run,
  layout: EntryLayout,
  { rowCount, columns }: Chunk,
  signal: AbortSignal | undefined,
): Promise<Match[] | undefined> {
  const [high, low] = [wordsOf(columns[0] as Column), wordsOf(columns[1] as Column)];
  const wanted = new Uint32Array(rowCount).map((_, row) => bucketOf(high[2 * row + 1] as number, run.bucketBits));
  const read = run.buckets ? undefined : await readBuckets(store, run, wanted, signal);
  const bytes = run.buckets ?? read?.bytes;
  if (!bytes) return undefined;

  const matches: Match[] = [];
  for (let row = 0; row < rowCount; row++) {
    const bucket = wanted[row] as number;
    const offset = run.offsets[bucket] as number;
    const start = read ? (read.starts.get(bucket) as number) : offset;
    const end = start + (run.offsets[bucket + 1] as number) - offset;
    for (let at = start; at < end; at = layout.endOf(bytes, at)) {
      const same =
        bytes.getUint32(at, true) === high[2 * row] &&
        bytes.getUint32(at + 4, true) === high[2 * row + 1] &&
        bytes.getUint32(at + 8, true) === low[2 * row] &&
        bytes.getUint32(at + 12, true) === low[2 * row + 1];
      if (same) matches.push({ bytes, at, row });
    }
  }
  return matches;
}

async function readBuckets(
  store: Store,
  { file, offsets, checksums }: Run,
  wanted: Uint32Array,
  signal: AbortSignal | undefined,
): Promise<{ bytes: DataView; starts: Map<number, number> } | undefined> {
  const buckets = [...new Set(wanted.toSorted())];
  const ranges = buckets.map((bucket) => ({ start: offsets[bucket] as number, end: offsets[bucket + 1] as number }));
  const bytes = await store.readRanges(file, ranges, { signal });
  if (!bytes) return undefined;
  const starts = new Map<number, number>();
  let at = 0;
  for (const bucket of buckets) {
    const end = at + (offsets[bucket + 1] as number) - (offsets[bucket] as number);
    if (crc32(bytes.subarray(at, end)) !== checksums[bucket]) return undefined;
    starts.set(bucket, at);
    at = end;
  }
  return { bytes: viewOf(bytes), starts };
}
