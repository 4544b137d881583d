import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { anomaly, Dataset, drift, MemoryStore, monitor, resolveOptions, Table } from "../../src/index.ts";
import { systemClock } from "../../src/timeline/clock.ts";
import { seeded, times } from "../support/samples.ts";
import { newTable, rejection } from "../support/tables.ts";

const schema = "id bigint, price double, region string, email string";

function sales(seed = 1) {
  const { normal, category } = seeded(seed);
  let id = 0;
  return (count, change = (row) => row) =>
    times(count, () =>
      change({
        id: ++id,
        price: normal(50, 10),
        region: category({ eu: 0.6, us: 0.3, asia: 0.1 }),
        email: `secret${id % 7}@example.com`,
      }),
    );
}

const inCents = (row) => ({ ...row, price: row.price * 100 });
const create = (validators, more = {}) => newTable({ schema, key: "id", validators, ...more });
const profileOf = async (table, column, options = {}) =>
  (await table.profiles({ window: "all", columns: [column], ...options }).toArray())[1];
const folderOf = (table) => join(table.location, "_delta_log/_lakegate/profiles");
const storedText = (table) =>
  readdirSync(folderOf(table))
    .map((name) => gunzipSync(readFileSync(join(folderOf(table), name))))
    .join("");

describe("a drift check", () => {
  it("binds every writer, and keeps a rejected batch out of the baseline", async () => {
    const batch = sales();
    const first = await create([drift()]);
    expect((await first.upsert(batch(400))).checks[0]).toMatchObject({
      status: "passed",
      actual: expect.stringContaining("not judged"),
    });
    const table = await Table.open(first.location);
    const { report, message } = await rejection(table.upsert(batch(400, inCents)));
    expect(message).toContain("ks_test of price is 1 (limit 0.1)");
    expect(report.checks[0]).toMatchObject({
      evaluation: "incremental",
      sample: [{ column_name: "price", metric: "ks_test" }],
    });
    expect((await table.upsert(batch(400))).checks[0]).toMatchObject({
      status: "passed",
      actual: "none in 3 comparisons",
    });
    await table.delete("id < 10");
    const price = await profileOf(table, "price");
    expect([Number(price.count), price.max < 100, readdirSync(folderOf(table)).length]).toEqual([800, true, 2]);
    expect((await table.explain())[0].evaluation).toBe("incremental");
  });

  it("warns, and names a vanished category only in its sample", async () => {
    const batch = sales();
    const table = await create([drift({ action: "warn" })]);
    await table.upsert(batch(1000));
    const { outcome, checks } = await table.upsert(batch(400).filter(({ region }) => region !== "asia"));
    expect([outcome, checks[0].status]).toEqual(["committed", "warned"]);
    expect(checks[0].sample).toContainEqual(
      expect.objectContaining({ metric: "percent_vanished", vanished: ["asia"] }),
    );
    expect(checks[0].message + checks[0].actual).not.toContain("asia");
  });

  it("finds in a slice what the whole batch hides", async () => {
    const batch = sales();
    const table = await create([
      drift({ columns: "price" }),
      drift({ columns: "price", sliceBy: "nullif(region, 'asia')" }),
    ]);
    await table.upsert(batch(3000));
    const { report } = await rejection(
      table.upsert(batch(3000, (row) => ({ ...row, price: row.price + (row.region === "asia" ? 10 : 0) }))),
    );
    expect(report.checks).toMatchObject([{ status: "passed" }, { status: "failed", sample: [{ slice_value: null }] }]);
  });

  it("compares with a savepoint, a version, a view or a span of time", async () => {
    const batch = sales();
    let ahead = 0;
    const clock = { ...systemClock, now: () => Date.now() + ahead };
    const views = { training: await Dataset.from(batch(500)) };
    const table = await create([monitor()], { views, clock });
    const { version } = await table.upsert(batch(500));
    await table.addSavepoint("launch");
    ahead = 2 * 3_600_000;
    await table.upsert(batch(500, inCents));
    const baselines = [{ savepoint: "launch" }, { version }, { view: "training" }, { within: "1 hour" }];
    await table.setContract({
      validators: baselines.map((against, index) => drift({ name: `d${index}`, against, action: "warn" })),
    });
    const { checks } = await table.upsert(batch(500));
    expect(checks.map(({ status }) => status)).toEqual(["passed", "passed", "passed", "passed", "warned"]);
    await expect((await Table.open(table.location)).upsert(batch(1))).rejects.toThrow(/--view training/);
  });

  it("judges writes that wait together one by one", async () => {
    const batch = sales();
    const table = await create([drift()]);
    await table.upsert(batch(1000));
    const writes = [batch(1000), batch(1000), batch(100, inCents), batch(1000)].map((rows) => table.upsert(rows));
    expect((await Promise.allSettled(writes)).map(({ status }) => status)).toEqual([
      "fulfilled",
      "fulfilled",
      "rejected",
      "fulfilled",
    ]);
    expect(await table.profiles().filter("column_name = ':table'").count()).toBe(4);
  });

  it("rejects when a profile is damaged, until the profiles are started afresh", async () => {
    const batch = sales();
    const first = await create([drift()]);
    await first.upsert(batch(200));
    writeFileSync(join(folderOf(first), readdirSync(folderOf(first))[0]), "?");
    const table = await Table.open(first.location);
    expect((await rejection(table.upsert(batch(200)))).message).toMatch(/missing or damaged/);
    await table.setContract({ remove: ["drift"] });
    await table.setContract({ validators: [drift()] });
    expect((await table.upsert(batch(200))).outcome).toBe("committed");
  });
});

