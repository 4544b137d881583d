/** The entries of live rows that have given digests. */

import type { AddFile } from "../delta/actions.ts";
import { readDeletedRows, readVectorsAhead, VECTOR_CONCURRENCY } from "../delta/deletion-vector.ts";
import { mapConcurrently } from "../store/concurrency.ts";
import type { Store } from "../store/store.ts";
import type { LiveRun } from "./coverage.ts";
import { type EntryLayout, FILE_AT, POSITION_AT } from "./entries.ts";
import { type Digests, type Match, probeRun } from "./probe.ts";
import { markDamaged } from "./run.ts";

export interface Hit extends Match {
  /** An index into the table's files. */
  readonly file: number;
  readonly position: number;
}

/** Some runs of one index, and the files of the table that they are about. */
export interface Searched {
  readonly store: Store;
  readonly files: readonly AddFile[];
  readonly runs: readonly LiveRun[];
  readonly layout: EntryLayout;
  readonly signal: AbortSignal | undefined;
}

/** Undefined if a run turns out to be damaged. */
export async function hitsFor(searched: Searched, digests: Digests): Promise<Hit[] | undefined> {
  const { store, runs, layout, signal } = searched;
  const masked = runs.flatMap(({ files }) => files.filter(({ deletionVector }) => deletionVector));
  // With more keys than vectors, most of those will be needed. They are then fetched beside the buckets.
  const [, ...matches] = await Promise.all([
    readVectorsAhead(store, digests.high.length / 2 >= masked.length ? masked : [], { signal }),
    ...runs.map(({ run }) => probeRun(store, run, layout, digests, signal)),
  ]);
  const hits: Hit[] = [];
  for (const [index, { run, places }] of runs.entries()) {
    const found = matches[index];
    if (!found) {
      markDamaged(store, run.file);
      return undefined;
    }
    for (const { bytes, at, row } of found) {
      const file = places[bytes.getUint32(at + FILE_AT, true)] as number;
      if (file >= 0) hits.push({ bytes, at, row, file, position: bytes.getUint32(at + POSITION_AT, true) });
    }
  }
  return withoutDeleted(searched, hits);
}

async function withoutDeleted({ store, files, signal }: Searched, hits: readonly Hit[]): Promise<Hit[]> {
  const masked = [...new Set(hits.map(({ file }) => file))].filter((file) => files[file]?.deletionVector);
  const lists = await mapConcurrently(masked, VECTOR_CONCURRENCY, (file) =>
    readDeletedRows(store, files[file] as AddFile, { signal }),
  );
  const deleted = new Map(masked.map((file, index) => [file, lists[index]]));
  return hits.filter(({ file, position }) => !sortedIncludes(deleted.get(file), position));
}

function sortedIncludes(values: Uint32Array | undefined, wanted: number): boolean {
  if (!values) return false;
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) < wanted) low = middle + 1;
    else high = middle;
  }
  return values[low] === wanted;
}
