import { cpSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Dataset, singleResult, Table } from "../../src/index.ts";
import { LocalStore } from "../../src/store/local.ts";
import { tempFolder } from "../support/environment.ts";
import { filesHolding } from "../support/erasure.ts";
import { editCommit, foreignTable } from "../support/foreign-commits.ts";
import { newTable, rejection, rowsOf, versionOf } from "../support/tables.ts";

/** Every value of the erased rows starts with this, and sorts last, so that it is a bound in statistics too. */
const SECRET = "zz-secret";
const secret = (id, ts, name = `${SECRET}-name${ts}`) => ({
  id: `${SECRET}-${id}`,
  ts: `${SECRET}-${ts}`,
  region: ts % 2 ? "eu" : `${SECRET}-land`,
  name,
});
const plain = (id, ts) => ({ id, ts: `t${ts}`, region: "eu", name: `name${ts}` });
const KEYS = [{ id: `${SECRET}-live` }, { id: `${SECRET}-deleted` }];

/** A table with the two keys in old and live files, a savepoint, tombstones, a checkpoint and a rejected sample. */
async function exposed(options = {}) {
  const table = await newTable({
    schema: "id string, ts string, region string, name string",
    key: "id",
    ordering: "ts",
    partitionBy: "region",
    validators: [singleResult("select count(*) from <TABLE_NAME> where name is null#0")],
    ...options,
  });
  await table.upsert([plain("a", 1), plain("b", 1), plain("c", 1), secret("live", 1), secret("deleted", 1)]);
  await table.delete([secret("deleted", 3), plain("c", 3)]);
  await table.addSavepoint("kept");
  await table.upsert([plain("a", 2), secret("live", 2)]);
  await table.checkpoint();
  await rejection(table.upsert([secret("live", 5, null)]));
  await table.upsert([secret("live", 4)]);
  return table;
}

async function expectErased(table) {
  expect(await filesHolding(table.location, SECRET)).toEqual([]);
  const reopened = await Table.open(table.location);
  expect(await rowsOf(reopened)).toEqual([plain("a", 2), plain("b", 1)]);
  expect(await rowsOf(await reopened.snapshot({ savepoint: "kept" }))).toEqual([plain("a", 1), plain("b", 1)]);
  expect((await reopened.verify()).problems).toEqual([]);
}

