/** Looking digests up in one run. */

import { crc32 } from "node:zlib";
import { viewOf } from "../engine/column.ts";
import type { Store } from "../store/store.ts";
import type { Entry, EntryLayout } from "./entries.ts";
import { bucketOf, type Run } from "./run.ts";

/** Each half has two words for each digest, the low one first. */
export type Digests = Readonly<Record<"high" | "low", Uint32Array>>;

export interface Match extends Entry {
  /** Which of the digests it has. */
  readonly row: number;
}

/** Some of a run's buckets. */
interface Buckets {
  readonly bytes: DataView;
  /** Where the bucket of each wanted row starts, if not where the run's directory says. */
  readonly starts: Uint32Array | undefined;
}

/** The entries with these digests. Undefined if the run turns out to be damaged. */
export async function probeRun(
  store: Store,
  run: Run,
  layout: EntryLayout,
  { high, low }: Digests,
  signal: AbortSignal | undefined,
): Promise<Match[] | undefined> {
  const buckets = run.buckets ? { bytes: run.buckets, starts: undefined } : await readBuckets(store, run, high, signal);
  return buckets && search(run, layout, buckets, high, low);
}

function search(
  { offsets, bucketBits }: Run,
  layout: EntryLayout,
  { bytes, starts }: Buckets,
  high: Uint32Array,
  low: Uint32Array,
): Match[] {
  const matches: Match[] = [];
  for (let row = 0; row < high.length / 2; row++) {
    const upperWord = high[2 * row + 1] as number;
    const bucket = bucketOf(upperWord, bucketBits);
    const offset = offsets[bucket] as number;
    const start = (starts ? (starts[row] as number) : offset) | 0;
    const end = (start + ((offsets[bucket + 1] as number) - offset)) | 0;
    for (let at = layout.skipBelow(bytes, start, end, upperWord); at < end; at = layout.endOf(bytes, at)) {
      // The upper word has 31 bits, so it reads the same as a signed number, which stays off the heap.
      const found = bytes.getInt32(at + 4, true);
      if (found > upperWord) break;
      const same =
        found === upperWord &&
        bytes.getUint32(at, true) === high[2 * row] &&
        bytes.getUint32(at + 8, true) === low[2 * row] &&
        bytes.getUint32(at + 12, true) === low[2 * row + 1];
      if (same) matches.push({ bytes, at, row });
    }
  }
  return matches;
}

async function readBuckets(
  store: Store,
  { file, offsets, checksums, bucketBits }: Run,
  high: Uint32Array,
  signal: AbortSignal | undefined,
): Promise<Buckets | undefined> {
  const wanted = new Uint32Array(high.length / 2).map((_, row) => bucketOf(high[2 * row + 1] as number, bucketBits));
  const buckets = [...new Set(wanted.toSorted())];
  const ranges: { start: number; end: number }[] = [];
  for (const bucket of buckets) {
    const [start, end, last] = [offsets[bucket] as number, offsets[bucket + 1] as number, ranges.at(-1)];
    if (last?.end === start) last.end = end;
    else ranges.push({ start, end });
  }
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
  return { bytes: viewOf(bytes), starts: wanted.map((bucket) => starts.get(bucket) as number) };
}
