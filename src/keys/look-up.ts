/**
 * Finding rows through an index's runs. The wanted digests go in order, so no bucket is read twice. Entries hold the
 * ordering values, so the usual outcome of a merge, in which every arrival wins its key, is seen on the way.
 */

import type { AddFile } from "../delta/actions.ts";
import { readDeletedRows, readVectorsAhead, VECTOR_CONCURRENCY } from "../delta/deletion-vector.ts";
import { viewOf } from "../engine/column.ts";
import type { HeldRelation, Session } from "../engine/duckdb/session.ts";
import { pacer } from "../engine/pace.ts";
import type { Relation } from "../engine/relation.ts";
import { mapConcurrently } from "../store/concurrency.ts";
import type { Store } from "../store/store.ts";
import type { LiveRun } from "./coverage.ts";
import { type EntryLayout, FILE_AT, hasSameDigest, layoutOf, POSITION_AT } from "./entries.ts";
import type { EntrySorter } from "./entry-sorter.ts";
import { FoundRows } from "./found-rows.ts";
import type { IndexSpec } from "./index-spec.ts";
import { type Matches, probeRun, type Wanted } from "./probe.ts";
import { sortEntries } from "./read-entries.ts";
import { loadWhole, markDamaged } from "./run.ts";

/** Some runs of one index, and the files of the table that they are about. */
export interface Searched {
  readonly store: Store;
  readonly files: readonly AddFile[];
  readonly spec: IndexSpec;
  readonly runs: readonly LiveRun[];
}

export interface WantedRows {
  /** Narrow rows. */
  readonly relation: Relation;
  readonly count: number;
  /** To learn `outranked`: its columns that order the rows of a key, which are the first that the index carries. */
  readonly ordering?: readonly string[];
  /** Their entries, if those are at hand. */
  readonly entries?: EntrySorter | undefined;
}

export interface Found {
  /** Undefined if there is none. */
  readonly rows: HeldRelation | undefined;
  /** Their rising positions, if it was seen that no key is wanted twice or stored twice, and no stored row is newer. */
  readonly outranked?: ReadonlyMap<AddFile, Uint32Array> | undefined;
}

/** Each of their buckets may be read, and on a remote store each further step costs a round trip. */
const KEYS_AT_ONCE = 4096;
const MOST_SORTED = 100_000;

/** As `findRows`, for the files that the runs cover. Undefined if one turns out to be damaged, or the keys cannot be sorted. */
export async function lookUp(session: Session, searched: Searched, wanted: WantedRows): Promise<Found | undefined> {
  const { store, files, spec } = searched;
  const { signal } = session;
  const { relation, count, ordering = [] } = wanted;
  const [entries, runs] = await Promise.all([
    wanted.entries ?? sortEntries(session, spec, { relation, count, carried: ordering, arePlaced: false }),
    Promise.all(searched.runs.map(async (live) => ({ ...live, run: await loadWhole(store, live.run, count, signal) }))),
  ]);
  if (!entries.canSort) return undefined;
  const layout = layoutOf(spec);
  const masked = runs.flatMap((live) => live.files.filter(({ deletionVector }) => deletionVector));
  const tally: Tally = {
    layout,
    orderingCount: ordering.length,
    found: new FoundRows(session, spec),
    outranked: wanted.ordering && [],
  };
  const pace = pacer();
  for await (const shard of entries.sorted()) {
    for (let start = 0; start < shard.length; ) {
      await pace();
      const step = nextStep(viewOf(shard), start, entries.layout);
      if (step.repeats) tally.outranked = undefined;
      // With more keys than vectors, most of those will be needed. They are then fetched beside the buckets.
      const [, ...matches] = await Promise.all([
        readVectorsAhead(store, start === 0 && count >= masked.length ? masked : [], { signal }),
        ...runs.map(({ run }) => probeRun(store, run, layout, step, signal)),
      ]);
      const damaged = runs.filter((_, index) => !matches[index]);
      for (const { run } of damaged) markDamaged(store, run.file);
      if (damaged.length > 0) return undefined;

      const hits = runs.map(({ places }, index) => ({ ...(matches[index] as Matches), files: places }));
      const deleted = new Map(
        await mapConcurrently(
          maskedAmong(hits, files),
          VECTOR_CONCURRENCY,
          async (file) => [file, await readDeletedRows(store, files[file] as AddFile, { signal })] as const,
        ),
      );
      const met = new Uint8Array(step.places.length);
      for (const some of hits) {
        if (pace.isDue()) await pace();
        noteLive(some, deleted, step, met, tally);
      }
      await tally.found.relieve();
      start = step.end;
    }
  }
  return { rows: tally.found.relation(relation), outranked: tally.outranked && (await byFile(tally.outranked, files)) };
}

