import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { Dataset, MemoryStore, Table } from "../../src/index.ts";
import { openWriter } from "../../src/table/open.ts";
import { Write } from "../../src/write/write.ts";
import { tempFolder } from "../support/environment.ts";
import { newTable, rejection, rowsOf } from "../support/tables.ts";
import { brokenBy, errorsOf, outboxOf, plain, rule, sideRows, storedRows } from "./support.ts";

const POSITIVE = rule("positive", "x > 0", "drop");
const OUTBOX = "_delta_log/_lakegate/outbox";
const verdict = (name, sql, more) => ({
  kind: "query",
  name,
  sql,
  expect: { kind: "verdict" },
  scope: "input",
  ...more,
});

describe("the error table", () => {
  test("follows new columns and types, and keeps clear of its own columns' names", async () => {
    const table = await newTable({ schema: "x int", validators: [POSITIVE], statsTable: false });
    await table.insert([{ x: -1 }]);
    await table.alter({ retype: { x: "double" } });
    await table.insert([{ x: -1.5, "a b": [1], meta_dq_run_id: "theirs" }], { mergeSchema: true });
    expect(await errorsOf(table)).toMatchObject([
      { x: "-1", "a b": null, meta_lakegate_version: 1n },
      { x: "-1.5", "a b": '["1"]', input_meta_dq_run_id: "theirs", meta_dq_run_id: expect.stringMatching(/^people_/) },
    ]);
  });

  test("takes extra entries with a write", async () => {
    const table = await newTable({ schema: "x int", validators: [POSITIVE], statsTable: false });
    const rows = [{ message: new Uint8Array([255, 0]), position: "topic/0@7" }];
    const alsoHeld = [{ rows, rule: "parses", description: "It is JSON.", status: "unreadable" }];
    const request = { operation: "insert", input: [{ x: 1 }, { x: 0 }], options: {}, alsoHeld };
    const write = await Write.begin(await openWriter(table.location, {}, "open"), request, "if-slow");
    expect((await write.publish().finally(() => write.end())).rows).toMatchObject({
      input: 3,
      dropped: 1,
      quarantined: 1,
    });
    const held = await errorsOf(table);
    expect(held).toMatchObject([
      { x: "0" },
      { message: "/wA=", position: "topic/0@7", meta_lakegate_status: "unreadable" },
    ]);
    expect(held.map(brokenBy)).toEqual([["positive"], ["parses"]]);
    expect((await table.replay({ fix: "x = 5" })).rows).toMatchObject({ input: 1, inserted: 1 });
  });
});

test("statistics have each attempt, each rule with both phases, and the outputs, and can be shared", async () => {
  const lake = tempFolder();
  const labels = { product_id: "shop", table_name: "db.a", rule_type: "agg_dq", rule: "top" };
  const top = "select max(x) > 0.5 as passed, max(x) as actual from <TABLE_NAME>";
  const outputs = { source_n: "select count(*) as n from <TABLE_NAME>", target_n: "select 7 as n" };
  const validators = [
    POSITIVE,
    verdict("top (source)", top, { labels, outputs }),
    verdict("top (target)", top, { labels, scope: "accepted" }),
  ];
  const first = await Table.create(join(lake, "a"), { key: "id", ordering: "ts", validators, statsTable: "quality" });
  await first.upsert([
    { id: 1, ts: 2, x: 0.75 },
    { id: 2, ts: 2, x: -1 },
  ]);
  const reopened = await Table.open(first.location);
  await rejection(reopened.upsert([{ id: 1, ts: 3, x: 0.25 }]));
  await reopened.upsert([{ id: 1, ts: 1, x: 1 }]);
  await (await Table.create(join(lake, "b"), { statsTable: join(lake, "quality") })).insert([{ y: 1 }]);

  const quality = { location: join(lake, "quality") };
  const stats = await sideRows(quality, "", "meta_lakegate_instant");
  expect(stats.map((row) => [row.table_name, row.meta_lakegate_outcome, plain(row.dq_status).source_agg_dq])).toEqual([
    ["db.a", "committed", "Passed"],
    ["db.a", "rejected", "Failed"],
    ["db.a", "passed", "Passed"],
    ["b", "committed", "Skipped"],
  ]);
  expect(stats[0].row_dq_error_threshold.map(plain)).toMatchObject([
    { rule_name: "positive", error_drop_percentage: "50" },
  ]);
  expect((await sideRows(quality, "_detailed", "meta_lakegate_instant, rule")).slice(0, 2)).toMatchObject([
    { rule: "positive", source_dq_status: "fail", source_dq_error_row_count: "1", source_dq_row_count: "2" },
    { rule: "top", product_id: "shop", source_dq_actual_outcome: "0.75", target_dq_status: "pass" },
  ]);
  expect((await sideRows(quality, "_querydq_output", "meta_lakegate_instant"))[0]).toMatchObject({
    alias: "source_n",
    source_output: '[{"n":2}]',
    target_output: '[{"n":7}]',
  });
  expect(await (await Table.open(join(lake, "b"))).contract()).not.toHaveProperty("statsTable");
});

