/** The net effect of a table's log files: the winning record or delete for each key of each file group. */

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CHUNK_ROWS, type Chunk, membersOf } from "../../engine/column.ts";
import { Loader } from "../../engine/duckdb/loader.ts";
import { type Session, withSession } from "../../engine/duckdb/session.ts";
import { field, findField, type Row, type Schema } from "../../schema/types.ts";
import { duckdbType, quoteName } from "../../sql/duckdb/text.ts";
import { type AvroType, avroType } from "./avro.ts";
import { chunkOf } from "./avro-columns.ts";
import { parquetRows, type Reference, rankOf, recordKey, referenceTo, storedColumns } from "./columns.ts";
import { COMPACT, decoding, unsupported } from "./errors.ts";
import { readWhole } from "./folder.ts";
import { committedBlocks, type DataBlock, type LogBlock, parseLog } from "./log-blocks.ts";
import { avroRecords, deleteRecords, orderingValue } from "./log-records.ts";
import type { HudiTable } from "./table.ts";

/** Hyphens keep these apart from Avro's names. */
const SLICE = "hudi-slice";
const BLOCK = "hudi-block";
const POSITION = "hudi-position";
const PLACE: Schema = [field(SLICE, "integer"), field(BLOCK, "integer")];
const PLACE_COLUMNS = `"${SLICE}" AS slice, "${BLOCK}" AS block, "${POSITION}" AS place`;

type Place = Readonly<Record<typeof SLICE | typeof BLOCK, number>>;

/**
 * Makes a table in the session, with the stored columns and: `slice`, an index of `table.slices`; `record_key`; `rank`;
 * `deleted`; and `cleared`, which says that a delete with no ordering value has removed the base file's row.
 * Resolves to its name, or to undefined if no block counts.
 */
export function holdChanges(owner: Session, table: HudiTable): Promise<string | undefined> {
  return withSession(owner.signal, async (session) => {
    const records = new LogRecords(session, table);
    let count = 0;
    for (const [slice, { logs }] of table.slices.entries()) {
      const paths = logs.map(({ path }) => path);
      const files: LogBlock[][] = [];
      for (const path of paths) files.push([...parseLog(path, await readWhole(table.store, path, session.signal))]);
      for (const block of committedBlocks(paths, files.flat(), table.timeline)) {
        await records.add(block, { [SLICE]: slice, [BLOCK]: count++ });
      }
    }
    if (count === 0) return undefined;
    const name = owner.tableName();
    const sameKey = "PARTITION BY slice, record_key";
    await session.run(`
      CREATE TABLE ${name} AS
      WITH marked AS (
        SELECT *, max(CASE WHEN clears THEN block END) OVER (${sameKey}) AS last_clearing FROM (${records.select()})
      )
      SELECT *, last_clearing IS NOT NULL AS cleared FROM marked
      WHERE last_clearing IS NULL OR block > last_clearing OR (clears AND block = last_clearing)
      QUALIFY row_number() OVER (${sameKey} ORDER BY clears, rank DESC, block DESC, place DESC) = 1`);
    const keyless = await session.run(`SELECT 1 FROM ${name} WHERE record_key IS NULL LIMIT 1`);
    if (keyless.rowCount > 0) throw unsupported("log records with no record key", COMPACT);
    return name;
  });
}

/** Puts the records of blocks where the engine can read them. */
class LogRecords {
  readonly #session: Session;
  readonly #table: HudiTable;
  readonly #ordering: readonly Reference[];
  /** By the text of the writer's schema. */
  readonly #avro = new Map<string, { type: AvroType; loader: Loader }>();
  readonly #parquet: { path: string; place: Place }[] = [];
  #deletes: Loader | undefined;
  #folder: string | undefined;

  constructor(session: Session, table: HudiTable) {
    this.#session = session;
    this.#table = table;
    this.#ordering = table.config.ordering.map((name) => referenceTo(table, name));
  }

