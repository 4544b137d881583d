import { describe, expect, it } from "vitest";
import { Table } from "../../src/index.ts";
import { runValidator } from "../../src/testing.ts";
import { newTable, rejection, rowsOf, validator, versionOf } from "../support/tables.ts";

const row = (id, p, v = "old") => ({ id, p, v });
const labels = async (dataset) => (await rowsOf(dataset)).map(({ id, p, v }) => `${id}${p}:${v}`).join(" ");

describe.each(["merge-on-read", "copy-on-write"])("a custom validator on a %s table", (tableType) => {
  async function watch(write, stored = [row(1, "a"), row(2, "a"), row(3, "b")]) {
    let seen = {};
    const spy = validator("spy", async (before, after, partitions, { inserted, updated, deleted, operation }) => {
      seen = { partitions: [...partitions].sort(), operation };
      for (const [name, dataset] of Object.entries({ before, after, inserted, updated, deleted })) {
        seen[name] = await labels(dataset);
        expect(await dataset.count()).toBe((await dataset.toArray()).length);
      }
    });
    const table = await newTable({ key: "id", partitionBy: "p", tableType, validators: [spy] });
    if (stored.length > 0) await table.upsert(stored);
    await write(table);
    expect(await labels(await table.snapshot())).toBe(seen.after);
    return seen;
  }
  const before = "1a:old 2a:old 3b:old";
  const nothing = { before, inserted: "", updated: "", deleted: "" };

  it("sees the first write", async () => {
    expect(await watch((table) => table.upsert([row(1, "a")]), [])).toEqual({
      ...nothing,
      operation: "upsert",
      before: "",
      after: "1a:old",
      inserted: "1a:old",
      partitions: ["p=a"],
    });
  });

  it("sees an upsert, and both partitions of a row that moves", async () => {
    expect(await watch((table) => table.upsert([row(1, "c", "new"), row(4, "d")]))).toEqual({
      ...nothing,
      operation: "upsert",
      after: "1c:new 2a:old 3b:old 4d:old",
      inserted: "4d:old",
      updated: "1c:new",
      partitions: ["p=a", "p=c", "p=d"],
    });
  });

  it("sees an insert", async () => {
    expect(await watch((table) => table.insert([row(4, "b")]))).toEqual({
      ...nothing,
      operation: "insert",
      after: `${before} 4b:old`,
      inserted: "4b:old",
      partitions: ["p=b"],
    });
  });

  it("sees an overwrite of the table, with the partitions that it empties", async () => {
    expect(await watch((table) => table.overwrite([row(1, "a", "new"), row(4, "a")]))).toEqual({
      before,
      operation: "overwrite",
      after: "1a:new 4a:old",
      inserted: "4a:old",
      updated: "1a:new",
      deleted: "2a:old 3b:old",
      partitions: ["p=a", "p=b"],
    });
  });

  it("sees an overwrite of partitions", async () => {
    expect(await watch((table) => table.overwrite([row(4, "a")], { replace: "partitions" }))).toEqual({
      ...nothing,
      operation: "overwrite",
      after: "3b:old 4a:old",
      inserted: "4a:old",
      deleted: "1a:old 2a:old",
      partitions: ["p=a"],
    });
  });

  it.each([[[{ id: 2 }, { id: 9 }]], ["id = 2"]])("sees a delete of %j", async (target) => {
    expect(await watch((table) => table.delete(target))).toEqual({
      ...nothing,
      operation: "delete",
      after: "1a:old 3b:old",
      deleted: "2a:old",
      partitions: ["p=a"],
    });
  });

  it("sees an empty batch", async () => {
    expect(await watch((table) => table.insert([]))).toEqual({
      ...nothing,
      operation: "insert",
      after: before,
      partitions: [],
    });
  });
});

describe("a custom validator", () => {
  const gated = (check, more = {}) => newTable({ schema: "id int", key: "id", validators: [check], ...more });

  it("is needed by every writer, but by no reader", async () => {
    const check = validator("audit", () => {});
    const table = await gated(check);
    await table.upsert([{ id: 1 }]);
    const plain = await Table.open(table.location);
    await expect(plain.upsert([{ id: 2 }])).rejects.toThrow(/custom validator "audit".*--plugin/);
    await expect(plain.delete("true")).rejects.toThrow(/"audit"/);
    expect(await rowsOf(plain)).toEqual([{ id: 1 }]);
    const equipped = await Table.open(table.location, { available: [check] });
    expect((await equipped.upsert([{ id: 2 }])).checks).toMatchObject([{ name: "audit", status: "passed" }]);
  });

  it.each([
    ["throws", () => Promise.reject(new Error("too few rows")), "failed", /too few rows/],
    ["returns false", () => false, "failed", /returned false/],
    ["never ends", () => new Promise(() => {}), "error", /time limit of 200 ms/],
    ["reads a file", (_, after) => after.sql("from 'x.csv'", { dialect: "duckdb" }).count(), "error", /dialect/i],
  ])("that %s rejects the write", async (_, validate, status, message) => {
    const table = await gated(validator("strict", validate, 200));
    const error = await rejection(table.upsert([{ id: 1 }]));
    expect(error.report.checks[0].status).toBe(status);
    expect(error.message).toMatch(message);
    expect(await versionOf(table)).toBe(0);
  });

  it("gets the instant, the writer's settings and a signal that follows the write's", async () => {
    const controller = new AbortController();
    let context = {};
    const check = validator("slow", (_before, _after, _partitions, given) => {
      context = given;
      controller.abort(new Error("shutting down"));
      return new Promise(() => {});
    });
    const table = await gated(check, { settings: { limit: "5" } });
    await expect(table.upsert([{ id: 1 }], { signal: controller.signal })).rejects.toThrow("shutting down");
    expect(context).toMatchObject({ settings: { limit: "5" }, signal: { aborted: true } });
    expect(context.instant).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-7/);
    expect(await table.timeline()).toHaveLength(1);
  });
});

describe("runValidator", () => {
  const noMassDelete = validator("no-mass-delete", async (before, after) => {
    if ((await after.count()) < (await before.count()) / 2) throw new Error("too many rows would go");
  });

  it("gives a validator's verdict on two arrays of rows", async () => {
    const before = [{ id: 1 }, { id: 2 }, { id: 3 }];
    expect(await runValidator(noMassDelete, { before, after: before.slice(1) })).toMatchObject({ passed: true });
    expect(await runValidator(noMassDelete, { before, after: [] })).toMatchObject({
      passed: false,
      message: "too many rows would go",
    });
  });

  it("with a key, shows only the rows that differ", async () => {
    const seen = [];
    const spy = validator("spy", async (_before, _after, partitions, { inserted, updated, deleted }) => {
      seen.push([...partitions].sort(), await labels(inserted), await labels(updated), await labels(deleted));
    });
    const before = [row(1, "a"), row(2, "b"), row(3, "c")];
    await runValidator(spy, {
      key: "id",
      partitionBy: "p",
      before,
      after: [row(1, "a"), row(2, "b", "new"), row(4, "d")],
    });
    expect(seen).toEqual([["p=b", "p=c", "p=d"], "4d:old", "2b:new", "3c:old"]);
  });
});
