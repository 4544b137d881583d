import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Table } from "../../src/index.ts";
import { tempFolder } from "../support/environment.ts";
import { newTable, rejection, rowsOf, versionOf } from "../support/tables.ts";

function addsOf(table, version) {
  const commit = readFileSync(join(table.location, "_delta_log", `${String(version).padStart(20, "0")}.json`), "utf8");
  return commit
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).add ?? []);
}

const numbered = (count, from = 0) => Array.from({ length: count }, (_, index) => ({ id: from + index, v: "old" }));

describe("an upsert", () => {
  it("writes only the batch's rows and a deletion vector", async () => {
    const table = await newTable({ key: "id" });
    await table.upsert(numbered(100));
    const report = await table.upsert([
      { id: 7, v: "new" },
      { id: 100, v: "new" },
    ]);
    expect(report.rows).toEqual({
      input: 2,
      inserted: 1,
      updated: 1,
      deleted: 0,
      skipped: 0,
      dropped: 0,
      quarantined: 0,
    });
    expect(addsOf(table, 1).map((add) => [JSON.parse(add.stats).numRecords, add.deletionVector?.cardinality])).toEqual([
      [100, 1],
      [2, undefined],
    ]);
  });

  it("rewrites the file in a copy-on-write table", async () => {
    const table = await newTable({ key: "id", tableType: "copy-on-write" });
    await table.upsert(numbered(100));
    await table.upsert([
      { id: 7, v: "new" },
      { id: 100, v: "new" },
    ]);
    expect(addsOf(table, 1).map((add) => [JSON.parse(add.stats).numRecords, add.deletionVector])).toEqual([
      [101, undefined],
    ]);
  });

  it("finds one repeated key in a large first batch", async () => {
    const table = await newTable({ key: "id" });
    const report = await table.upsert([...numbered(260_000), { id: 5, v: "new" }]);
    expect(report.rows).toMatchObject({ inserted: 260_000, skipped: 1 });
    expect(await (await table.snapshot()).filter("id = 5").toArray()).toEqual([{ id: 5n, v: "new" }]);
  });

  it("takes a key from inside a struct, and orders by several columns", async () => {
    const table = await newTable({ key: "Meta.id", ordering: ["day", "seq"] });
    await table.upsert([{ meta: { id: 1 }, day: 2, seq: 1, v: "a" }]);
    await table.upsert([
      { meta: { id: 1 }, day: 1, seq: 9, v: "stale" },
      { meta: { id: 1 }, day: 2, seq: 2, v: "b" },
    ]);
    expect(await rowsOf(table, "v")).toEqual([{ meta: { id: 1n }, day: 2n, seq: 2n, v: "b" }]);
  });

  it("keeps composite keys apart however their text runs together", async () => {
    const table = await newTable({ key: ["a", "b"] });
    await table.upsert([
      { a: "x,b:y", b: "z" },
      { a: "x", b: "y,b:z" },
      { a: "", b: "xy" },
      { a: "xy", b: "" },
    ]);
    expect((await table.upsert([{ a: "x", b: "y" }])).rows).toMatchObject({ inserted: 1, updated: 0 });
    expect(await (await table.snapshot()).count()).toBe(5);
  });

  it.each([
    [{ id: null, ts: 1 }, /key column "id" is null in row 2/],
    [{ id: 2, ts: null }, /ordering column "ts" is null in row 2/],
  ])("refuses %j, naming the row", async (bad, message) => {
    const table = await newTable({ schema: "id int, ts int", key: "id", ordering: "ts" });
    await expect(table.upsert([{ id: 1, ts: 1 }, bad])).rejects.toThrow(message);
    expect(await versionOf(table)).toBe(0);
  });

  it("judges the merged row of a partial update", async () => {
    const table = await newTable({ schema: "id int, name string not null, city string", key: "id" });
    await table.upsert([{ id: 1, name: "Ada", city: "Oslo" }]);
    await table.upsert([{ id: 1, city: "Rome" }], { partial: true });
    await rejection(table.upsert([{ id: 2, city: "Rome" }], { partial: true }));
    expect(await rowsOf(table)).toEqual([{ id: 1, name: "Ada", city: "Rome" }]);
  });
});