it("judges a count, a column's metric and an aggregate by their histories", async () => {
  const batch = sales();
  const table = await create(
    [anomaly("count"), anomaly("avg", { columns: "price" }), anomaly("sum(price)", { maxDecrease: "30%" })],
    { statsTable: false },
  );
  for (let commit = 0; commit < 10; commit++) await table.upsert(batch(200 + commit));
  const statuses = async (rows) => (await rejection(table.upsert(rows))).report.checks.map(({ status }) => status);
  expect(await statuses(batch(400))).toEqual(["failed", "passed", "passed"]);
  expect(await statuses(batch(205, inCents))).toEqual(["passed", "failed", "passed"]);
  expect(await statuses(batch(20))).toEqual(["failed", "passed", "failed"]);
});

describe("profiles", () => {
  it("hold exact figures for every type, merged over commits", async () => {
    const table = await newTable({
      schema:
        "`a b` double, s string, b boolean, d date, t timestamp, n timestamp_ntz, m decimal(9,2), l array<int>, x binary, e int",
      validators: [monitor()],
    });
    await table.insert([
      {
        "a b": 0,
        s: "__proto__",
        b: true,
        d: "1970-01-02",
        t: new Date(5),
        n: "1970-01-01 00:00:01",
        m: "1.25",
        l: [1],
      },
      { "a b": Number.NaN, s: "né" },
    ]);
    await table.insert([{ "a b": 4, s: "né" }, { "a b": Number.POSITIVE_INFINITY }]);
    const rows = await table.profiles({ window: "all" }).toArray();
    const plain = JSON.parse(JSON.stringify(rows, (_, value) => (typeof value === "bigint" ? Number(value) : value)));
    expect(Object.fromEntries(plain.map((row) => [row.column_name, row]))).toMatchObject({
      ":table": {
        count: 4,
        commits: 2,
        first_version: 1,
        last_version: 2,
        non_null_columns: ["a b", "s", "b", "d", "t", "n", "m", "l"],
      },
      "a b": { count: 4, num_zeros: 1, num_nan: 1, min: 0, max: 4, avg: 2, stddev: Math.sqrt(8), distinct_count: 4 },
      s: {
        percent_null: 25,
        distinct_count: 2,
        min_length: 2,
        max_length: 9,
        frequent_items: [
          { item: "né", count: 2 },
          { item: "__proto__", count: 1 },
        ],
      },
      b: { frequent_items: [{ item: "true", count: 1 }] },
      d: { min: 86_400_000 },
      t: { max: 5 },
      n: { max: 1000 },
      m: { median: 1.25 },
      l: { num_nulls: 3, distinct_count: null },
      e: { count: 0, avg: null, quantiles: null },
    });
    const [whole, first] = await table.drift().toArray();
    expect(whole).toMatchObject({ drift_type: "CONSECUTIVE", non_null_columns_delta: { added: 0, missing: 6 } });
    expect(first).toMatchObject({ avg_delta: 4, wasserstein_distance: 4, ks_test: { statistic: 1 } });
  });

  it("stay within their bounds for a large, sorted batch, of which they take a sample", async () => {
    const table = await newTable({ validators: [monitor()] });
    const one = await Dataset.from([{ x: 1 }]);
    await table.insert(
      one.sql("select i::double as x, 'v' || (i % 3) as few, 'w' || i as many from range(150000) r(i)", {
        dialect: "duckdb",
      }),
    );
    const [, x, few, many] = await table.profiles().toArray();
    expect(x.rank_error).toBeLessThan(0.05);
    for (const [percent, value] of x.quantiles.entries())
      expect(Math.abs(value / 150_000 - percent / 100)).toBeLessThan(x.rank_error);
    expect(few.frequent_items.map(({ count }) => Number(count))).toEqual([50_000, 50_000, 50_000]);
    for (const { distinct_count } of [x, many])
      expect(Math.abs(Number(distinct_count) / 150_000 - 1)).toBeLessThan(0.1);
  });

  it("stay few, and survive cleaning and the pruning of the log", async () => {
    let ahead = 0;
    const store = new MemoryStore();
    const clock = { ...systemClock, now: () => Date.now() + ahead };
    const table = await Table.create(store, { schema: "x int", validators: [monitor()], clock, upkeep: false });
    for (let x = 0; x < 90; x++) await table.insert([{ x }]);
    ahead = 60 * 86_400_000;
    await table.insert([{ x: 90 }]);
    ahead *= 2;
    await table.clean();
    const reader = await Table.open(store, { clock });
    expect(await store.list("_delta_log/_lakegate/profiles")).toHaveLength(80);
    expect(await profileOf(reader, "x")).toMatchObject({ min: 0, max: 90, median: 45 });
    expect(await reader.profiles({ window: "1 month", last: 1 }).filter("count = 1").count()).toBe(2);
    const sides = await reader
      .profiles({ last: 1, against: { commits: 3 } })
      .filter("column_name = 'x'")
      .toArray();
    expect(sides).toMatchObject([
      { log_type: "INPUT", min: 90 },
      { log_type: "BASELINE", min: 87, max: 89 },
    ]);
  }, 120_000);

  it("are of the rows that are written, not of those that lose their key or are dropped", async () => {
    const positive = { kind: "row", name: "positive", predicate: "price > 0", action: "drop" };
    const table = await create([monitor(), positive], { errorTable: false, statsTable: false });
    await table.upsert([999, 1].map((price) => ({ id: 1, price })).concat({ id: 2, price: -5 }));
    await table.upsert([{ id: 1, region: "eu" }], { partial: true });
    expect(await profileOf(table, "price")).toMatchObject({ min: 1, max: 1, percent_null: 0 });
  });

  it("follow a restore and a rename", async () => {
    const batch = sales();
    const table = await create([monitor()]);
    const { version } = await table.upsert(batch(10));
    await table.upsert(batch(10, inCents));
    await table.restore({ version });
    await table.alter({ rename: { price: "cost" } });
    expect((await profileOf(table, "cost")).max).toBeLessThan(100);
    await table.setContract({ validators: [drift({ columns: "cost" })] });
    await expect(table.alter({ drop: ["cost"] })).rejects.toThrow(/no column "cost"/);
  });

  it("keep no value of a sensitive column", async () => {
    const batch = sales();
    const table = await create([monitor({ sliceBy: "region" })], { sensitive: "email" });
    await table.upsert(batch(50));
    expect(storedText(table)).not.toContain("secret");
    expect(await profileOf(table, "email", { window: "table" })).toMatchObject({
      percent_null: 0,
      frequent_items: null,
      max_length: null,
    });
    await expect(table.setContract({ sensitive: ["email", "region"] })).rejects.toThrow(/sensitive column region/);
    await expect(table.profiles({ window: "table", sliceBy: ["email"] }).count()).rejects.toThrow(
      /sensitive column email/,
    );
    await table.setContract({ sensitive: ["email", "price"] });
    await table.setContract({ sensitive: [] });
    expect(await profileOf(table, "price")).toMatchObject({ min: null, quantiles: null });
  });

  it("keep only counts after a purge", async () => {
    const table = await create([monitor({ sliceBy: "email" })]);
    await table.upsert(sales()(5));
    await table.addSavepoint("early");
    expect(storedText(table)).toContain("secret3");
    await table.purge([{ id: 3 }]);
    expect(storedText(table)).not.toMatch(/secret|min/);
    expect(Number((await profileOf(table, "email")).count)).toBe(5);
    await table.restore({ savepoint: "early" });
    expect(await table.profiles().filter("min is not null").count()).toBe(0);
  });
});

