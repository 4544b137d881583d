/** Reads relations out of the engine that each runs on. */

import type { DuckDBDataChunk, DuckDBResult } from "@duckdb/node-api";
import { LakegateError } from "../../errors.ts";
import type { JsonRow } from "../../plugin/report.ts";
import type { Row, Schema } from "../../schema/types.ts";
import {
  type BorrowedChunk,
  type Chunk,
  type Column,
  type InputChunk,
  pack,
  type RawColumn,
  range,
  type SlicedColumn,
  viewOf,
} from "../column.ts";
import { jsonValueOf } from "../json.ts";
import { pacer } from "../pace.ts";
import type { Relation } from "../relation.ts";
import { objectsOf, valuesOf, withDistinctNames } from "../values.ts";
import { native } from "./instance.ts";
import type { Session, StreamOptions } from "./session.ts";
import { RawReader, readVector } from "./vectors.ts";

/** All of a relation's rows, as users receive them. */
export async function readRows(session: Session, relation: Relation): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const chunk of readChunks(session, relation)) rows.push(...rowsOf(chunk, relation.schema));
  return rows;
}

/** All of a relation's rows, as data that survives a trip through JSON. */
export async function readJsonRows(session: Session, relation: Relation): Promise<JsonRow[]> {
  const rows: JsonRow[] = [];
  for await (const chunk of readChunks(session, relation)) rows.push(...jsonRowsOf(chunk, relation.schema));
  return rows;
}

/** The one row of a relation of whole numbers, such as counts. NULL is NaN. */
export async function readIntegerRow(session: Session, relation: Relation): Promise<number[]> {
  return (await readIntegerColumns(session, relation)).map(([value]) => value as number);
}

/** The one value of a relation, which is a whole number. */
export async function readInteger(session: Session, relation: Relation): Promise<number> {
  return (await readIntegerRow(session, relation))[0] as number;
}

/** Each column of a relation of whole numbers, which must be no larger than 2^53. NULL is NaN. */
export async function readIntegerColumns(session: Session, relation: Relation): Promise<Float64Array[]> {
  const chunks: Chunk[] = [];
  for await (const chunk of readChunks(session, relation)) chunks.push(chunk);
  const rowCount = chunks.reduce((sum, chunk) => sum + chunk.rowCount, 0);
  return relation.schema.map(({ type }, position) => {
    const numbers = new Float64Array(rowCount);
    let next = 0;
    for (const chunk of chunks) {
      const column = chunk.columns[position] as Column;
      if (type.kind === "long" && column.layout === "fixed") {
        // Two halves, because a bigint for each value is many times slower.
        const view = viewOf(column.bytes);
        for (let index = 0; index < chunk.rowCount; index++) {
          const value = view.getInt32(index * 8 + 4, true) * 2 ** 32 + view.getUint32(index * 8, true);
          numbers[next++] = column.present[index] ? value : Number.NaN;
        }
      } else for (const value of valuesOf(column, type)) numbers[next++] = Number(value ?? Number.NaN);
    }
    return numbers;
  });
}

export function rowsOf(chunk: Chunk, schema: Schema): Row[] {
  const names = withDistinctNames(schema).map(({ name }) => name);
  const columns = schema.map(({ type }, index) => valuesOf(chunk.columns[index] as Column, type));
  return objectsOf(names, columns, chunk.rowCount);
}

export function jsonRowsOf(chunk: Chunk, schema: Schema): JsonRow[] {
  const fields = withDistinctNames(schema);
  return rowsOf(chunk, schema).map((row) => jsonValueOf(row, { kind: "struct", fields }) as JsonRow);
}

export interface Borrowing extends Pick<StreamOptions, "inAnyOrder"> {
  /** Streams the rows, for results that may not fit in memory. */
  readonly streams: boolean;
  /** Past this many in one column of one chunk, `OversizedChunk` is thrown. */
  readonly mostBytes?: number;
}

type Copier<Copy> = (chunk: DuckDBDataChunk, places: readonly number[]) => Copy | Promise<Copy>;