describe("purge", () => {
  it.each(["merge-on-read", "copy-on-write"])("leaves the keys in no file of a %s table", async (tableType) => {
    const table = await exposed({ tableType });
    const places = (await filesHolding(table.location, SECRET)).join("\n");
    for (const place of [/^part-/m, /tombstones-/, /savepoints/, /rejected/, /checkpoint/, /\d{20}\.json/])
      expect(places).toMatch(place);

    expect(await table.purge(KEYS)).toMatchObject({ outcome: "committed", version: 6, rows: { input: 2, deleted: 1 } });
    await expectErased(table);
    // Another key's tombstone stays, in the table and in the savepoint.
    expect((await table.upsert([plain("c", 2)])).rows.skipped).toBe(1);
    await table.restore({ savepoint: "kept" });
    expect((await table.upsert([plain("c", 2), plain("d", 1)])).rows).toMatchObject({ skipped: 1, inserted: 1 });
    await table.checkpoint();
    await table.clean();
    expect(await filesHolding(table.location, SECRET)).toEqual([]);
    expect((await table.verify()).problems).toEqual([]);
  });

  it("refuses the earlier versions by name, and keeps their place on the timeline", async () => {
    const table = await exposed();
    await table.purge(KEYS);
    await expect(table.snapshot({ version: 4 })).rejects.toThrow("erased by the purge at version 6");
    await expect(table.restore({ version: 4 })).rejects.toThrow("erased by the purge");
    await expect(table.changes({ from: 6 }).count()).rejects.toThrow("from version 7");
    await expect(Dataset.open(table.location, { version: 4 })).rejects.toThrow("versionErasedByPurge");
    const operations = (await table.timeline()).map(({ operation }) => operation);
    expect(operations).toEqual(["create", "upsert", "delete", "savepoint", "upsert", "upsert", "purge"]);
  });

  it("deletes commits that no writer can still be aiming at", async () => {
    const table = await exposed();
    const log = join(table.location, "_delta_log");
    const commits = () => readdirSync(log).filter((name) => /^\d+\.json$/.test(name));
    for (const name of commits().slice(0, 4)) utimesSync(join(log, name), 1e9, new Date(Date.now() - 3_600_000));
    await table.purge(KEYS);
    expect(commits().map((name) => Number.parseInt(name, 10))).toEqual([4, 5, 6]);
    await expectErased(table);
  });

  it("erases change-data files", async () => {
    const created = await newTable({ schema: "id string, ts string, region string, name string", key: "id" });
    editCommit(created.location, ({ metaData, protocol }) => {
      protocol?.writerFeatures.push("changeDataFeed");
      if (metaData) metaData.configuration["delta.enableChangeDataFeed"] = "true";
    });
    const table = await Table.open(created.location);
    await table.upsert([plain("a", 1), secret("live", 1)]);
    await table.upsert([secret("live", 3)]);
    expect((await filesHolding(table.location, SECRET)).join()).toContain("_change_data");
    await table.purge(KEYS);
    expect(await filesHolding(table.location, SECRET)).toEqual([]);
  });

  it("erases an adopted table's files, and asks for a key first", async () => {
    const table = await Table.open(await foreignTable("id string, n int", [{ id: "a" }, KEYS[0]]));
    await expect(table.purge(KEYS)).rejects.toThrow("no key");
    await table.setContract({ key: "id" });
    await table.purge(KEYS);
    expect(await filesHolding(table.location, SECRET)).toEqual([]);
    expect(await rowsOf(table)).toEqual([{ id: "a", n: null }]);
  });

  it("rolls back a staged write, whose files may hold the keys", async () => {
    const table = await exposed();
    const staged = await (await Table.open(table.location)).stage("upsert", [secret("live", 7)]);
    await table.purge(KEYS);
    await expectErased(table);
    await expect(staged.publish()).rejects.toMatchObject({ kind: "conflict" });
  });

  it("loses no commit of a writer that read the table before it", async () => {
    const table = await exposed();
    const store = new LocalStore(table.location);
    const put = store.putIfAbsent.bind(store);
    store.putIfAbsent = async (...args) => {
      store.putIfAbsent = put;
      await table.upsert([secret("live", 6)]);
      await table.purge(KEYS);
      return put(...args);
    };
    const writer = await Table.open(store);
    await expect(writer.upsert([plain("e", 1)])).rejects.toMatchObject({ kind: "conflict" });
    expect((await writer.upsert([plain("e", 1)])).version).toBe(8);
  });

  it("keeps the files of each of two savepoints of one version", async () => {
    const table = await exposed();
    await table.addSavepoint("twin", { version: 2 });
    await table.purge(KEYS);
    await table.removeSavepoint("kept");
    expect(await rowsOf(await table.snapshot({ savepoint: "twin" }))).toEqual([plain("a", 1), plain("b", 1)]);
  });

  it("finds the keys in a savepoint from before the key was renamed and retyped", async () => {
    const table = await newTable({ schema: "code string, ts int, name string", key: "code", ordering: "ts" });
    await table.upsert([
      { code: "007", ts: 1, name: SECRET },
      { code: "8", ts: 1 },
      { code: "bad", ts: 1 },
    ]);
    await table.addSavepoint("old");
    await table.delete("code = 'bad'");
    await table.alter({ rename: { code: "id" }, retype: { code: "int" } });
    await table.purge([{ id: 7 }]);
    expect(await filesHolding(table.location, SECRET)).toEqual([]);
    expect(await rowsOf(await table.snapshot({ savepoint: "old" }), "code")).toMatchObject([
      { code: "8" },
      { code: "bad" },
    ]);
  });

  it("is held to the checks unless forced, and does nothing in a dry run or for no keys", async () => {
    const table = await exposed();
    await table.setContract({ validators: [singleResult("select count(*) from <TABLE_NAME>#3")] });
    await rejection(table.purge(KEYS));
    const dry = await (await Table.open(table.location, { dryRun: true })).purge(KEYS, { force: true });
    expect(dry).toMatchObject({ outcome: "passed", rows: { deleted: 1 } });
    expect((await table.purge([])).outcome).toBe("passed");
    expect(await versionOf(table)).toBe(6);
    await table.purge(KEYS, { force: true });
    expect((await table.timeline()).at(-1)).toMatchObject({ operation: "purge", checked: false });
    await expectErased(table);
  });

  it("can die at any change to the store, and is then either undone or finished by cleaning", async () => {
    const original = await exposed();
    const outcomes = new Set();
    for (let survived = 0; !outcomes.has("whole"); survived++) {
      const location = join(tempFolder(), "people");
      cpSync(original.location, location, { recursive: true });
      const store = new LocalStore(location);
      let calls = 0;
      for (const method of ["put", "putIfAbsent", "delete", "upload"]) {
        const real = store[method].bind(store);
        store[method] = (...args) => (calls++ < survived ? real(...args) : Promise.reject(new Error("died")));
      }
      const died = await (await Table.open(store)).purge(KEYS).then(
        () => false,
        () => true,
      );
      const table = await Table.open(location);
      if ((await versionOf(table)) === 5) {
        outcomes.add("undone");
        expect(await rowsOf(await table.snapshot({ version: 1 }))).toHaveLength(5);
        await table.purge(KEYS);
      } else if (died) {
        outcomes.add("unfinished");
        expect((await table.verify()).problems).toMatchObject([{ kind: "purge" }]);
        await table.clean();
      } else outcomes.add("whole");
      await expectErased(table);
    }
    expect([...outcomes]).toEqual(["undone", "unfinished", "whole"]);
  });
});
