/**
 * Looking up a batch whose own entries are at hand. Its digests and ordering values are in them, so the usual outcome, in
 * which every row is alone with its key or replaces an older one, is seen without the engine.
 */

import type { AddFile } from "../delta/actions.ts";
import { compareBytes, copyBytes, GrowingBytes } from "../engine/bytes.ts";
import { bytesOf, CHUNK_ROWS, type Chunk, type Column, viewOf } from "../engine/column.ts";
import { Loader } from "../engine/duckdb/loader.ts";
import type { HeldRelation, Session } from "../engine/duckdb/session.ts";
import { pacer } from "../engine/pace.ts";
import type { Relation } from "../engine/relation.ts";
import { field } from "../schema/types.ts";
import { type Entry, type EntryLayout, FILE_AT, POSITION_AT } from "./entries.ts";
import type { EntrySorter } from "./entry-sorter.ts";
import { hitsFor, type Searched } from "./hits.ts";
import { foundSchema, type IndexSpec, withDigests } from "./index-spec.ts";
import type { Digests } from "./probe.ts";

export interface Arrivals {
  /** The narrow rows. */
  readonly relation: Relation;
  readonly count: number;
  readonly entries: EntrySorter;
  /** How many of the first carried values order the rows of a key. */
  readonly orderingCount: number;
}

export interface Meeting {
  /** As `findRows` gives them. They reach the engine only if they are read. */
  readonly stored: HeldRelation | undefined;
  /** Where those are, if no key has two arrivals or two stored rows, and no stored row is newer than its arrival. */
  readonly outranked: ReadonlyMap<AddFile, Uint32Array> | undefined;
}

/** Each of their buckets may be read, and on a remote store each further step costs a round trip. */
const KEYS_AT_ONCE = 8192;

/** Undefined if a run turns out to be damaged. */
export async function meet(
  session: Session,
  searched: Searched,
  spec: IndexSpec,
  arrivals: Arrivals,
): Promise<Meeting | undefined> {
  const { layout } = searched;
  /** The stored rows' entries, each with the table's number for its file. */
  const found = new GrowingBytes();
  let rowCount = 0;
  let allWin = true;
  const pace = pacer();
  for await (const shard of arrivals.entries.sorted()) {
    const bytes = viewOf(shard);
    for (let start = 0; start < shard.length; ) {
      const { digests, places, end, repeats } = distinctFrom(bytes, start, layout);
      const hits = await hitsFor(searched, digests);
      if (!hits) return undefined;
      const met = new Uint8Array(places.length);
      allWin &&= !repeats;
      for (const hit of hits) {
        allWin &&=
          !met[hit.row] && layout.isNoNewer(hit, { bytes, at: places[hit.row] as number }, arrivals.orderingCount);
        met[hit.row] = 1;
        const size = layout.endOf(hit.bytes, hit.at) - hit.at;
        found.reserve(size);
        copyBytes(hit.bytes, hit.at, found.view, found.length, size);
        found.view.setUint32(found.length + FILE_AT, hit.file, true);
        found.length += size;
      }
      rowCount += hits.length;
      start = end;
      await pace();
    }
  }
  return {
    stored: rowCount > 0 ? { ...asRelation(session, spec, layout, found, arrivals.relation), rowCount } : undefined,
    outranked: allWin ? positionsOf(found, layout, searched.files) : undefined,
  };
}

interface Step {
  readonly digests: Digests;
  /** Where an entry with each digest is. */
  readonly places: Uint32Array;
  readonly end: number;
  readonly repeats: boolean;
}

/** The next digests of some sorted entries, each once. */
function distinctFrom(bytes: DataView, start: number, layout: EntryLayout): Step {
  const most = Math.min(KEYS_AT_ONCE, Math.ceil((bytes.byteLength - start) / layout.leastSize));
  const [high, low, places] = [new Uint32Array(2 * most), new Uint32Array(2 * most), new Uint32Array(most)];
  let [at, count, repeats] = [start, 0, false];
  for (; at < bytes.byteLength; at = layout.endOf(bytes, at)) {
    if (count > 0 && compareBytes(bytes, at, bytes, places[count - 1] as number, FILE_AT) === 0) {
      repeats = true;
      continue;
    }
    if (count === most) break;
    for (let word = 0; word < 2; word++) {
      high[2 * count + word] = bytes.getUint32(at + 4 * word, true);
      low[2 * count + word] = bytes.getUint32(at + 8 + 4 * word, true);
    }
    places[count++] = at;
  }
  return { digests: { high: high.subarray(0, 2 * count), low: low.subarray(0, 2 * count) }, places, end: at, repeats };
}

function positionsOf(
  { view, length }: GrowingBytes,
  layout: EntryLayout,
  files: readonly AddFile[],
): Map<AddFile, Uint32Array> {
  const lists: number[][] = [];
  for (let at = 0; at < length; at = layout.endOf(view, at)) {
    const file = view.getUint32(at + FILE_AT, true);
    lists[file] ??= [];
    lists[file].push(view.getUint32(at + POSITION_AT, true));
  }
  return new Map(
    lists.flatMap((positions, file) => [[files[file] as AddFile, new Uint32Array(positions).sort()] as const]),
  );
}

function asRelation(
  session: Session,
  spec: IndexSpec,
  layout: EntryLayout,
  found: GrowingBytes,
  wanted: Relation,
): Omit<HeldRelation, "rowCount"> {
  const schema = foundSchema(spec);
  const keys = schema.slice(0, spec.columns.length).map(({ name }) => name);
  const load = async (): Promise<string> => {
    const loader = await Loader.create(session, [
      field("high", "long"),
      field("low", "long"),
      ...schema.slice(keys.length),
    ]);
    const chunks = chunksOf(found, layout);
    await loader.append(found.length <= CHUNK_ROWS * layout.leastSize ? [...chunks] : chunks);
    return loader.select();
  };
  let loaded: Promise<string> | undefined;
  return {
    kind: "source",
    schema,
    async select(reader, { columns }) {
      loaded ??= load();
      const entries = await loaded;
      if (columns && !keys.some((key) => columns.has(key))) return entries;
      // An entry does not hold its key, which is that of the arrivals with its digest.
      const digests = await reader.select(await withDigests(reader, spec, wanted, keys, "distinct"));
      return `SELECT ${schema.map(({ name }) => name).join(", ")} FROM (${digests}) JOIN (${entries}) USING (high, low)`;
    },
  };
}

function* chunksOf({ view: bytes, length }: GrowingBytes, layout: EntryLayout): Generator<Chunk> {
  for (let at = 0; at < length; ) {
    const entries: Entry[] = [];
    for (; at < length && entries.length < CHUNK_ROWS; at = layout.endOf(bytes, at)) entries.push({ bytes, at });
    const present = new Uint8Array(entries.length).fill(1);
    const column = (offset: number, size: number, width: number): Column => {
      const values = new DataView(new ArrayBuffer(entries.length * width));
      for (const [row, entry] of entries.entries()) copyBytes(bytes, entry.at + offset, values, row * width, size);
      return { layout: "fixed", present, bytes: bytesOf(values) };
    };
    const columns = [
      column(0, 8, 8),
      column(8, 8, 8),
      ...layout.decode(entries),
      column(FILE_AT, 4, 4),
      column(POSITION_AT, 4, 8),
    ];
    yield { rowCount: entries.length, columns };
  }
}