describe("a place for a side table", () => {
  test("that holds anything else refuses the write", async () => {
    const table = await newTable({ validators: [POSITIVE], statsTable: false });
    await (await Table.create(`${table.location}_error`)).insert([{ precious: 1 }]);
    await expect(table.insert([{ x: 1 }, { x: 0 }])).rejects.toThrow(/not an error table/);
    mkdirSync(join(dirname(table.location), "photos"));
    writeFileSync(join(dirname(table.location), "photos", "cat.png"), "");
    const other = await Table.open(table.location, { errorTable: "photos" });
    await expect(other.insert([{ x: 0 }])).rejects.toThrow(/not an error table/);
    expect([await rowsOf(table, "1").catch(() => []), outboxOf(table)]).toEqual([[], []]);
  });

  test("in a contract can only be a name", async () => {
    const table = await newTable({ schema: "x int", validators: [POSITIVE], errorTable: "held" });
    await expect(table.setContract({ errorTable: "../held" })).rejects.toThrow(/folder's name/);
    const commit = join(table.location, "_delta_log", `${"0".repeat(20)}.json`);
    writeFileSync(commit, readFileSync(commit, "utf8").replace("held", "../held"));
    await expect((await Table.open(table.location)).insert([{ x: 0 }])).rejects.toThrow(/not the name of a folder/);
  });
});

describe("a delivery that fails", () => {
  const failing = (store) => vi.spyOn(store, "upload").mockRejectedValue(new Error("the disk is full"));

  test("leaves the write committed, and a later writer delivers it once, after cleaning too", async () => {
    const store = new MemoryStore();
    const table = await Table.create(store, { validators: [POSITIVE, rule("small", "x < 9")] });
    const faults = [failing(store.sibling("table_error")), failing(store.sibling("table_stats_detailed"))];
    expect(await table.insert([{ x: 1 }, { x: 0 }])).toMatchObject({
      outcome: "committed",
      sideTablesPending: "the disk is full",
    });
    await rejection(table.insert([{ x: 9 }]));
    await table.clean();
    for (const fault of faults) fault.mockRestore();

    const report = await (await Table.open(store)).insert([{ x: -1 }]);
    expect(report.sideTablesPending).toBeUndefined();
    expect(await storedRows(store.sibling("table_error"), "x")).toMatchObject([{ x: "-1" }, { x: "0" }]);
    expect(await storedRows(store.sibling("table_stats"), "1")).toHaveLength(3);
    expect(await storedRows(store.sibling("table_stats_detailed"), "1")).toHaveLength(6);
    expect(await store.list(OUTBOX)).toEqual([]);
  });

  test("to a location waits for a writer that was given it", async () => {
    const [store, errorTable] = [new MemoryStore(), new MemoryStore()];
    const table = await Table.create(store, { validators: [POSITIVE], errorTable, statsTable: false });
    const fault = failing(errorTable);
    await table.insert([{ x: 0 }]);
    fault.mockRestore();
    const stranger = await Table.open(store);
    await stranger.insert([{ x: 1 }]);
    await expect(stranger.replay()).rejects.toThrow(/was not given/);
    expect(await errorTable.list("")).toEqual([]);
    await table.insert([{ x: 2 }]);
    expect(await storedRows(errorTable, "x")).toMatchObject([{ x: "0" }]);
  });
});

test("a purge erases a key from the error table and the outputs, under a column's old name too", async () => {
  const shown = verdict("any", "select true as passed", { outputs: { all: "select * from <TABLE_NAME>" } });
  const table = await newTable({ key: "email", validators: [POSITIVE, rule("small", "x < 9"), shown] });
  await rejection(table.upsert([{ email: "gone@example.org", x: 9 }]));
  await table.upsert([
    { email: "gone@example.org", x: 0 },
    { email: "kept@example.org", x: 0 },
  ]);
  await table.alter({ rename: { email: "mail" } });
  await (await Table.open(table.location)).upsert([{ mail: "gone@example.org", x: -1 }]);
  const lake = dirname(table.location);
  const holders = () =>
    readdirSync(lake, { recursive: true }).filter(
      (name) => statSync(join(lake, name)).isFile() && readFileSync(join(lake, name)).includes("gone@"),
    );
  expect(holders()).not.toEqual([]);
  await table.purge([{ mail: "gone@example.org" }].values());
  expect(await errorsOf(table)).toMatchObject([{ email: "kept@example.org" }]);
  expect(await (await Dataset.open(`${table.location}_stats_querydq_output`)).count()).toBe(0);
  expect(holders()).toEqual([]);
});
