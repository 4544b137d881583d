import { existsSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Dataset, singleResult, Table, unique } from "../../src/index.ts";
import { LocalStore } from "../../src/store/local.ts";
import { newTable, rejection } from "../support/tables.ts";

/** Notes the data files that are read from the store. */
class WatchedStore extends LocalStore {
  read = [];
  localize(files, options) {
    this.read.push(...files.map(({ path }) => path));
    return super.localize(files, options);
  }
}

/** Opens the table at a new path, of which this process has nothing cached. */
async function openCold(table) {
  const store = new WatchedStore(`${table.location}-moved`);
  renameSync(table.location, store.location);
  return [await Table.open(store), store];
}

const indexFolder = (table) => join(table.location, "_delta_log/_lakegate/index");
const runsOf = (table) => readdirSync(indexFolder(table)).map((name) => join(indexFolder(table), name));
const generated = async (count, columns) =>
  (await Dataset.from([{ unused: 1 }])).sql(`select ${columns} from range(${count}) t(n)`, { dialect: "duckdb" });

async function loaded(count, options = {}) {
  const table = await newTable({ key: "id", ordering: "ts", ...options });
  await table.upsert(await generated(count, "'key-' || n as id, 5::bigint as ts, n % 2 as odd"));
  return table;
}

const probe = [
  { id: "key-1", ts: 6, odd: 1 },
  { id: "key-2", ts: 4, odd: 0 },
  { id: "new", ts: 1, odd: 0 },
];
const PROBED = { updated: 1, skipped: 1, inserted: 1 };

describe.each([
  ["held in memory", 1000],
  ["read by range", 150_000],
])("an index that is %s", (_, count) => {
  it("lets a new process upsert without reading a data file", async () => {
    const [table, store] = await openCold(await loaded(count));
    expect((await table.upsert(probe)).rows).toMatchObject(PROBED);
    expect((await table.upsert(probe.map((row) => ({ ...row, ts: 5 })))).rows).toMatchObject({
      updated: 2,
      skipped: 1,
    });
    expect(store.read).toEqual([]);
    expect(await (await table.snapshot()).count()).toBe(count + 1);
  });

  it.each([
    ["deleted", (path) => rmSync(path)],
    ["cut short", (path) => truncateSync(path, 100)],
    ["changed in its entries", (path) => writeFileSync(path, readFileSync(path).fill(7, 0, count * 33))],
    [
      "changed in its directory",
      (path) => writeFileSync(path, readFileSync(path).fill(7, count * 33, count * 33 + 99)),
    ],
  ])("changes no result when it is %s, and is made again", async (_, damage) => {
    const original = await loaded(count);
    runsOf(original).forEach(damage);
    const [table, store] = await openCold(original);
    expect((await table.upsert(probe)).rows).toMatchObject(PROBED);
    store.read.length = 0;
    expect((await table.upsert([{ id: "key-3", ts: 9 }])).rows).toMatchObject({ updated: 1 });
    expect(store.read).toEqual([]);
  });
});

