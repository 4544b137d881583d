import { describe, expect, it } from "vitest";
import { Table } from "../../src/index.ts";
import { foreignFile, foreignTable, newestVersion, readCommit, writeCommit } from "../support/foreign-commits.ts";
import { newTable, rowsOf } from "../support/tables.ts";

const schema = "id int, ts int";
const actionIn = (location, kind, version?) => readCommit(location, version).find((action) => action[kind])?.[kind];

describe("adopting another engine's table", () => {
  it("stores a key and leaves the protocol alone, until asked for more", async () => {
    const table = await Table.open(
      await foreignTable(schema, [
        { id: 1, ts: 5 },
        { id: 2, ts: 5 },
      ]),
    );
    await table.setContract({ key: "id", ordering: "ts" });
    expect(actionIn(table.location, "protocol")).toBeUndefined();
    expect(
      (
        await table.upsert([
          { id: 1, ts: 4 },
          { id: 2, ts: 6 },
        ])
      ).rows,
    ).toMatchObject({ skipped: 1, updated: 1 });
    await table.setContract({ guarded: true, tableType: "merge-on-read" });
    expect(actionIn(table.location, "protocol").writerFeatures).toEqual(
      expect.arrayContaining(["lakegate", "deletionVectors"]),
    );
    await expect(table.setContract({ key: "ts" })).rejects.toThrow("cannot change");
  });

  it.each([
    [[{ id: 1 }, { id: 1 }, { id: 1 }], "is repeated for 1 value"],
    [[{ id: 1 }, { ts: 1 }, { ts: 2 }], "is null in 2 rows."],
  ])("refuses %j", async (rows, message) => {
    const location = await foreignTable(schema, rows);
    await expect((await Table.open(location)).setContract({ key: "id", fromNowOn: true })).rejects.toThrow(message);
    await expect(Table.openOrCreate(location, { key: "id" })).rejects.toThrow(message);
    expect(newestVersion(location)).toBe(0);
  });

  it("looks again at rows that came between opening and the first write", async () => {
    const location = await foreignTable(schema, [{ id: 1 }]);
    const table = await Table.openOrCreate(location, { key: "id" });
    writeCommit(location, [await foreignFile(location, "twin.parquet", schema, [{ id: 1 }])]);
    await expect(table.upsert([{ id: 2 }])).rejects.toThrow("repeated");
  });

  it("takes the guard and the type that openOrCreate asks for", async () => {
    const wanted = { guarded: true, tableType: "merge-on-read", retention: "2 days" };
    const table = await Table.openOrCreate(await foreignTable(schema, [{ id: 1 }]), { key: "id", ...wanted });
    expect(await table.contract()).toMatchObject({ key: ["id"], ...wanted });
  });
});

describe("the retention", () => {
  const properties = (interval) => ({
    "delta.deletedFileRetentionDuration": interval,
    "delta.logRetentionDuration": interval,
  });

  it("reaches Delta's two properties from a draft, and changes later", async () => {
    const table = await newTable({ retention: "30 days" });
    await table.insert([{ id: 1 }]);
    expect(actionIn(table.location, "metaData").configuration).toMatchObject(properties("interval 30 days"));
    await table.setContract({ retention: "1 Hours" });
    expect(actionIn(table.location, "metaData").configuration).toMatchObject(properties("interval 1 hour"));
    await expect(Table.open(table.location, { retention: "30 days" })).rejects.toThrow("has the retention 1 hour");
  });

  it.each(["7", "0 days", "1 month", "-1 days"])("refuses %j", async (retention) => {
    await expect(newTable({ retention })).rejects.toThrow("hours, days or weeks");
  });
});

describe("the table's type", () => {
  it("becomes copy-on-write by rewriting the files that have deletion vectors", async () => {
    const table = await newTable({ schema, key: "id", tableType: "merge-on-read" });
    await table.upsert([1, 2, 3].map((id) => ({ id, ts: 1 })));
    await table.delete([{ id: 1 }]);
    await table.setContract({ tableType: "copy-on-write" });
    expect(actionIn(table.location, "add")).toMatchObject({ dataChange: false });
    expect(actionIn(table.location, "add").deletionVector).toBeUndefined();
    await table.delete([{ id: 2 }]);
    expect(actionIn(table.location, "add").deletionVector).toBeUndefined();
    expect(await rowsOf(table)).toEqual([{ id: 3, ts: 1 }]);
  });
});

describe("upkeep", () => {
  it.each([
    [undefined, true],
    [false, false],
  ])("set to %s, follows writes and staged writes: %s", async (upkeep, expected) => {
    const location = await foreignTable(schema, [{ id: 1 }]);
    const metadata = actionIn(location, "metaData");
    writeCommit(location, [{ metaData: { ...metadata, configuration: { "delta.checkpointInterval": "1" } } }]);
    const table = await Table.open(location, { upkeep });
    await table.insert([{ id: 2 }]);
    expect((await table.checkpoint()).written).toBe(!expected);
    await (await table.stage("insert", [{ id: 3 }])).publish();
    expect((await table.checkpoint()).written).toBe(!expected);
  });
});
