import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Session } from "../../src/engine/duckdb/session.ts";
import { newTable, rowsOf } from "../support/tables.ts";

afterEach(() => vi.restoreAllMocks());

async function statementsOf(work) {
  const run = vi.spyOn(Session.prototype, "run");
  await work();
  return run.mock.calls.map(([statement]) => statement);
}

describe("a plain upsert of objects", () => {
  const schema = "id int not null, ts bigint not null, n smallint, unread string";
  const batch = (from, ts) => Array.from({ length: 50 }, (_, n) => ({ id: from + n, ts, n, unread: "x" }));

  it("is neither converted, searched for nulls nor ranked", async () => {
    const table = await newTable({ schema, key: "id", ordering: "ts" });
    await table.upsert(batch(0, 1));
    const statements = await statementsOf(() => table.upsert(batch(25, 1)));
    expect(statements.filter((text) => /__lakegate_fault|^CREATE TABLE \w+ AS/.test(text))).toEqual([]);
    expect(statements.length).toBeLessThanOrEqual(2);
    expect(statements.filter((text) => text.includes("unread"))).toHaveLength(1);
    expect(await rowsOf(table)).toHaveLength(75);
  });

  it.each(["id", "ts"])("is still refused for a null %s in a later chunk", async (column) => {
    const table = await newTable({ schema: "id int, ts bigint", key: "id", ordering: "ts" });
    await table.upsert([{ id: -1, ts: 1 }]);
    const rows = Array.from({ length: 3000 }, (_, id) => ({ id, ts: 1, ...(id === 2500 && { [column]: null }) }));
    await expect(table.upsert(rows)).rejects.toThrow(`"${column}" is null in row 2501`);
  });
});

describe.each([
  ["tinyint", 8n],
  ["smallint", 16n],
  ["int", 32n],
  ["bigint", 64n],
])("integers bound for a %s", (type, bits) => {
  const limit = 2n ** (bits - 1n);
  const forms = bits === 64n ? [BigInt] : [BigInt, Number];

  it("are kept exactly up to its limits, and refused past them", async () => {
    const table = await newTable({ schema: `id int, n ${type}`, key: "id" });
    await table.upsert([{ id: 0, n: 0 }]);
    for (const form of forms) {
      const values = [-limit, limit - 1n, -1n];
      await table.upsert(values.map((n, id) => ({ id, n: form(n) })));
      expect((await rowsOf(table)).map(({ n }) => BigInt(n))).toEqual(values);
      for (const beyond of [limit, -limit - 1n]) {
        const rows = Array.from({ length: 2100 }, (_, id) => ({ id, n: form(id === 2099 ? beyond : 1n) }));
        await expect(table.upsert(rows)).rejects.toThrow(/row 2100 .* out of range/);
      }
    }
  });
});

it("gives each key to its newest row, whether or not a batch needs ranking", async () => {
  const table = await newTable({ schema: "id int, a int, b string, tag int", key: "id", ordering: ["a", "b"] });
  const row = fc.record({ id: fc.nat(3), a: fc.integer({ min: -1, max: 1 }), b: fc.constantFrom("x", "y") });
  const batches = fc.sample(fc.array(row, { minLength: 1, maxLength: 3 }), { seed: 5, numRuns: 24 });
  const model = new Map();
  let tag = 0;
  for (const [index, drawn] of batches.entries()) {
    const rows = drawn.map(({ id, ...rest }) => ({ id: id + 4 * (index >> 2), ...rest, tag: tag++ }));
    for (const next of rows) {
      const last = model.get(next.id);
      if (!last || next.a > last.a || (next.a === last.a && next.b >= last.b)) model.set(next.id, next);
    }
    const winners = rows.filter((given) => model.get(given.id) === given).length;
    const { inserted, updated, skipped } = (await table.upsert(rows)).rows;
    expect([inserted + updated, skipped]).toEqual([winners, rows.length - winners]);
  }
  expect(await rowsOf(table)).toEqual([...model.values()].sort((a, b) => a.id - b.id));
});

describe.each([
  ["boolean", [false, true]],
  ["tinyint", [-128, -1, 0, 127]],
  ["smallint", [-32768, -256, -1, 255, 256]],
  ["int", [-(2 ** 31), -1, 0, 128, 2 ** 24]],
  ["bigint", [-(2n ** 63n), -(2n ** 32n), -1n, 2n ** 31n, 2n ** 32n, 2n ** 63n - 1n]],
  ["decimal(38,2)", ["-99999999999999999999999.99", "-0.01", "0.00", "1.28", "99999999999999999999999.99"]],
  ["float", [-Infinity, -1.5, 0, 0.25, Infinity, NaN]],
  ["double", [-Infinity, -5e-324, 0, 1e308, Infinity, NaN]],
  ["string", ["", "a", "a\0", "abcd", "abcdefghijklmnop", "abcdz", "é", "\uffff", "😀"]],
  ["binary", [[], [0], [0, 0], [127], [128], [255, 0, 0, 0, 0]].map((bytes) => Uint8Array.from(bytes))],
  ["date", ["0001-01-01", "1969-12-31", "1970-01-01", "9999-12-31"]],
  ["timestamp", ["1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00Z", "2027-01-01T00:00:00.000001Z"]],
])("rows ordered by a %s", (type, rising) => {
  it("replace just those that are no newer, each in a batch of its own", async () => {
    const table = await newTable({ schema: `id int, ts ${type}, tie int`, key: "id", ordering: ["ts", "tie"] });
    // Neighbours each way round, and a tie each way that the second column decides.
    const contests = rising.flatMap((ts, at) =>
      at === 0
        ? []
        : [
            [rising[at - 1], ts, 0, 1],
            [ts, rising[at - 1], 2, 0],
          ],
    );
    contests.push([rising.at(-1), rising.at(-1), 1, 1], [rising.at(-1), rising.at(-1), 0, 0]);
    await table.upsert(contests.map(([ts], id) => ({ id, ts, tie: 1 })));
    const updated = [];
    for (const [id, [, ts, tie]] of contests.entries())
      updated.push((await table.upsert([{ id, ts, tie }])).rows.updated);
    expect(updated).toEqual(contests.map((contest) => contest[3]));
  });
});