describe("the key index", () => {
  it.each([
    ["int", 0, -1],
    ["double", 0, Number.NaN, -0],
    ["decimal(30,2)", "1.50", "15", "1.5"],
    ["boolean", true, false],
    ["binary", Uint8Array.of(0), Uint8Array.of(0, 0)],
    ["date", "1969-12-31", "1970-01-01"],
    ["timestamp", "2026-01-01T00:00:00.000001Z", "2026-01-01T00:00:00Z", "2026-01-01T01:00:00.000001+01:00"],
    ["string", "a longer text, é", "a longer text, e"],
  ])("finds and orders by a %s", async (type, value, other, same = value) => {
    const store = new WatchedStore(
      (await newTable({ schema: `id ${type}, ts ${type}`, key: "id", ordering: "ts" })).location,
    );
    const table = await Table.open(store);
    await table.upsert([{ id: value, ts: value }]);
    const report = await table.upsert([
      { id: same, ts: value },
      { id: other, ts: other },
    ]);
    expect(report.rows).toMatchObject({ updated: 1, inserted: 1 });
    expect(store.read).toEqual([]);
  });

  it("keeps apart two keys with one MD5", async () => {
    const twin = (letter) => `TEXTCOLLBYfGiJUETHQ4h${letter}cKSMd5zYpgqf1YRDhkmxHkhPWptrkoyz28wnI9V0aHeAuaKnak`;
    const table = await newTable({ key: "id" });
    await table.upsert([{ id: twin("A") }]);
    expect((await table.upsert([{ id: twin("E") }])).rows).toMatchObject({ inserted: 1, updated: 0 });
  });

  it("carries the columns that a count needs of replaced rows", async () => {
    const validators = singleResult("select count(*) from <TABLE_NAME> where odd = 1#50");
    const [table, store] = await openCold(await loaded(100, { validators }));
    await table.upsert([
      { id: "key-1", ts: 6, odd: 0 },
      { id: "key-2", ts: 6, odd: 1 },
    ]);
    const { report } = await rejection(table.upsert([{ id: "key-2", ts: 7, odd: 0 }]));
    expect(report.checks).toMatchObject([{ actual: 49, evaluation: "incremental" }]);
    expect(store.read).toEqual([]);
  });

  it("folds its runs when nothing compacts the table", async () => {
    const table = await newTable({ schema: "id int", key: "id", upkeep: false });
    for (let id = 0; id < 60; id++) await table.insert([{ id }]);
    const commit = readFileSync(join(table.location, "_delta_log", `${"60".padStart(20, "0")}.json`), "utf8");
    const [runs] = Object.values(JSON.parse(commit.split("\n")[0]).commitInfo.lakegate.state.indexes);
    expect(runs.length).toBeLessThan(20);
    expect((await table.upsert(Array.from({ length: 61 }, (_, id) => ({ id })))).rows).toMatchObject({ updated: 60 });
  });

  it("is not kept for a copy-on-write table", async () => {
    expect(existsSync(indexFolder(await loaded(10, { tableType: "copy-on-write" })))).toBe(false);
  });
});

describe("a batch that needs most of an index", () => {
  const batchOf = (count, ts) => generated(count, `'key-' || 2 * n as id, ${ts}::bigint as ts, 1::bigint as odd`);

  it.each([
    ["every row wins", 220_000, "6", 0],
    // The engine is given the entries that were found in several parts, since their ordering values are long.
    ["one row is late", 60_000, "if(n = 77, 4, 6) || repeat('x', 300)", 1],
  ])("is merged without reading a data file when %s", async (_, count, ts, skipped) => {
    const rowsAt = (total, id, ts) => generated(total, `${id} as id, (${ts})::varchar as ts`);
    const first = await newTable({ key: "id", ordering: "ts" });
    await first.upsert(await rowsAt(count, "n", skipped ? "5 || repeat('x', 300)" : "5"));
    const [table, store] = await openCold(first);
    const staged = await table.stage("upsert", await rowsAt(count, "n + 1000", ts));
    expect(store.read).toEqual([]);
    expect((await staged.publish()).rows).toMatchObject({ updated: count - 1000 - skipped, inserted: 1000, skipped });
    const sql = "select count(*) n, count(distinct id) ids, count_if(ts like '6%') newer from <TABLE_NAME>";
    const [{ n, ids, newer }] = await (await table.snapshot()).sql(sql).toArray();
    expect([n, ids, newer].map(Number)).toEqual([count + 1000, count + 1000, count - skipped]);
  });

  it("gets the same result from a run that is damaged, which verify notices although the run is in memory", async () => {
    const [table] = await openCold(await loaded(150_000));
    const [path] = runsOf(table);
    expect((await table.upsert(await batchOf(5000, 6))).rows.updated).toBe(5000);
    writeFileSync(path, readFileSync(path).fill(1, 100_000, 100_100));
    expect((await table.verify()).problems).toEqual([expect.objectContaining({ kind: "index" })]);
    const [again] = await openCold(table);
    expect((await again.upsert(await batchOf(6000, 7))).rows.updated).toBe(6000);
  });
});

it("verifies an index in which one value has more entries than can be sorted", async () => {
  const table = await newTable({ validators: [unique("email", { action: "warn" })] });
  await table.insert(await generated(720_000, "if(n % 1000 = 0, n, -1) as email"));
  expect(runsOf(table)).toHaveLength(1);
  expect((await table.verify()).problems).toEqual([]);
});
