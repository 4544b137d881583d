import type { DuckDBAppender, DuckDBConnection, DuckDBDataChunk } from "@duckdb/node-api";
import { type DataType, field, type Schema } from "../../schema/types.ts";
import { duckdbType, quoteName } from "../../sql/duckdb/text.ts";
import { type Column, type InputChunk, nullColumn } from "../column.ts";
import { pacer } from "../pace.ts";
import { api, native } from "./instance.ts";
import type { Session } from "./session.ts";
import { writeVector } from "./vectors.ts";

/** Left to itself, an appender saves up a hundred chunks and then blocks the event loop to store them all. */
const [MOST_CHUNKS_PER_FLUSH, MOST_BYTES_PER_FLUSH] = [16, 2 * 2 ** 20];

/** Fills a table of the session's, chunk by chunk. The engine spills it to disk when memory runs short. */
export class Loader {
  readonly schema: Schema;
  /** Its columns are named `c0`, `c1` and so on, so that none of them can hide `rowid`. */
  readonly #table: string;
  readonly #session: Session;
  #buffer: DuckDBDataChunk | undefined;
  #rowCount = 0;

  private constructor(session: Session, schema: Schema) {
    this.#session = session;
    this.#table = session.tableName();
    this.schema = schema;
  }

  static async create(session: Session, schema: Schema): Promise<Loader> {
    const loader = new Loader(session, schema);
    const columns = storedFields(schema).map(({ type }, index) => `c${index} ${duckdbType(type)}`);
    await session.run(`CREATE TABLE ${loader.#table} (${columns.join(", ")})`);
    return loader;
  }

  get rowCount(): number {
    return this.#rowCount;
  }

  /** A SELECT statement for the rows in order, with their numbers from 0 in a last column, if one is named. */
  select(numberColumn?: string): string {
    const columns = this.schema.map(({ name }, index) => `c${index} AS ${quoteName(name)}`);
    if (numberColumn) columns.push(`rowid AS ${quoteName(numberColumn)}`);
    return `SELECT ${columns.join(", ") || "c0"} FROM ${this.#table}`;
  }

  /** The same with only the columns at these places in the schema, where -1 stands for the row's number. */
  selectAs(columns: readonly (readonly [place: number, name: string])[]): string {
    const list = columns.map(([place, name]) => `${place < 0 ? "rowid" : `c${place}`} AS ${quoteName(name)}`);
    return `SELECT ${list.join(", ")} FROM ${this.#table}`;
  }

  /** Adds rows at the end. Several chunks go in one transaction, which is much quicker than one for each. */
  append(chunks: Iterable<InputChunk>): Promise<void> {
    const single = Array.isArray(chunks) && chunks.length === 1;
    return this.#session.withConnection(async (connection) => {
      try {
        if (!single) await connection.run("BEGIN");
        await this.#fill(connection, chunks);
        if (!single) await connection.run("COMMIT");
      } catch (error) {
        // The connection is then closed, which ends its transaction.
        this.#session.fail(error);
      }
    });
  }

  async #fill(connection: DuckDBConnection, chunks: Iterable<InputChunk>): Promise<void> {
    const appender = await connection.createAppender(this.#table);
    const pause = pacer();
    let [appended, bytes] = [0, 0];
    try {
      for (const chunk of chunks) {
        this.#session.assertLive();
        appender.appendDataChunk(this.#load(chunk, appender));
        this.#rowCount += chunk.rowCount;
        await pause();
        bytes += chunk.columns.reduce((total, column) => total + weightOf(column), 0);
        if (++appended === MOST_CHUNKS_PER_FLUSH || bytes >= MOST_BYTES_PER_FLUSH) {
          [appended, bytes] = [0, 0];
          appender.flushSync();
          await pause();
        }
      }
    } catch (error) {
      appender.clear();
      throw error;
    } finally {
      appender.closeSync();
    }
  }

  #load({ rowCount, columns }: InputChunk, appender: DuckDBAppender): DuckDBDataChunk {
    const stored = storedColumns(columns, rowCount);
    this.#buffer ??= api().DuckDBDataChunk.create(stored.map((_, index) => appender.columnType(index)));
    this.#buffer.reset();
    this.#buffer.rowCount = rowCount;
    for (const [index, column] of stored.entries()) {
      writeVector(native().data_chunk_get_vector(this.#buffer.chunk, index), column);
    }
    return this.#buffer;
  }
}

/** About the bytes that the engine must store. */
function weightOf(column: InputChunk["columns"][number]): number {
  switch (column.layout) {
    case "fixed":
      return column.bytes.length;
    case "packed":
      return (column.offsets.at(-1) as number) - (column.offsets[0] as number) + 4 * column.present.length;
    case "variable":
      return column.items.reduce((total, item) => total + (item?.length ?? 0), 4 * column.present.length);
    case "list":
      return column.offsets.byteLength + weightOf(column.child);
    case "struct":
      return column.members.reduce((total, member) => total + weightOf(member), 0);
  }
}

/** DuckDB has no table or struct without columns, so `{}` is stored with one that is always NULL. */
function storedFields(fields: Schema): Schema {
  return fields.length > 0 ? fields.map(({ name, type }) => field(name, storedType(type))) : [field("_", "void")];
}

function storedType(type: DataType): DataType {
  if (type.kind === "struct") return { ...type, fields: storedFields(type.fields) };
  if (type.kind === "array") return { ...type, element: storedType(type.element) };
  return type.kind === "map" ? { ...type, key: storedType(type.key), value: storedType(type.value) } : type;
}

function storedColumns<Given extends InputChunk["columns"][number]>(
  columns: readonly Given[],
  length: number,
): (Given | Column)[] {
  return columns.length > 0
    ? columns.map((column) => (column.layout === "packed" ? column : storedColumn(column)))
    : [nullColumn(length)];
}

function storedColumn(column: Column): Column {
  if (column.layout === "struct") return { ...column, members: storedColumns(column.members, column.present.length) };
  return column.layout === "list" ? { ...column, child: storedColumn(column.child) } : column;
}
