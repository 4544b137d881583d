import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Table } from "../../src/index.ts";
import { foreignFile, foreignTable, readCommit, writeCommit } from "../support/foreign-commits.ts";
import { newTable, rowsOf, versionOf } from "../support/tables.ts";

const spell = (version, type, row) => `${version} ${type} ${row.id} ${row.p} ${row.v}`;
const feedOf = async (table, range) =>
  (await table.changes(range).toArray()).map((row) => spell(row._commit_version, row._change_type, row)).sort();

/** The changes of one commit, worked out from the rows on both sides of it. */
function difference(version, before, after) {
  const side = (rows, others, alone, paired) =>
    rows.flatMap((row) => {
      const other = others.find(({ id }) => id === row.id);
      if (other?.p === row.p && other?.v === row.v) return [];
      return spell(version, other ? paired : alone, row);
    });
  return [...side(before, after, "delete", "update_preimage"), ...side(after, before, "insert", "update_postimage")];
}

const id = fc.integer({ min: 0, max: 7 });
const rows = fc.array(fc.record({ id, p: fc.constantFrom("a", "b", null), v: fc.constantFrom(0, 1, null) }), {
  minLength: 1,
  maxLength: 8,
});
const action = fc.oneof(
  { weight: 4, arbitrary: rows.map((batch) => (table) => table.upsert(batch)) },
  rows.map((batch) => (table) => table.overwrite(batch, { replace: "partitions" })),
  { weight: 2, arbitrary: id.map((key) => (table) => table.delete(`id % 4 = ${key % 4}`)) },
  fc.constant((table) => table.compact({ all: true })),
  {
    weight: 2,
    arbitrary: fc
      .nat(3)
      .map((back) => async (table) => table.restore({ version: Math.max(0, (await versionOf(table)) - back - 1) })),
  },
);

describe("changes", () => {
  it.each(["merge-on-read", "copy-on-write"])(
    "of a %s table are the differences between its snapshots",
    async (tableType) => {
      const property = fc.asyncProperty(fc.array(action, { minLength: 7, maxLength: 9 }), async (actions) => {
        const table = await newTable({ schema: "id int, p string, v int", key: "id", partitionBy: "p", tableType });
        for (const act of actions) await act(table);
        const expected = [];
        let before = [];
        for (let version = 1, last = await versionOf(table); version <= last; version++) {
          const after = await rowsOf(await table.snapshot({ version }));
          expected.push(...difference(version, before, after));
          before = after;
        }
        expect(await feedOf(table, { from: 0 })).toEqual(expected.sort());
        expect(await feedOf(table, { from: 1, to: 1 })).toEqual(expected.filter((line) => line.startsWith("1 ")));
      });
      await fc.assert(property, { seed: 3, numRuns: 3, endOnFailure: true });
    },
  );

  it("reads only the files that changed, and none for a compaction", async () => {
    const table = await newTable({ schema: "id int, p string, v int", key: "id" });
    await table.upsert([{ id: 1, v: 1 }]);
    await table.upsert([{ id: 2, v: 1 }]);
    await table.upsert([{ id: 2, v: 2 }]);
    await table.compact();
    for (const version of [1, 4])
      rmSync(join(table.location, readCommit(table.location, version).find(({ add }) => add).add.path));
    expect(await feedOf(table, { from: 3 })).toEqual(["3 update_postimage 2 null 2", "3 update_preimage 2 null 1"]);
  });

  it("counts repeated rows of another engine's table, and pairs them once it has a key", async () => {
    const schema = "id int, p string, v int";
    const [one, two] = [
      { id: 1, v: 1 },
      { id: 2, v: 1 },
    ];
    const location = await foreignTable(schema, [one, one, two]);
    writeCommit(location, [
      { commitInfo: { timestamp: 1_700_000_000_000 } },
      { remove: { path: "first.parquet", dataChange: true } },
      await foreignFile(location, "second.parquet", schema, [one, { id: 2, v: 2 }]),
    ]);
    const table = await Table.open(location);
    expect(await feedOf(table, { from: 1 })).toEqual(["1 delete 1 null 1", "1 delete 2 null 1", "1 insert 2 null 2"]);
    expect((await table.changes({ from: 1 }).toArray())[0]._commit_timestamp).toEqual(new Date(1_700_000_000_000));
    await table.setContract({ key: "id" });
    expect(await feedOf(table, { from: 1 })).toEqual([
      "1 delete 1 null 1",
      "1 update_postimage 2 null 2",
      "1 update_preimage 2 null 1",
    ]);
  });

  it("gives old rows the last version's columns, and compares maps", async () => {
    const table = await newTable({
      schema: "key int, v int, m map<string,int>",
      key: "key",
      tableType: "copy-on-write",
    });
    await table.upsert([1, 2].map((key) => ({ key, v: 1, m: new Map([["a", key]]) })));
    await table.alter({ rename: { key: "id" }, retype: { v: "string" }, add: "p string" });
    await table.upsert([{ id: 2, v: "1", m: new Map([["a", 3]]) }]);
    expect(await feedOf(table, { from: 0 })).toEqual([
      "1 insert 1 null 1",
      "1 insert 2 null 1",
      "3 update_postimage 2 null 1",
      "3 update_preimage 2 null 1",
    ]);
  });

  it("spans more commits than one statement takes", async () => {
    const location = await foreignTable("id int, p string, v int", [{ id: 1 }]);
    const add = readCommit(location).find((line) => line.add);
    for (let version = 1; version <= 40; version++) writeCommit(location, [version % 2 ? { remove: add.add } : add]);
    const expected = Array.from(
      { length: 41 },
      (_, version) => `${version} ${version % 2 ? "delete" : "insert"} 1 null null`,
    );
    expect(await feedOf(await Table.open(location), { from: 0 })).toEqual(expected.sort());
  });

  it("is empty just past the newest version, and refuses other ranges", async () => {
    const table = await newTable({ schema: "id int" });
    expect(await table.changes({ from: 1 }).count()).toBe(0);
    await expect(table.changes({ from: 2 }).count()).rejects.toMatchObject({ kind: "not-found" });
    await expect(table.changes({ from: 0, to: 1 }).count()).rejects.toMatchObject({ kind: "not-found" });
    expect(() => table.changes({ from: 2, to: 1 })).toThrow("before they start");
    expect(() => table.changes({ from: -1 })).toThrow("whole number");
    expect(() => table.changes({})).toThrow("Give `from`");
  });
});
