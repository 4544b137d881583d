import { describe, expect, it } from "vitest";
import { profile, runSuite, suite } from "../../src/expectations.ts";
import { Dataset } from "../../src/index.ts";
import { newTable } from "../support/tables.ts";

const SCHEMA =
  "id bigint, customer_id bigint, amount double, height double, items int, status string, email string, note string, day date, seen bigint, paid boolean";
const STATUSES = ["new", "new", "new", "paid", "paid", "sent"];

/** A day's orders. Each day's identifiers and times follow those of the day before. */
function orders(seed, day, count) {
  let state = seed * 7919 + day * 104_729;
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return (((mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61))) >>> 0) + 0.5) / 2 ** 32;
  };
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const below = (limit) => Math.floor(random() * limit);
  return Array.from({ length: count }, (_, index) => ({
    id: day * 10_000 + index,
    customer_id: below(1e6),
    amount: Math.round(100 * Math.exp(3 + normal())) / 100,
    height: 170 + 10 * normal(),
    items: 1 + below(5),
    status: random() < 0.004 ? "lost" : STATUSES[below(6)],
    email: `user${below(1e5)}@example.com`,
    note: random() < 0.3 ? null : "x".repeat(1 - Math.floor(20 * Math.log(random()))) + index,
    day: `2024-03-${10 + day}`,
    seen: 1_710_000_000 + day * 86_400 + below(3000),
    paid: random() < 0.8,
  }));
}

const from = (rows) => Dataset.from(rows, { schema: SCHEMA });

async function failures(rows, proposed) {
  const { results } = await runSuite(rows, proposed, { resultFormat: "BOOLEAN_ONLY" });
  expect(results.filter(({ exception_info }) => exception_info.raised_exception)).toEqual([]);
  return results
    .filter(({ success }) => !success)
    .map(({ expectation_config: { type, kwargs } }) => `${kwargs.column} ${type.replace("expect_column_", "")}`);
}

describe("a proposed suite", () => {
  it.each([
    [1, 100],
    [2, 300],
    [3, 500],
    [4, 1000],
    [5, 3000],
  ])("passes the next day's batch, and finds each fault in a corrupted one (seed %i, %i rows)", async (seed, count) => {
    const first = await from(orders(seed, 0, count));
    const { suite: proposed } = await profile(first);
    const next = orders(seed, 1, Math.round(count * (seed % 2 ? 0.7 : 1.4)));
    expect(await failures(first, proposed)).toEqual([]);
    expect(await failures(await from(next), proposed)).toEqual([]);

    const corrupted = next.map((row, index) => ({
      ...row,
      amount: row.amount * 100,
      height: row.height / 2.54,
      status: index % 3 ? row.status : row.status.toUpperCase(),
      note: index % 4 ? null : row.note,
      ...(index === 5 && { id: next[4].id, amount: -5, items: -1, email: "n/a", day: "1970-01-01", paid: null }),
    }));
    expect(await failures(await from(corrupted), proposed)).toEqual([
      "id values_to_be_unique",
      "amount values_to_be_between",
      "amount min_to_be_between",
      "amount mean_to_be_between",
      "height values_to_be_between",
      "height mean_to_be_between",
      "items values_to_be_between",
      "status values_to_be_in_set",
      "email values_to_match_regex",
      "note values_to_not_be_null",
      "day values_to_be_between",
      "paid values_to_not_be_null",
    ]);
  });

  it("works as a gate while the table grows", async () => {
    const { suite: proposed } = await profile(await from(orders(7, 0, 300)));
    const table = await newTable({ schema: SCHEMA, validators: suite(proposed) });
    for (const day of [1, 2]) expect((await table.insert(orders(7, day, 300))).outcome).toBe("committed");
    await expect(table.insert(orders(7, 2, 300))).rejects.toMatchObject({ kind: "rejected" });
  });

  it.each([0, 1, 120])("passes on its own %i rows, however odd their values", async (count) => {
    const rows = Array.from({ length: count }, (_, index) => ({
      'a "b".c': index % 2 ? "__proto__" : "",
      wide: 9_223_372_036_854_775_807n - BigInt(index % 7),
      low: -9_007_199_254_740_993n - BigInt(index % 2),
      huge: [1e308, -1e308, Number.NaN, 1][index % 4],
      tiny: 1e-30 * index,
      same: 0.1,
      single: 0.1,
      zero: 0,
      money: `${index}.25`,
      moment: new Date(Date.UTC(index ? 2020 : 9999, 0, 1)),
      local: "2020-01-01T00:00:00",
      bytes: new Uint8Array([index]),
      list: [index],
      nothing: null,
    }));
    const schema = `\`a "b".c\` string, wide bigint, low bigint, huge double, tiny double, same double, single float, zero int,
      money decimal(9,2), moment timestamp, local timestamp_ntz, bytes binary, list array<int>, nothing string`;
    const dataset = await Dataset.from(rows, { schema });
    expect(await failures(dataset, (await profile(dataset)).suite)).toEqual([]);
  });
});

describe("a profile", () => {
  it("describes each column", async () => {
    const rows = [
      { n: 1, s: "é" },
      { n: 2, s: "abc" },
      { n: 6, s: "abc" },
      { n: null, s: null },
    ];
    expect(await profile(await Dataset.from(rows))).toMatchObject({
      rowCount: 4,
      columns: [
        {
          name: "n",
          type: "double",
          nulls: 1,
          distinct: 3,
          min: 1,
          max: 6,
          mean: 3,
          stdev: expect.closeTo(Math.sqrt(7)),
        },
        {
          name: "s",
          minLength: 1,
          maxLength: 3,
          values: [
            { value: "abc", count: 2 },
            { value: "é", count: 1 },
          ],
        },
      ],
    });
  });

  it("keeps the columns of a wide dataset apart", async () => {
    const row = Object.fromEntries(Array.from({ length: 70 }, (_, index) => [`c${index}`, index]));
    const { columns } = await profile(await Dataset.from([row]));
    expect(Object.fromEntries(columns.map(({ name, max }) => [name, max]))).toEqual(row);
  });

  it("holds no value of a sensitive column", async () => {
    const found = await profile(await from(orders(1, 0, 200)), { sensitive: ["EMAIL", "status"] });
    expect(JSON.stringify(found)).not.toMatch(/example\.com|sent/);
  });
});
