/** Finding rows through an index's runs. */

import { bytesOf, CHUNK_ROWS, type Chunk, type Column, gather, joinChunks } from "../engine/column.ts";
import { Loader } from "../engine/duckdb/loader.ts";
import { readChunks } from "../engine/duckdb/rows.ts";
import type { HeldRelation, Session } from "../engine/duckdb/session.ts";
import { fixedSource, type Relation } from "../engine/relation.ts";
import { type EntryLayout, wordsOf } from "./entries.ts";
import { type Hit, hitsFor, type Searched } from "./hits.ts";
import { foundSchema, type IndexSpec, withDigests } from "./index-spec.ts";

/** As `findRows`, for the files that these runs cover. Undefined if one of them turns out to be damaged. */
export async function lookUp(
  session: Session,
  searched: Searched,
  spec: IndexSpec,
  wanted: Relation,
): Promise<HeldRelation | undefined> {
  const schema = foundSchema(spec);
  const keys = spec.columns.map((_, index) => `k${index}`);
  const [loader, digests] = await Promise.all([
    Loader.create(session, schema),
    withDigests(session, spec, wanted, keys, "distinct"),
  ]);
  for await (const chunk of filled(readChunks(session, digests))) {
    const [high, low] = chunk.columns as [Column, Column];
    const hits = await hitsFor(searched, { high: wordsOf(high), low: wordsOf(low) });
    if (!hits) return undefined;
    for (let start = 0; start < hits.length; start += CHUNK_ROWS) {
      await loader.append([chunkOf(hits.slice(start, start + CHUNK_ROWS), chunk, searched.layout)]);
    }
  }
  return { ...fixedSource(schema, loader.select()), rowCount: loader.rowCount };
}

/** The engine may cut even a few rows into a chunk for each thread, and on a remote store each would cost a round trip. */
async function* filled(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  let pending: Chunk[] = [];
  let rowCount = 0;
  for await (const chunk of chunks) {
    pending.push(chunk);
    rowCount += chunk.rowCount;
    if (rowCount < CHUNK_ROWS) continue;
    yield { rowCount, columns: joinChunks(pending) };
    [pending, rowCount] = [[], 0];
  }
  if (rowCount > 0) yield { rowCount, columns: joinChunks(pending) };
}

function chunkOf(hits: readonly Hit[], wanted: Chunk, layout: EntryLayout): Chunk {
  const rows = new Int32Array(hits.length);
  const files = new Int32Array(hits.length);
  const positions = new Uint32Array(2 * hits.length);
  for (const [index, { row, file, position }] of hits.entries()) {
    rows[index] = row;
    files[index] = file;
    positions[2 * index] = position;
  }
  const present = new Uint8Array(hits.length).fill(1);
  const place = (values: ArrayBufferView): Column => ({ layout: "fixed", present, bytes: bytesOf(values) });
  const keys = wanted.columns.slice(2).map((column) => pick(column, rows));
  return { rowCount: hits.length, columns: [...keys, ...layout.decode(hits), place(files), place(positions)] };
}

function pick(column: Column, rows: Int32Array): Column {
  const present = gather(column.present, 1, rows);
  if (column.layout === "variable") return { ...column, present, items: Array.from(rows, (row) => column.items[row]) };
  if (column.layout !== "fixed") throw new TypeError("An index is over single values only.");
  return { ...column, present, bytes: gather(column.bytes, column.bytes.length / column.present.length, rows) };
}
