/** Looking digests up in one run. */

import { crc32 } from "node:zlib";
import { viewOf } from "../engine/column.ts";
import type { Store } from "../store/store.ts";
import { type EntryLayout, hasSameDigest } from "./entries.ts";
import { bucketOf, type Run } from "./run.ts";

/** Entries with the digests to look for, sorted, and with none twice. */
export interface Wanted {
  readonly bytes: DataView;
  readonly places: Int32Array;
}

export interface Matches {
  readonly bytes: DataView;
  /** For each match, which of the wanted digests it has, and then where it is. */
  readonly pairs: readonly number[];
}

/** Some of a run's buckets. */
interface Buckets {
  readonly bytes: DataView;
  /** Where the bucket of each wanted digest starts, if not where the run's directory says. */
  readonly starts: Int32Array | undefined;
}

/** Undefined if the run turns out to be damaged. */
export async function probeRun(
  store: Store,
  run: Run,
  layout: EntryLayout,
  wanted: Wanted,
  signal: AbortSignal | undefined,
): Promise<Matches | undefined> {
  const buckets = run.buckets
    ? { bytes: run.buckets, starts: undefined }
    : await readBuckets(store, run, wanted, signal);
  return buckets && { bytes: buckets.bytes, pairs: search(run, layout, buckets, wanted) };
}

function search(
  { offsets, bucketBits }: Run,
  layout: EntryLayout,
  { bytes, starts }: Buckets,
  wanted: Wanted,
): number[] {
  const { bytes: digests, places } = wanted;
  const pairs: number[] = [];
  for (let index = 0, lastBucket = -1, at = 0, end = 0; index < places.length; index++) {
    const place = places[index] as number;
    // The upper word has 31 bits, so it reads the same as a signed number, which stays off the heap.
    const upperWord = digests.getInt32(place + 4, true);
    const bucket = bucketOf(upperWord, bucketBits);
    if (bucket !== lastBucket) {
      const offset = offsets[bucket] as number;
      at = (starts ? (starts[index] as number) : offset) | 0;
      end = (at + ((offsets[bucket + 1] as number) - offset)) | 0;
      lastBucket = bucket;
    }
    while (at < end && bytes.getInt32(at + 4, true) < upperWord) at = layout.endOf(bytes, at);
    for (let next = at; next < end && bytes.getInt32(next + 4, true) === upperWord; next = layout.endOf(bytes, next)) {
      if (hasSameDigest(bytes, next, digests, place)) pairs.push(index, next);
    }
  }
  return pairs;
}

async function readBuckets(
  store: Store,
  run: Run,
  wanted: Wanted,
  signal: AbortSignal | undefined,
): Promise<Buckets | undefined> {
  const { file, offsets, checksums, bucketBits } = run;
  const starts = new Int32Array(wanted.places.length);
  const buckets: number[] = [];
  const ranges: { start: number; end: number }[] = [];
  for (let index = 0, at = 0, size = 0; index < starts.length; index++) {
    const bucket = bucketOf(wanted.bytes.getInt32((wanted.places[index] as number) + 4, true), bucketBits);
    if (bucket !== buckets[buckets.length - 1]) {
      const start = offsets[bucket] as number;
      const end = offsets[bucket + 1] as number;
      const last = ranges[ranges.length - 1];
      if (last?.end === start) last.end = end;
      else ranges.push({ start, end });
      buckets.push(bucket);
      at += size;
      size = end - start;
    }
    starts[index] = at;
  }
  const bytes = await store.readRanges(file, ranges, { signal });
  if (!bytes) return undefined;
  let at = 0;
  for (const bucket of buckets) {
    const end = at + (offsets[bucket + 1] as number) - (offsets[bucket] as number);
    if (crc32(bytes.subarray(at, end)) !== checksums[bucket]) return undefined;
    at = end;
  }
  return { bytes: viewOf(bytes), starts };
}
