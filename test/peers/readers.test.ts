import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Dataset, Table } from "../../src/index.ts";
import { ALL_TYPES, FLAT_TYPES, fileBench, repeating } from "../support/data-files.ts";
import { describeWith, peerPython, projectRoot, tempFolder } from "../support/environment.ts";
import { newTable, rowsOf } from "../support/tables.ts";
import { CHECK, COLUMNS, FIRST_ROWS, writeAndReadBack } from "./foreign-orders.ts";
import { expectSameRows, usePeer } from "./readers.ts";

const LAST_INSTALLED = join(projectRoot, ".peers/delta-spark/delta-storage-4.4.1.jar");

describeWith(LAST_INSTALLED, "run scripts/install-peers", "other engines", () => {
  const python = usePeer(peerPython);
  const duckdb = usePeer(join(projectRoot, ".peers/duckdb-delta/bin/python"));

  /** Holds the table of readers in docs/delta.md. */
  async function expectReaders(table, { refusing, condition = "true" }) {
    for (const reader of ["spark", "delta_rs", "pyarrow", "datafusion", "polars", "duckdb"]) {
      const read = expectSameRows(reader === "duckdb" ? duckdb : python, reader, table.location, condition);
      await (refusing.includes(reader) ? expect(read).rejects.toThrow(/deletionVectors|column ?mapping/i) : read);
    }
  }

  it.each([
    ["merge-on-read", true],
    ["merge-on-read", false],
    ["copy-on-write", true],
    ["copy-on-write", false],
  ])("read every type from a %s table with guarded: %s", async (tableType, guarded) => {
    const refusing = tableType === "merge-on-read" ? ["pyarrow"] : [];
    const file = join(tempFolder(), "rows.parquet");
    await fileBench().rowsOf(`COPY (
      SELECT * EXCLUDE (n) REPLACE ((id + 3 * n)::INT AS id), ['a/', 'a?', 'é', 'a b%20', NULL][n % 5 + 1] AS part
      FROM (${ALL_TYPES.rows}), range(500) copies(n)) TO '${file}'`);
    const rows = await Dataset.open(file);
    const schema = `${ALL_TYPES.ddl.replace("id int", "id int not null")}, part string`;
    const table = await newTable({ schema, key: "id", partitionBy: "part", tableType, guarded });
    await table.upsert(rows);
    await table.upsert(rows.sql("select * except (id), id + 1 as id from <TABLE_NAME> where id % 4 = 0"));
    await table.delete("id % 10 = 0");
    expect(await (await table.snapshot()).count()).toBe(1351);
    await expectReaders(table, { refusing });

    await table.delete([{ id: 1 }]);
    await leaveOnlyCheckpoint(table);
    await expectReaders(table, { refusing, condition: "id > 700 and part <> 'a?'" });

    await table.compact({ all: true });
    expect(await (await table.snapshot()).count()).toBe(1350);
    await expectReaders(table, { refusing });
  });

  it.each([1, 3, 300])(
    "read the dictionaries and compressed pages of a batch whose columns have %i values",
    async (distinct) => {
      const file = join(tempFolder(), "rows.parquet");
      await fileBench().rowsOf(`COPY (${repeating(9001, distinct)}) TO '${file}'`);
      const table = await newTable({ schema: FLAT_TYPES.ddl });
      await table.insert(await Dataset.open(file));
      await expectReaders(table, { refusing: [] });
      await expectReaders(table, { refusing: [], condition: "i64 = 0 or text = 'éé2-end'" });
    },
  );

  it("read a table whose names need column mapping, with a column added later", async () => {
    const schema = "id int, `first name` string, nested struct<`a b`:int>";
    const table = await newTable({ schema, key: "id", tableType: "copy-on-write" });
    await table.upsert([{ id: 1, "first name": "Ada", nested: { "a b": 1 } }]);
    await table.upsert([{ id: 2, "first name": "Alan", "last name": "Turing" }], { mergeSchema: true });
    await expectReaders(table, { refusing: ["pyarrow", "polars"] });
  });

  it("read a partition column under column mapping, except for DuckDB, which finds nulls", async () => {
    const table = await newTable({ schema: "id int, `home town` string", partitionBy: "home town" });
    await table.insert([{ id: 1, "home town": "London" }]);
    for (const reader of ["delta_rs", "spark"]) await expectSameRows(python, reader, table.location);
    const file = join(tempFolder(), "rows.parquet");
    await duckdb("read_duckdb", table.location, "true", file);
    expect(await rowsOf(await Dataset.open(file))).toEqual([{ id: 1, "home town": null }]);
  });

  describe("Spark", () => {
    const run = (statement) => python("run_spark", statement);

    it("neither writes to a guarded table nor vacuums it, until the guard is lifted", async () => {
      const table = await newTable({ schema: "id int not null", key: "id" });
      await table.upsert([{ id: 1 }, { id: 2 }]);
      const name = `delta.\`${table.location}\``;
      for (const statement of [`insert into ${name} values (3)`, `delete from ${name}`, `vacuum ${name}`]) {
        await expect(run(statement)).rejects.toThrow(/lakegate/);
      }
      await table.setContract({ guarded: false });
      await run(`update ${name} set id = 3 where id = 2`);
      await table.upsert([{ id: 2 }, { id: 3 }]);
      expect(await rowsOf(table)).toEqual([{ id: 1 }, { id: 2 }, { id: 3 }]);
    });

    it.each([
      { "delta.columnMapping.mode": "name" },
      {
        "delta.columnMapping.mode": "id",
        "delta.enableDeletionVectors": "true",
        "delta.enableTypeWidening": "true",
        "delta.checkpointPolicy": "v2",
        "delta.feature.vacuumProtocolCheck": "supported",
        "delta.feature.domainMetadata": "supported",
      },
    ])(
      "reads our rows and change feed in its table with column mapping (%#), and goes on writing",
      async (properties) => {
        const location = join(tempFolder(), "orders");
        const name = `delta.\`${location}\``;
        await python("create_spark", location, COLUMNS, ["size"], {
          ...properties,
          "delta.enableChangeDataFeed": "true",
        });
        await run(`alter table ${name} add constraint positive check (${CHECK})`);
        await run(
          `insert into ${name} (id, amount) values ${FIRST_ROWS.map(({ id, amount }) => `(${id}, ${amount})`)}`,
        );
        const table = await writeAndReadBack(python, "spark", location);

        await leaveOnlyCheckpoint(table);
        await run(`insert into ${name} (id, amount) values (8, 8)`);
        expect((await rowsOf(table)).map(({ id }) => id)).toEqual([5, 8, 11]);
      },
    );

    it("reads what we write to a table whose types it widened", async () => {
      const location = tempFolder();
      const name = `delta.\`${location}\``;
      const columns = "id int, n int, day date, code varchar(2)";
      const properties = "'delta.enableTypeWidening' = 'true', 'delta.feature.timestampNtz' = 'supported'";
      await run(`create table ${name} (${columns}) using delta tblproperties (${properties})`);
      await run(`insert into ${name} values (1, 1, date '2026-01-01', 'a'), (2, 2, date '2026-01-02', 'b')`);
      await run(`alter table ${name} alter column n type bigint`);
      await run(`alter table ${name} alter column day type timestamp_ntz`);
      const table = await Table.openOrCreate(location, { key: "id" });
      await expect(table.upsert([{ id: 1, code: "abc" }])).rejects.toThrow("code varchar(2)");
      await table.insert([{ id: 3, n: 2 ** 40, day: "2026-01-03 04:05:06", code: "é😀" }]);
      await leaveOnlyCheckpoint(table);
      await expectSameRows(python, "spark", location);
      await table.upsert([{ id: 1, n: 2 ** 41, extra: true }], { mergeSchema: true });
      await expectSameRows(python, "spark", location, "n > 1");
    });
  });
});

/** Removes the commits before a new checkpoint, so that a reader cannot do without it. */
async function leaveOnlyCheckpoint(table) {
  await table.checkpoint();
  const log = join(table.location, "_delta_log");
  const commits = readdirSync(log).filter((name) => /^\d{20}\.json$/.test(name));
  for (const name of commits.sort().slice(0, -1)) rmSync(join(log, name));
}
