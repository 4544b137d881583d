/** The entries of narrow rows, from the engine's digests. */

import { CHUNK_ROWS, type FixedColumn } from "../engine/column.ts";
import { borrowChunks } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import type { Relation } from "../engine/relation.ts";
import { EntryLayout, type EntryRows, wordsOf } from "./entries.ts";
import { EntrySorter } from "./entry-sorter.ts";
import { type IndexSpec, withDigests } from "./index-spec.ts";

export interface NarrowRows {
  readonly relation: Relation;
  /** Or any number above it. */
  readonly count: number;
  /** The columns that the entries are to carry. */
  readonly carried: readonly string[];
  /** Whether the rows have a `file` and a `position`. Otherwise the entries say 0 for both. */
  readonly arePlaced: boolean;
}

/** More rows than this are streamed. */
const MOST_READ_WHOLE = 20_000;
const NOWHERE = new Uint32Array(2 * CHUNK_ROWS);

export async function sortEntries(session: Session, spec: IndexSpec, rows: NarrowRows): Promise<EntrySorter> {
  const types = rows.carried.flatMap((name) => spec.carried.get(name)?.type ?? []);
  const sorter = new EntrySorter(session, new EntryLayout(types), rows.count);
  for await (const entries of readEntries(session, spec, rows, "any")) await sorter.add(entries);
  return sorter;
}

export async function* readEntries(
  session: Session,
  spec: IndexSpec,
  { relation, count, carried, arePlaced }: NarrowRows,
  order: "any" | "sorted",
): AsyncGenerator<EntryRows> {
  const digests = await withDigests(
    session,
    spec,
    relation,
    arePlaced ? [...carried, "file", "position"] : carried,
    order === "sorted" ? "sorted" : "as-given",
  );
  const streams = count > MOST_READ_WHOLE;
  for await (const { columns } of borrowChunks(session, digests, { streams, inAnyOrder: streams && order === "any" })) {
    const [high, low] = columns as [FixedColumn, FixedColumn];
    const [files = NOWHERE, positions = NOWHERE] = (columns.slice(2 + carried.length) as FixedColumn[]).map(wordsOf);
    yield { high, low, files, positions, carried: columns.slice(2, 2 + carried.length) };
  }
}