describe("the schema", () => {
  it("is inferred from the first accepted write, and shown", async () => {
    const table = await newTable({ key: "id" });
    const report = await table.upsert([{ id: 1, amount: 2, note: null }]);
    expect(report.inferredSchema).toBe("id bigint, amount double, note string");
  });

  it("gains columns and struct fields only with mergeSchema, and not from a rejected write", async () => {
    const table = await newTable({ schema: "id int, home struct<city:string>", key: "id" });
    await table.insert([{ id: 1, home: { city: "Oslo" } }]);
    const wider = { id: 2, home: { city: "Rome", zip: "00100" }, "e mail": "a@b.c" };
    await expect(table.insert([wider])).rejects.toThrow(/mergeSchema/);
    await rejection(table.insert([wider, wider], { mergeSchema: true }));
    expect((await table.contract()).schema).toBe("id int, home struct<city:string>");
    await table.insert([wider], { mergeSchema: true });
    expect(await rowsOf(table)).toEqual([{ id: 1, home: { city: "Oslo", zip: null }, "e mail": null }, wider]);
    expect(await rowsOf(await table.snapshot({ version: 1 }))).toEqual([{ id: 1, home: { city: "Oslo" } }]);
  });
});

describe("a table with no key", () => {
  it("appends, overwrites and deletes by predicate, and says why it cannot upsert", async () => {
    const table = await newTable({ schema: "id int" });
    await table.write([{ id: 1 }, { id: 1 }, { id: 2 }, { id: null }]);
    expect((await table.delete("id <> 1")).rows.deleted).toBe(1);
    expect(await rowsOf(table)).toEqual([{ id: null }, { id: 1 }, { id: 1 }]);
    await table.overwrite([{ id: 3 }]);
    expect(await rowsOf(table)).toEqual([{ id: 3 }]);
    await expect(table.upsert([{ id: 3 }])).rejects.toThrow(/no key/);
    await expect(table.delete(" ")).rejects.toMatchObject({ kind: "invalid" });
    await expect(table.delete("id = 9) or (true")).rejects.toMatchObject({ kind: "invalid" });
  });
});

describe("opening", () => {
  it("tells a missing table from an existing one", async () => {
    const location = join(tempFolder(), "t");
    await expect(Table.open(location)).rejects.toMatchObject({ kind: "not-found" });
    expect(await Table.exists(location)).toBe(false);
    await Table.create(location, { schema: "id int" });
    expect(await Table.exists(location)).toBe(true);
    await expect(Table.create(location, { schema: "id int" })).rejects.toThrow(/already exists/);
  });

  it("is safe for writers that all start at once", async () => {
    const location = join(tempFolder(), "t");
    const start = async (id) => (await Table.openOrCreate(location, { key: "id", schema: "id int" })).upsert([{ id }]);
    await Promise.all([1, 2, 3, 4].map(start));
    expect(await rowsOf(await Table.open(location))).toHaveLength(4);
  });

  it.each([
    [{ key: "v" }, /the key id, not v/],
    [{ partitionBy: "v" }, /partition columns \(none\), not v/],
    [{ schema: "id string" }, /type int, not string/],
    [{ validator: [] }, /"validator" is not a table option/],
    [{ validators: ["select 1#1"] }, /not a validator/],
    [{ tableType: "MOR" }, /one of merge-on-read, copy-on-write/],
  ])("refuses %j", async (options, message) => {
    const { location } = await newTable({ schema: "id int, v string", key: "id" });
    await expect(Table.openOrCreate(location, options)).rejects.toThrow(message);
  });

  it("reads a version by number or by time, and holds it while the table moves on", async () => {
    const table = await newTable({ schema: "id int", key: "id" });
    await table.upsert([{ id: 1 }]);
    const held = await table.snapshot();
    await new Promise((resolve) => setTimeout(resolve, 30));
    const asOf = new Date();
    await new Promise((resolve) => setTimeout(resolve, 30));
    await table.delete("true");
    for (const dataset of [held, await table.snapshot({ version: 1 }), await table.snapshot({ asOf })]) {
      expect(await dataset.toArray()).toEqual([{ id: 1 }]);
    }
    await expect(table.snapshot({ version: 9 })).rejects.toMatchObject({ kind: "not-found" });
  });
});