async function byFile(lists: readonly number[][], files: readonly AddFile[]): Promise<Map<AddFile, Uint32Array>> {
  const positions = new Map<AddFile, Uint32Array>();
  const pace = pacer();
  for (const [file, list] of lists.entries()) {
    if (list)
      positions.set(files[file] as AddFile, list.length < MOST_SORTED ? new Uint32Array(list).sort() : inOrder(list));
    if (pace.isDue()) await pace();
  }
  return positions;
}

/** Many distinct positions are marked off sooner than they are sorted. */
function inOrder(list: readonly number[]): Uint32Array {
  const marks = new Uint8Array(list.reduce((one, other) => Math.max(one, other)) + 1);
  for (const position of list) marks[position] = 1;
  const positions = new Uint32Array(list.length);
  for (let position = 0, count = 0; position < marks.length; position++)
    if (marks[position]) positions[count++] = position;
  return positions;
}

interface Step extends Wanted {
  readonly end: number;
  readonly repeats: boolean;
}

/** The next digests of some sorted entries. */
function nextStep(bytes: DataView, start: number, layout: EntryLayout): Step {
  const places = new Int32Array(Math.min(KEYS_AT_ONCE, Math.ceil((bytes.byteLength - start) / layout.leastSize)));
  let [at, count, repeats] = [start, 0, false];
  for (const end = bytes.byteLength; at < end; at = layout.endOf(bytes, at)) {
    if (count > 0 && hasSameDigest(bytes, at, bytes, places[count - 1] as number)) repeats = true;
    else if (count < places.length) places[count++] = at;
    else break;
  }
  return { bytes, places: places.subarray(0, count), end: at, repeats };
}

interface Hits extends Matches {
  /** For each file of their run, its index among the table's, or -1. */
  readonly files: readonly number[];
}

/** The files with deleted rows in which something was found. */
function maskedAmong(hits: readonly Hits[], files: readonly AddFile[]): number[] {
  const met = new Set<number>();
  for (const { bytes, pairs, files: numbers } of hits) {
    for (let pair = 1; pair < pairs.length; pair += 2)
      met.add(numbers[bytes.getInt32((pairs[pair] as number) + FILE_AT, true)] as number);
  }
  return [...met].filter((file) => files[file]?.deletionVector);
}

interface Tally {
  readonly layout: EntryLayout;
  readonly orderingCount: number;
  readonly found: FoundRows;
  /** Positions by file, until something is found that needs ranking. */
  outranked: number[][] | undefined;
}

function noteLive(
  { bytes, pairs, files }: Hits,
  deleted: ReadonlyMap<number, Uint32Array>,
  wanted: Wanted,
  met: Uint8Array,
  tally: Tally,
): void {
  for (let pair = 0; pair < pairs.length; pair += 2) {
    const index = pairs[pair] as number;
    const stored = { bytes, at: pairs[pair + 1] as number };
    const file = files[bytes.getInt32(stored.at + FILE_AT, true)] as number;
    const position = bytes.getUint32(stored.at + POSITION_AT, true);
    if (file < 0 || sortedIncludes(deleted.get(file), position)) continue;
    tally.found.add(stored, file);
    const { outranked } = tally;
    if (!outranked) continue;
    const arrival = { bytes: wanted.bytes, at: wanted.places[index] as number };
    if (met[index] || !tally.layout.isNoNewer(stored, arrival, tally.orderingCount)) tally.outranked = undefined;
    met[index] = 1;
    outranked[file] ??= [];
    outranked[file].push(position);
  }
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