/** A relation's rows as they are made, for results that may not fit in memory. */
export function streamChunks(session: Session, relation: Relation): AsyncGenerator<Chunk> {
  return session.remoteFor(relation)?.chunks(relation) ?? streamAs(session, relation, copier(relation.schema));
}

/** Runs the query to its end first, which takes half the calls that streaming does. */
export function readChunks(session: Session, relation: Relation): AsyncGenerator<Chunk> {
  return session.remoteFor(relation)?.chunks(relation) ?? readAs(session, relation, copier(relation.schema));
}

/** As `streamChunks`, but the local engine's text and binary columns come packed, as Arrow holds them. */
export function streamPackedChunks(session: Session, relation: Relation): AsyncGenerator<InputChunk> {
  return session.remoteFor(relation)?.chunks(relation) ?? streamAs(session, relation, packer(relation.schema));
}

/** The quickest way through a relation without nested columns, which must run in this process. */
export function borrowChunks(
  session: Session,
  relation: Relation,
  borrowing: Borrowing,
): AsyncGenerator<BorrowedChunk> {
  const readers = relation.schema.map(({ type }) => new RawReader(type, borrowing.mostBytes));
  const borrow: Copier<BorrowedChunk> = async ({ chunk, rowCount }, places) => {
    // One chunk of a wide table has millions of values.
    const pace = pacer();
    const columns: RawColumn[] = [];
    for (const [index, reader] of readers.entries()) {
      if (pace.isDue()) await pace();
      columns.push(reader.read(native().data_chunk_get_vector(chunk, places[index] ?? index), rowCount));
    }
    return { rowCount, columns };
  };
  return borrowing.streams
    ? streamAs(session, relation, borrow, borrowing.inAnyOrder)
    : readAs(session, relation, borrow);
}

async function* streamAs<Copy>(
  session: Session,
  relation: Relation,
  copy: Copier<Copy>,
  inAnyOrder = false,
): AsyncGenerator<Copy> {
  let places: number[] = [];
  const onStart = (result: DuckDBResult): void => {
    places = placesOf(relation, result);
  };
  for await (const chunk of session.stream(await session.select(relation), { inAnyOrder, onStart })) {
    yield copy(chunk, places);
  }
}

async function* readAs<Copy>(session: Session, relation: Relation, copy: Copier<Copy>): AsyncGenerator<Copy> {
  const result = await session.run(await session.select(relation));
  try {
    const places = placesOf(relation, result);
    const pause = pacer();
    for (let index = 0; index < result.chunkCount; index++) {
      await pause();
      session.assertLive();
      yield copy(result.getChunk(index), places);
    }
  } finally {
    result.closeSync();
  }
}

/** Where each of the relation's columns is in the result. A source may select more than its schema. */
function placesOf({ schema }: Relation, result: DuckDBResult): number[] {
  const names = result.columnNames();
  return schema.map(({ name }, index) => {
    const place = names[index] === name || !names.includes(name) ? index : names.indexOf(name);
    if (place < names.length) return place;
    throw new LakegateError("system", `The engine's result has no column ${name}. Report this.`);
  });
}

function copier(schema: Schema): Copier<Chunk> {
  return ({ chunk, rowCount }, places) => {
    const positions = range(0, rowCount);
    const columns = schema.map(({ type }, index) =>
      readVector(native().data_chunk_get_vector(chunk, places[index] ?? index), rowCount, type, positions),
    );
    return { rowCount, columns };
  };
}

function packer(schema: Schema): Copier<InputChunk> {
  const readers = schema.map(({ type }) =>
    type.kind === "string" || type.kind === "binary" ? new RawReader(type) : undefined,
  );
  return ({ chunk, rowCount }, places) => {
    const positions = range(0, rowCount);
    const columns = schema.map(({ type }, index) => {
      const vector = native().data_chunk_get_vector(chunk, places[index] ?? index);
      const sliced = readers[index]?.read(vector, rowCount) as SlicedColumn | undefined;
      return sliced ? pack(sliced) : readVector(vector, rowCount, type, positions);
    });
    return { rowCount, columns };
  };
}