  async add(block: DataBlock, place: Place): Promise<void> {
    if (block.schema.includes('"_hoodie_operation"')) throw unsupported("change-log rows (_hoodie_operation)");
    if (block.type === "avro") return this.#addAvro(block, place);
    if (block.type === "delete") return this.#addDeletes(block, place);
    this.#folder ??= await this.#session.folder();
    const path = join(this.#folder, `${place[BLOCK]}.parquet`);
    await writeFile(path, block.content);
    this.#parquet.push({ path, place });
  }

  async #addAvro(block: DataBlock, place: Place): Promise<void> {
    let writer = this.#avro.get(block.schema);
    if (!writer) {
      const type = decoding(block.path, () => avroType(JSON.parse(block.schema)));
      const stored = storedColumns(this.#table);
      const kept = membersOf(type.dataType()).filter(({ name }) => findField(stored, name));
      writer = { type, loader: await Loader.create(this.#session, [...kept, ...PLACE]) };
      this.#avro.set(block.schema, writer);
    }
    await writer.loader.append(chunksOf(avroRecords(block, writer.type), place, writer.loader.schema));
  }

  async #addDeletes(block: DataBlock, place: Place): Promise<void> {
    const [column, second] = this.#ordering;
    if (second) throw unsupported("delete blocks and several ordering fields", COMPACT);
    const columns = [field("key", "string"), field("ordering", column?.type ?? "void"), ...PLACE];
    this.#deletes ??= await Loader.create(this.#session, columns);
    const inMicros = !this.#table.avroSchema.includes("timestamp-millis");
    const rows = deleteRecords(block).map(({ key, ordering }) => ({
      key,
      ordering: column && ordering && orderingValue(ordering, column.type, inMicros),
    }));
    await this.#deletes.append(chunksOf(rows, place, columns));
  }

  select(): string {
    const stored = storedColumns(this.#table);
    const columnsFrom = (schema: Schema): string[] =>
      stored.map(({ name, type }, index) => {
        const found = findField(schema, name);
        return `CAST(${found ? quoteName(found.name) : "NULL"} AS ${duckdbType(type)}) AS c${index}`;
      });
    const sources = Array.from(
      this.#avro.values(),
      ({ loader }) => `SELECT ${columnsFrom(loader.schema)}, ${PLACE_COLUMNS} FROM (${loader.select(POSITION)})`,
    );
    if (this.#parquet.length > 0) {
      const paths = this.#parquet.map(({ path }) => path);
      const of = (name: keyof Place) => `[${this.#parquet.map(({ place }) => place[name])}][file_index::BIGINT + 1]`;
      sources.push(`
        SELECT ${stored.map((_, index) => `c${index}`)}, ${of(SLICE)} AS slice, ${of(BLOCK)} AS block, file_row_number AS place
        FROM ${parquetRows(this.#table, paths, new Set(stored.keys()), 0)}`);
    }
    const marker = stored.findIndex(({ name, type }) => name === "_hoodie_is_deleted" && type.kind === "boolean");
    const selects = sources.map(
      (source) => `
        SELECT *, ${recordKey(this.#table).sql} AS record_key, ${rankOf(this.#ordering.map(({ sql }) => sql))} AS rank,
          ${marker < 0 ? "false" : `c${marker} IS TRUE`} AS deleted, false AS clears
        FROM (${source})`,
    );
    if (this.#deletes) {
      selects.push(`
        SELECT ${columnsFrom([])}, ${PLACE_COLUMNS}, "key" AS record_key,
          ${rankOf(this.#ordering.map(() => '"ordering"'))} AS rank, true AS deleted, "ordering" IS NULL AS clears
        FROM (${this.#deletes.select(POSITION)})`);
    }
    return selects.join(" UNION ALL ");
  }
}

function* chunksOf(records: Iterable<Row>, place: Place, schema: Schema): Generator<Chunk> {
  let rows: Row[] = [];
  for (const record of records) {
    if (rows.push(Object.assign(record, place)) < CHUNK_ROWS) continue;
    yield chunkOf(rows, schema);
    rows = [];
  }
  if (rows.length > 0) yield chunkOf(rows, schema);
}
