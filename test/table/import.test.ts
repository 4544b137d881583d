import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { resolveOptions, singleResult, Table } from "../../src/index.ts";
import { NO_NULL_NAMES, workspace } from "../cli/support.ts";
import { tempFolder } from "../support/environment.ts";
import { hudiTable } from "../support/hudi.ts";

const namesIn = async (table) => (await (await table.snapshot()).toArray()).map(({ name }) => name).sort();

it("takes upserts and deletes under Hudi's settings, whatever form the record keys had", async () => {
  const { folder } = await hudiTable([
    [1, 5, "a"],
    [2, 5, "b"],
  ]);
  const target = tempFolder();
  await (await Table.import(folder, target)).table.close();
  const settings = {
    "hoodie.datasource.write.table.type": "MERGE_ON_READ",
    "hoodie.datasource.write.recordkey.field": "id",
    "hoodie.datasource.write.precombine.field": "ts",
    "hoodie.datasource.write.partitionpath.field": "p",
  };
  const table = await Table.open(target, await resolveOptions({ settings }));
  expect(await table.contract()).toMatchObject({ key: ["id"], keyScope: "partition", partitionBy: ["p"] });
  await table.write([
    { id: 1, ts: 6, name: "newer", p: "a" },
    { id: 2, ts: 4, name: "older", p: "a" },
  ]);
  expect(await namesIn(table)).toEqual(["b", "newer"]);
  await table.delete([{ id: 1, p: "a" }]);
  expect(await namesIn(table)).toEqual(["b"]);
});

it("drops rows that share a key only when asked to", async () => {
  const { folder } = await hudiTable([
    [1, 6, "newer"],
    [1, 5, "older"],
  ]);
  const target = join(tempFolder(), "new");
  await expect(Table.import(folder, target)).rejects.toThrow("repeated for 1 value");
  expect(existsSync(target)).toBe(false);
  const { table, report } = await Table.import(folder, target, { duplicates: "newest" });
  expect(report.rows).toMatchObject({ inserted: 1, skipped: 1 });
  expect(await namesIn(table)).toEqual(["newer"]);
});

it("goes through the gate, can be run again, and writes neither into the source nor over a table", async () => {
  const { folder } = await hudiTable([[1, 5, "a"]]);
  const target = tempFolder();
  const counting = (count) => ({ validators: [singleResult(`select count(*) from <TABLE_NAME>#${count}`)] });
  await expect(Table.import(folder, target, counting(2))).rejects.toMatchObject({ kind: "rejected" });
  expect((await Table.import(folder, target, counting(1))).report.outcome).toBe("committed");
  await expect(Table.import(folder, target)).rejects.toThrow("already exists");
  await expect(Table.import(folder, join(folder, "inside"))).rejects.toThrow("overlaps");
  await expect(Table.openOrCreate(folder)).rejects.toThrow("only reads");
});

it("reads and imports from the command line", async () => {
  const { folder } = await hudiTable([[1, 5, null]]);
  const { run, json } = workspace();
  expect((await run("validate", folder, "--check", NO_NULL_NAMES)).status).toBe(1);
  expect((await run("profile", folder)).status).toBe(0);
  expect((await run("import", folder, "checked", "--check", NO_NULL_NAMES)).status).toBe(1);
  expect(await json("import", folder, "people")).toMatchObject({ status: 0, body: { rows: { inserted: 1 } } });
});
