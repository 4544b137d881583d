import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { expect, onTestFinished } from "vitest";
import { extendDeletionVectors } from "../../src/delta/deletion-vector.ts";
import { createTable } from "../../src/delta/metadata.ts";
import { Session } from "../../src/engine/duckdb/session.ts";
import { fixedSource } from "../../src/engine/relation.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { LocalStore } from "../../src/store/local.ts";
import { writeDataFiles } from "../../src/write/data-files.ts";
import { tempFolder } from "./environment.ts";

/** A table with no files. */
export function emptyTable(ddl, partitionColumns = [], configuration = {}) {
  const settings = { id: randomUUID(), guarded: false, deletionVectors: true, createdTime: 0 };
  const shape = createTable({ ...settings, schema: parseSchema(ddl), partitionColumns, configuration });
  // Lakegate itself creates only name mapping, so the mode that was asked for is put back.
  const metadata = { ...shape.metadata, configuration: { ...shape.metadata.configuration, ...configuration } };
  return { ...shape, metadata, files: [] };
}

/** A session and a store for the current test, and ways to change a table's files without a log. */
export function fileBench(store = new LocalStore(tempFolder())) {
  const session = new Session();
  onTestFinished(() => session.close());
  const rowsOf = async (statement) => (await session.run(statement)).getRowsJson();

  /** `statement` is in DuckDB's dialect. */
  const stage = async (table, statement, options = {}) => {
    const folder = await session.folder();
    const settings = { folder, prefix: randomUUID(), rowCount: 1, modificationTime: 1, dataChange: true };
    return writeDataFiles(session, fixedSource(table.schema, statement), table, { ...settings, ...options });
  };

  return {
    session,
    store,
    rowsOf,
    stage,

    async append(table, statement, options) {
      const files = await stage(table, statement, options);
      await store.upload(files.map(({ add, localPath }) => ({ localPath, path: add.path })));
      return { ...table, files: [...table.files, ...files.map(({ add }) => add)] };
    },

    /** Stores a file as another writer might: just as COPY makes it, with no statistics. */
    async foreignFile(statement, options = "", partitionValues = {}) {
      const localPath = `${await session.folder()}/${randomUUID()}.parquet`;
      const [[, , size]] = await rowsOf(`COPY (${statement}) TO '${localPath}' (RETURN_STATS ${options})`);
      const path = basename(localPath);
      await store.upload([{ localPath, path }]);
      return { path, partitionValues, size: Number(size), modificationTime: 1, dataChange: true };
    },

    /** `positions` has a list for each of the table's files. */
    async deleteRows(table, positions) {
      const deletions = table.files.map((file, index) => ({
        file,
        positions: Uint32Array.from(positions[index] ?? []),
      }));
      const { file, changes } = await extendDeletionVectors(store, deletions, randomUUID());
      if (file) await store.put(file.path, file.bytes);
      const replaced = new Map(changes.map(({ before, after }) => [before, after]));
      return { ...table, files: table.files.flatMap((add) => (replaced.has(add) ? (replaced.get(add) ?? []) : add)) };
    },

    async read(relation, need) {
      return rowsOf(`SELECT * FROM (${await session.select(relation, need)}) ORDER BY ALL`);
    },

    /** Compares as multisets, with the statement's columns in the relation's order. */
    async expectRows(relation, statement) {
      const actual = `FROM (${await session.select(relation)})`;
      const expected = `FROM (${statement})`;
      expect(await rowsOf(`(${actual} EXCEPT ALL ${expected}) LIMIT 3`), "unexpected rows").toEqual([]);
      expect(await rowsOf(`(${expected} EXCEPT ALL ${actual}) LIMIT 3`), "missing rows").toEqual([]);
    },
  };
}

/** Every type, with its edge values, and a row of NULLs. */
export const ALL_TYPES = {
  ddl: `id int, flag boolean, i8 tinyint, i16 smallint, i64 bigint, f32 float, f64 double, small decimal(3,3),
    medium decimal(18,0), large decimal(38,6), text string, bytes binary, day date, instant timestamp,
    wall timestamp_ntz, list array<array<int>>, people array<struct<name:string,tags:map<string,struct<n:int>>>>,
    nested struct<a:int,inner:struct<b:string>>`,
  rows: `SELECT * FROM (VALUES
    (1, true, -128, -32768, -9223372036854775808, 0.1::FLOAT, '5e-324'::DOUBLE, -.999::DECIMAL(3,3),
      -999999999999999999::DECIMAL(18,0), 99999999999999999999999999999999.999999, '', ''::BLOB, DATE '0001-01-01',
      TIMESTAMPTZ '1969-12-31 23:59:59.999999Z', TIMESTAMP '9999-12-31 23:59:59.999999', [[1, NULL], [], NULL],
      [{name: 'a', tags: MAP {'k': {n: 1}, 'l': NULL}}, NULL], {a: NULL::INT, "inner": NULL::STRUCT(b VARCHAR)}),
    (2, false, 127, 32767, 9223372036854775807, 'inf'::FLOAT, 'nan'::DOUBLE, .5, 7, -0.000001, 'é😀''"', '\\x00\\xFF'::BLOB,
      DATE '9999-12-31', TIMESTAMPTZ '2024-02-29 10:00:00.123456Z', TIMESTAMP '1970-01-01', [], [], {a: 1, "inner": {b: 'x'}}),
    (3${", NULL".repeat(17)})
  ) t(id, flag, i8, i16, i64, f32, f64, small, medium, large, text, bytes, day, instant, wall, list, people, nested)`,
};

/** The columns of those that are not nested. */
export const FLAT_TYPES = {
  ddl: ALL_TYPES.ddl.replace(/, list .*/s, ""),
  rows: `SELECT * EXCLUDE (list, people, nested) FROM (${ALL_TYPES.rows})`,
};

/** Rows of FLAT_TYPES in which each column has at most this many values, and some have NULLs. */
export function repeating(rowCount, distinct) {
  const columns = `n::INT id, v % 2 = 0 flag, (v % 256 - 128)::TINYINT i8, (v - 900)::SMALLINT i16, v * -4294967297 i64,
    (v / 4 - 1)::FLOAT f32, nullif(v, 1) / 7 f64, (v % 1000 * .001)::DECIMAL(3,3) small, (v - 5)::DECIMAL(18,0) medium,
    ((v - 5) * (1::HUGEINT << 70))::DECIMAL(38,6) large, if(n % 5 = 0, NULL, repeat('é', v % 9) || v || '-end') AS text,
    unhex(hex(hash(v))) bytes, DATE '1969-12-30' + v::INT AS day, make_timestamptz(v * 999) instant, make_timestamp(-v) wall`;
  return `SELECT ${columns} FROM (SELECT range n, (hash(range) % ${distinct})::BIGINT v FROM range(${rowCount}))`;
}

/** Options that leave a few rows to the engine's COPY, as if they were many. */
export const BY_COPY = { rowCount: 1_000_000, partitionCount: 1 };
