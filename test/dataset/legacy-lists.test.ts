import { copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scanTable } from "../../src/dataset/delta-scan.ts";
import { createTable } from "../../src/delta/metadata.ts";
import { readRows } from "../../src/engine/duckdb/rows.ts";
import { withSession } from "../../src/engine/duckdb/session.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { LocalStore } from "../../src/store/local.ts";
import { projectRoot, tempFolder } from "../support/environment.ts";

it("reads lists of structs that Spark wrote with spark.sql.parquet.writeLegacyFormat", async () => {
  const folder = tempFolder();
  copyFileSync(join(projectRoot, "test/fixtures/legacy-lists.parquet"), join(folder, "a.parquet"));
  const list = "array<struct<added:int, b:string, a:bigint>>";
  const schema = parseSchema(`id int, two ${list}, three ${list}, inmap map<string, ${list}>`);
  const { size } = statSync(join(folder, "a.parquet"));
  const files = [{ path: "a.parquet", size, partitionValues: {}, modificationTime: 0, dataChange: true }];
  const table = { ...createTable({ id: "t", schema, guarded: false, deletionVectors: false, createdTime: 0 }), files };

  const rows = await withSession(undefined, (session) => readRows(session, scanTable(new LocalStore(folder), table)));

  const item = (a, b) => ({ added: null, a, b });
  expect(rows).toEqual([
    {
      id: 1,
      two: [item(1n, "x"), item(2n, "y")],
      three: [item(3n, "z"), null],
      inmap: new Map([["k", [item(4n, "w")]]]),
    },
  ]);
});