describe("options", () => {
  it("come from settings too", async () => {
    const settings = {
      "lakegate.drift": true,
      "lakegate.drift.against": "7 days",
      "lakegate.drift.limits": "ks_test=0.2,js_distance=off",
      "lakegate.monitor.slice.by": "region; price > 9",
      "lakegate.anomalies": "avg of price#3; sum(price)#+50%,-20%",
    };
    expect((await resolveOptions({ settings })).validators).toEqual([
      drift({
        against: { within: "7 days" },
        limits: { ks_test: 0.2, js_distance: null },
        sliceBy: ["region", "price > 9"],
      }),
      anomaly("avg", { columns: "price", deviations: 3 }),
      anomaly("sum(price)", { maxIncrease: "50%", maxDecrease: "20%" }),
    ]);
  });

  it.each([
    [() => drift({ limits: { ks: 1 } }), /"ks" is not an option/],
    [() => drift({ against: { commits: 1, version: 2 } }), /exactly one/],
    [() => anomaly("avg"), /needs `columns`/],
    [() => create([drift({ columns: "prise" })]), /no column "prise"/],
    [() => create([drift({ against: { within: "a while" } })]), /not a length of time/],
    [() => create([anomaly("avg", { columns: "region" })]), /no metric avg/],
    [() => resolveOptions({ settings: { "lakegate.drift.against": "3 commits" } }), /no effect/],
    [async () => (await create([])).drift({ exact: true }), /need the rows themselves/],
  ])("are refused when they are wrong (%#)", async (attempt, message) => {
    await expect((async () => attempt())()).rejects.toThrow(message);
  });
});
