/** Faults that Hudi's users have met. The one about validator settings is with the settings' tests. */

import { expect, it } from "vitest";
import { singleResult, Table } from "../../src/index.ts";
import { newTable, rejection, rowsOf, versionOf } from "../support/tables.ts";

it("runs validators on a write that changes no file", async () => {
  const table = await newTable({
    key: "id",
    validators: [singleResult("select count(*) from <TABLE_NAME> where v is null#0")],
  });
  await table.upsert([{ id: 1, v: "a" }]);
  expect(await table.upsert([])).toMatchObject({ outcome: "passed", version: 0, checks: [{ status: "passed" }] });
  expect(await versionOf(table)).toBe(0);
});

it("reads a new column as null in old files, and refuses meta columns by name", async () => {
  const table = await newTable({ key: "id" });
  await table.insert([{ id: 1 }]);
  const write = async (check) =>
    (await Table.open(table.location, { validators: [singleResult(check)] })).insert([{ id: 2, c: "x" }], {
      mergeSchema: true,
    });
  await expect(write("select count(distinct _hoodie_record_key) from <TABLE_NAME>#2")).rejects.toMatchObject({
    kind: "unsupported",
    message: expect.stringContaining("_hoodie_record_key"),
  });
  await write("select count(*) from <TABLE_NAME> where c is null#1");
  expect(await rowsOf(table)).toEqual([
    { id: 1n, c: null },
    { id: 2n, c: "x" },
  ]);
});

it("checks uniqueness across partitions unless told to look only at the touched ones", async () => {
  const unique = "select count(*) - count(distinct email) from <TABLE_NAME>#0";
  const write = async (options) => {
    const table = await newTable({ key: "id", partitionBy: "p", validators: [singleResult(unique, options)] });
    await table.insert([{ id: 1, p: "a", email: "x" }]);
    return table.insert([{ id: 2, p: "b", email: "x" }]);
  };
  await rejection(write({}));
  expect((await write({ scope: "partitions" })).outcome).toBe("committed");
});

it("lets the last of a batch's rows win a tie", async () => {
  const table = await newTable({ key: "id", ordering: "ts" });
  const rows = Array.from({ length: 3000 }, (_, id) => ({ id, ts: 5, v: "a" }));
  await table.upsert([...rows, ...rows.map(({ id }) => ({ id, ts: 5, _hoodie_is_deleted: true }))]);
  expect(await rowsOf(table)).toEqual([]);
});

it("keeps one row for a key that moves twice", async () => {
  const table = await newTable({ key: "id", ordering: "ts", partitionBy: "p" });
  for (const [ts, p] of ["a", "b", "c"].entries()) await table.upsert([{ id: 1, ts, p }]);
  expect(await rowsOf(table)).toEqual([{ id: 1n, ts: 2n, p: "c" }]);
});

it("ignores a stale delete marker under a text ordering column", async () => {
  const table = await newTable({ key: "id", ordering: "ts" });
  await table.upsert([{ id: 1, ts: "2" }]);
  expect((await table.upsert([{ id: 1, ts: "1", _hoodie_is_deleted: true }])).rows).toMatchObject({
    deleted: 0,
    skipped: 1,
  });
  expect(await rowsOf(table)).toEqual([{ id: 1n, ts: "2" }]);
});
