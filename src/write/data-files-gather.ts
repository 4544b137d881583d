/** One pass over a batch, which sorts its values into partitions and makes its index entries. */

import { MAX_PARTITIONS_PER_WRITE } from "../delta/partition-values.ts";
import { CHUNK_ROWS, type FixedColumn, type Positions, type RawColumn, type SlicedColumn } from "../engine/column.ts";
import { borrowChunks } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { OversizedChunk } from "../engine/duckdb/vectors.ts";
import { pacer } from "../engine/pace.ts";
import { fixedSource, type Relation } from "../engine/relation.ts";
import type { EntryRows } from "../keys/entries.ts";
import type { EntrySorter } from "../keys/entry-sorter.ts";
import { digestHalves, digestOf, type IndexSpec } from "../keys/index-spec.ts";
import { PlainValues, plainSize } from "../parquet/values.ts";
import { type DataType, type Field, field, type Schema } from "../schema/types.ts";
import { duckdbType, quoteName } from "../sql/duckdb/text.ts";
import { Partitioner } from "./partitioner.ts";

/** One partition's rows. */
export interface Gathered {
  /** Its place among the files. */
  readonly place: number;
  readonly texts: readonly (string | null)[];
  readonly columns: PlainValues[];
}

/** Of all the values, and of one column in one chunk. Longer ones stay in the engine, where their memory is counted. */
const [MOST_BYTES, MOST_CHUNK_BYTES] = [48 * 2 ** 20, 8 * 2 ** 20];
/** A column is encoded in one turn of the event loop, which a larger one would hold for too long. */
const MOST_COLUMN_BYTES = 20 * 2 ** 20;
/** For fewer rows, reading the clock after each column would cost about as much as copying them. */
const LEAST_ROWS_PACED = 64;
/** In all the partitions together. */
const MOST_COLUMNS = 250_000;

interface Gathering {
  readonly fields: Schema;
  readonly partitionBy: Schema;
  readonly sorters: ReadonlyMap<IndexSpec, EntrySorter>;
  readonly rowCount: number;
}

/** Undefined if the values are too long, or the partitions too many. Each sorter is given the rows' entries. */
export function gatherRows(session: Session, source: string, gathering: Gathering): Promise<Gathered[] | undefined> {
  return gather(session, source, gathering).catch((error: unknown) => {
    if (error instanceof OversizedChunk) return undefined;
    throw error;
  });
}

async function gather(session: Session, source: string, gathering: Gathering): Promise<Gathered[] | undefined> {
  const { fields, partitionBy, sorters, rowCount } = gathering;
  const partitioner: Partitioner<Gathered> = new Partitioner(partitionBy, (texts) => ({
    place: partitioner.partitions.length,
    texts,
    columns: [],
  }));
  const mostPartitions = Math.min(MAX_PARTITIONS_PER_WRITE, MOST_COLUMNS / fields.length);
  const placed = { files: new Uint32Array(CHUNK_ROWS), positions: new Uint32Array(2 * CHUNK_ROWS) };
  const rows = selection(source, fields, partitionBy, [...sorters.keys()]);
  const pace = pacer();
  let rowsRead = 0;
  let bytesRead = fields.map(() => 0);
  const streams = rowCount > CHUNK_ROWS;
  const borrowing = { streams, inAnyOrder: streams && partitionBy.length > 0, mostBytes: MOST_CHUNK_BYTES };
  for await (const chunk of borrowChunks(session, rows, borrowing)) {
    const values = chunk.columns.slice(0, fields.length);
    const derived = chunk.columns.slice(fields.length);
    const valuesOf = (column: Field): RawColumn => values[fields.indexOf(column)] as RawColumn;
    const texts = partitionBy.map((column) => (column.type.kind === "string" ? valuesOf(column) : derived.shift()));
    const groups = partitioner.split(texts as SlicedColumn[], chunk.rowCount);
    const sizes = values.map((column, index) => plainSize(column, (fields[index] as Field).type));
    // What the rows that are yet to come will need is judged by those so far.
    const toCome = (rowCount - rowsRead) / chunk.rowCount;
    rowsRead += chunk.rowCount;
    bytesRead = bytesRead.map((bytes, index) => bytes + (sizes[index] as number));
    const expected = bytesRead.map((bytes) => (bytes / rowsRead) * rowCount);
    const isTooMuch =
      rowsRead > rowCount ||
      expected.some((bytes) => bytes > MOST_COLUMN_BYTES) ||
      expected.reduce((total, bytes) => total + bytes, 0) > MOST_BYTES;
    if (isTooMuch || partitioner.partitions.length > mostPartitions) return undefined;

    const hasNulls = values.map(({ present }) => present.includes(0));
    for (const [partition, own] of groups) {
      const { columns } = partition;
      const share = 1.2 * toCome * Math.min(own.length / chunk.rowCount, 1.5 / partitioner.partitions.length);
      if (columns.length === 0)
        for (const [index, { type }] of fields.entries())
          columns.push(new PlainValues(type, Math.ceil(share * (sizes[index] as number))));
      notePlaces(own, partition, placed);
      for (const [index, column] of columns.entries()) {
        column.append(values[index] as RawColumn, own, hasNulls[index] as boolean);
        if (own.length >= LEAST_ROWS_PACED && pace.isDue()) await pace();
      }
      if (pace.isDue()) await pace();
    }
    for (const [spec, sorter] of sorters) {
      const [high, low] = derived.splice(0, 2) as [FixedColumn, FixedColumn];
      await sorter.add({ high, low, ...placed, carried: [...spec.carried.values()].map(({ root }) => valuesOf(root)) });
    }
  }
  return partitioner.partitions;
}

function notePlaces(
  rows: Positions,
  { place, columns }: Gathered,
  { files, positions }: Pick<EntryRows, "files" | "positions">,
): void {
  const first = (columns[0] as PlainValues).rowCount;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] as number;
    files[row] = place;
    positions[2 * row] = first + index;
  }
}

/** A row's values, then as text those of its partition that are not, then its digest in each index. */
function selection(source: string, fields: Schema, partitionBy: Schema, specs: readonly IndexSpec[]): Relation {
  const alias = (column: Field): string => `c${fields.indexOf(column)}`;
  const typed = fields.map((column, index) => `${quoteName(column.name)}::${duckdbType(column.type)} AS c${index}`);
  const digests = specs.map((spec, index) => {
    const keys = spec.columns.map(({ root }) => alias(root));
    return `${digestOf(spec, keys)} AS digest${index}`;
  });
  const derived: (readonly [string, DataType])[] = [
    ...partitionBy
      .filter(({ type }) => type.kind !== "string")
      .map((column) => [`${alias(column)}::VARCHAR`, { kind: "string" }] as const),
    ...specs.flatMap((_, index) => digestHalves(`digest${index}`).map((half) => [half, { kind: "long" }] as const)),
  ];
  const outputs = [...fields.map(alias), ...derived.map(([value], index) => `${value} AS c${fields.length + index}`)];
  const types = [...fields.map(({ type }) => type), ...derived.map(([, type]) => type)];
  return fixedSource(
    types.map((type, index) => field(`c${index}`, type)),
    `SELECT ${outputs.join(", ")} FROM (
      SELECT ${["*", ...digests].join(", ")} FROM (SELECT ${typed.join(", ")} FROM (${source})))`,
  );
}
