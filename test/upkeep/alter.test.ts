import { describe, expect, it } from "vitest";
import { singleResult, Table } from "../../src/index.ts";
import { foreignTable, readCommit } from "../support/foreign-commits.ts";
import { newTable, rejection, rowsOf, versionOf } from "../support/tables.ts";

const schema = "id int, ts int, region string, zip string, score double";
const ada = { id: 1, ts: 1, region: "eu", zip: "0123", score: 2 };
const bob = { id: 2, ts: 1, region: "us", zip: "94110", score: 12.7 };

async function people(options = {}) {
  const table = await newTable({ schema, key: "id", ordering: "ts", partitionBy: "region", ...options });
  await table.upsert([ada, bob, { ...ada, id: 3 }]);
  await table.delete([{ id: 3, ts: 5 }]);
  return table;
}

describe.each(["merge-on-read", "copy-on-write"])("altering a %s table", (tableType) => {
  it("retypes, renames, drops and adds at once, and the contract follows", async () => {
    const table = await people({ tableType, sensitive: ["zip", "score"] });
    const rename = { id: "person", ts: "seen", region: "area", zip: "code" };
    await table.alter({ retype: { id: "string" }, rename, drop: "score", add: "score int" });
    expect(await table.contract()).toMatchObject({
      schema: "person string, seen int, area string, code string, score int",
      key: ["person"],
      ordering: ["seen"],
      partitionBy: ["area"],
      sensitive: ["code"],
    });
    expect(readCommit(table.location).some((action) => action.protocol)).toBe(false);
    const late = { person: "3", seen: 4, area: "eu" };
    expect((await table.upsert([late, { person: "2", seen: 2, area: "eu", score: 9 }])).rows).toMatchObject({
      inserted: 0,
      updated: 1,
      skipped: 1,
    });
    expect(await rowsOf(table, "person")).toEqual([
      { person: "1", seen: 1, area: "eu", code: "0123", score: null },
      { person: "2", seen: 2, area: "eu", code: null, score: 9 },
    ]);
    expect(await rowsOf(await table.snapshot({ version: 2 }))).toEqual([ada, bob]);
    expect((await table.verify()).problems).toEqual([]);
  });
});

describe("alter", () => {
  it("bends no value", async () => {
    const table = await people();
    const error = await table.alter({ retype: { score: "int" } }).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: "invalid", message: expect.stringContaining("score") });
    expect(error.message).not.toContain("12.7");
    expect(await versionOf(table)).toBe(2);
  });

  it("refuses a type in which two keys become one", async () => {
    const table = await newTable({ schema: "id string, n int", key: "id" });
    await table.upsert([{ id: "7" }, { id: "7.0" }]);
    await expect(table.alter({ retype: { id: "double" } })).rejects.toThrow("repeated for 1 value");
  });

  it("swaps two names", async () => {
    const table = await people();
    await table.alter({ rename: { zip: "score", score: "zip" } });
    expect((await rowsOf(table))[0]).toMatchObject({ score: "0123", zip: 2 });
  });

  it("rewrites no file to add a column, or under column mapping", async () => {
    const table = await people();
    const changes = [
      { add: "tags array<string>" },
      { rename: { zip: "zip code" } },
      { drop: "score", add: "score int" },
    ];
    for (const change of changes) {
      await table.alter(change);
      expect(readCommit(table.location).some((action) => action.add)).toBe(false);
    }
    expect((await rowsOf(table))[0]).toEqual({
      id: 1,
      ts: 1,
      region: "eu",
      "zip code": "0123",
      tags: null,
      score: null,
    });
  });

  it("keeps a renamed column's values when an added one turns column mapping on", async () => {
    const table = await people();
    await table.alter({ rename: { zip: "code" }, add: "`first name` string" });
    expect((await rowsOf(table))[0].code).toBe("0123");
  });

  it("follows a key inside a renamed struct", async () => {
    const table = await newTable({ schema: "who struct<id:int>, n int", key: "who.id" });
    await table.upsert([{ who: { id: 1 }, n: 1 }]);
    await table.alter({ rename: { who: "person" }, retype: { who: "struct<id:bigint>" } });
    expect((await table.contract()).key).toEqual(["person.id"]);
    expect((await table.upsert([{ person: { id: 1 }, n: 2 }])).rows.updated).toBe(1);
  });

  it("is refused by a check that would not compile, even by force, and by one that would fail, unless forced", async () => {
    const table = await people({
      validators: [singleResult("select count(*) from <TABLE_NAME> where length(zip) < 4#0")],
    });
    await expect(table.alter({ rename: { zip: "code" }, force: true })).rejects.toThrow("could not run on the columns");
    expect((await rejection(table.alter({ retype: { zip: "int" } }))).report.operation).toBe("alter");
    await table.alter({ retype: { zip: "int" }, force: true });
    expect((await table.timeline()).at(-1)).toMatchObject({ operation: "alter", state: "completed", checked: false });
  });

  it.each([
    [{ drop: "id" }, "lose its key column"],
    [{ drop: "ts" }, "lose its ordering column"],
    [{ drop: "region" }, "partitioned by"],
    [{ drop: "nope" }, "not among"],
    [{ rename: { zip: "ID" } }, "Two columns"],
    [{ add: "n int not null" }, "NOT NULL"],
    [{ drop: "zip", retype: { zip: "int" } }, "both changed and dropped"],
    [{ retype: { region: "binary" } }, "cannot be partitioned"],
    [{ retpye: {} }, "not an alter option"],
  ])("refuses %j", async (change, message) => {
    const table = await newTable({ schema, key: "id", ordering: "ts", partitionBy: "region" });
    await expect(table.alter(change)).rejects.toThrow(message);
  });

  it("makes no commit if nothing changes, or once aborted", async () => {
    const table = await people();
    expect((await table.alter({ retype: { id: "int" } })).outcome).toBe("passed");
    await expect(table.alter({ drop: "zip", signal: AbortSignal.abort() })).rejects.toThrow("aborted");
    expect(await versionOf(table)).toBe(2);
  });

  it("knows a renamed column of another engine's table, which has no ids", async () => {
    const table = await Table.open(await foreignTable("id int, n int", [{ id: 1, n: 2 }]));
    await table.alter({ rename: { n: "m" } });
    expect(await table.changes({ from: 0 }).toArray()).toMatchObject([{ id: 1, m: 2, _commit_version: 0n }]);
  });
});
