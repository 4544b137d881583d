import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DeltaLog } from "../../src/delta/log.ts";
import { equality, MemoryStore, singleResult, Table } from "../../src/index.ts";
import { LocalStore } from "../../src/store/local.ts";
import { foreignFile, newestVersion, writeCommit } from "../support/foreign-commits.ts";
import { newTable, rejection } from "../support/tables.ts";

const SCHEMA = "id int, g string, n bigint, x double, d decimal(10,2), at timestamp, email string";

/** A check that never blocks, and reports a query's value. */
const observe = (sql) => ({
  kind: "query",
  name: sql,
  sql: `select true as passed, (${sql}) as actual`,
  expect: { kind: "verdict" },
  scope: "table",
});

const ALWAYS_INCREMENTAL = [
  "select count(*) from <TABLE_NAME>",
  "select count(*) from <TABLE_NAME> t where t.n > 3 and g <> 'a'",
  "select count(x) + count_if(n < 0) from <TABLE_NAME>",
  "select sum(n) from <TABLE_NAME>",
  "select sum(d) filter (where g = 'b') from <TABLE_NAME>",
  "select avg(d) from <TABLE_NAME>",
  "select avg(n) from <TABLE_NAME>",
  "select sum(x) from <TABLE_NAME>",
  "select avg(x) from (select x * 2 as x from <TABLE_NAME> where not isnan(x) and abs(x) < 1e200) t",
  "select stddev(x) from <TABLE_NAME> where abs(x) < 1e9",
  "select var_pop(n) from <TABLE_NAME>",
  "select max(rows) from (select count(*) as rows from <TABLE_NAME> group by g) t",
  "select count(*) from (select g from <TABLE_NAME> where n > 0 group by g, n % 2 having sum(x) > 0) t",
  "select count(*) from (select distinct g from <TABLE_NAME>) t",
  "select count(*) - count(distinct id) from <TABLE_NAME>",
];
const SOMETIMES_SCANNED = [
  "select max(x) from <TABLE_NAME>",
  "select min(d) from <TABLE_NAME>",
  "select max(at) from <TABLE_NAME>",
  "select min(email) from <TABLE_NAME>",
  "select bool_and(n > -5) from <TABLE_NAME>",
  "select sum(top) from (select max(n) as top from <TABLE_NAME> group by g) t",
  "select median(n) from <TABLE_NAME> where g = 'a'",
  "select count(distinct g) from <TABLE_NAME>",
  "select count(email) - count(distinct email) from <TABLE_NAME>",
  "select count(*) from (select email from <TABLE_NAME> group by email having count(*) > 1) t",
  "select count(*) from (select email, g from <TABLE_NAME> where n > 0 group by g, email having count(*) >= 2) t",
  "select max(n) from (with t as (select email from <TABLE_NAME>) select count(*) - count(distinct email) as n from t) u",
  "select max(n) from (with t as (select * from <TABLE_NAME>) select count(*) as n from t group by email having count(*) > 1) u",
];

const maybe = (values) => fc.option(values, { freq: 8 });
const row = fc.record({
  id: fc.integer({ min: 0, max: 7 }),
  g: maybe(fc.constantFrom("a", "b", "é")),
  n: maybe(fc.integer({ min: -6, max: 9 })),
  x: maybe(
    fc.oneof(
      { weight: 4, arbitrary: fc.integer({ min: -999, max: 999 }).map((n) => n / 7) },
      fc.constantFrom(1e300, 5e-324, -0, Number.NaN, Number.POSITIVE_INFINITY),
    ),
  ),
  d: maybe(fc.integer({ min: -999, max: 999 }).map((n) => (n / 100).toFixed(2))),
  at: maybe(fc.constantFrom("2026-01-01T00:00:00Z", "2026-01-01T00:00:00.000001Z", "1969-12-31T23:59:59.5Z")),
  email: maybe(fc.constantFrom(..."abcdefghijklmnopq", "\uffff", "😀")),
});

/** Another engine drops one live file and adds a row under a key of its own. Its commit carries no states. */
async function commitAsAnotherEngine(table, added, pick) {
  const { location } = table;
  const { files } = await new DeltaLog(new LocalStore(location)).latest();
  const id = 100 + newestVersion(location);
  const { add } = await foreignFile(location, `foreign-${id}.parquet`, SCHEMA, [{ ...added, id }]);
  const gone = files[pick % files.length];
  writeCommit(location, [
    { add: { ...add, partitionValues: { g: added.g }, ...(pick % 2 && { stats: '{"numRecords":1}' }) } },
    ...(gone ? [{ remove: { path: gone.path, deletionVector: gone.deletionVector, dataChange: true } }] : []),
  ]);
}

const step = fc.oneof(
  {
    weight: 2,
    arbitrary: fc.tuple(row, fc.nat(), fc.array(row, { maxLength: 2 })).map(([added, pick, rows]) =>
      Object.assign(
        async (table) => {
          await commitAsAnotherEngine(table, added, pick);
          // A key that only the other engine's file holds must be found too.
          return table.upsert([...rows, { ...added, n: 1, id: 99 + newestVersion(table.location) }]);
        },
        { losesStates: true },
      ),
    ),
  },
  { weight: 8, arbitrary: fc.array(row, { maxLength: 4 }).map((rows) => (table) => table.upsert(rows)) },
  fc.array(row, { maxLength: 3 }).map((rows) => (table) => table.overwrite(rows, { replace: "partitions" })),
  fc.integer({ min: 0, max: 9 }).map((n) => (table) => table.delete(`n > ${n}`)),
  fc.nat().map((pick) => async (table) => {
    await table.restore({ version: pick % ((await table.timeline()).at(-1).version + 1) });
    return table.upsert([]);
  }),
  fc.constant(async (table) => {
    await table.compact({ all: true });
    return table.upsert([]);
  }),
);

function expectSame(actual, scanned, sql) {
  const [left, right] = [actual, scanned].map((value) => (value instanceof Date ? value.toISOString() : value));
  if (typeof right === "number" && Number.isFinite(right)) {
    expect(Math.abs(left - right), sql).toBeLessThanOrEqual(1e-9 * Math.max(1, Math.abs(right)));
  } else expect(String(left), sql).toBe(String(right));
}

describe("incremental checks", () => {
  it.each([
    ["merge-on-read", 11],
    ["copy-on-write", 12],
  ])(
    "on a %s table always equal a full scan",
    async (tableType, seed) => {
      const queries = [...ALWAYS_INCREMENTAL, ...SOMETIMES_SCANNED];
      const incremental = new Set();
      let foreignCommits = 0;
      const agrees = async (steps) => {
        const validators = queries.map(observe);
        const table = await newTable({
          guarded: false,
          schema: SCHEMA,
          key: "id",
          partitionBy: "g",
          tableType,
          validators,
        });
        for (const write of steps) {
          const { checks } = await write(table);
          const statesAreStored = !write.losesStates;
          if (write.losesStates) foreignCommits++;
          const plain = queries.map((sql, index) => `(${sql}) as v${index}`).join(", ");
          const [scanned] = await (await table.snapshot()).sql(`select ${plain}`).toArray();
          for (const [index, { name, actual, evaluation }] of checks.entries()) {
            expectSame(actual, scanned[`v${index}`], name);
            if (evaluation === "incremental") incremental.add(name);
            else if (statesAreStored) expect(ALWAYS_INCREMENTAL).not.toContain(name);
          }
          // The states of a scan are exact too, so these agree to the last bit.
          expect((await table.validate()).checks.map(({ actual }) => actual)).toEqual(
            checks.map(({ actual }) => actual),
          );
        }
        expect((await table.verify()).problems).toEqual([]);
      };
      const numRuns = Number(process.env.MODEL_RUNS ?? 2);
      await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 14, maxLength: 14 }), agrees), {
        seed,
        numRuns,
        endOnFailure: true,
      });
      expect(foreignCommits).toBeGreaterThan(0);
      expect([...incremental].sort()).toEqual(queries.toSorted());
    },
    900_000,
  );

  const tableWith = (validators) => Table.create(new MemoryStore(), { schema: SCHEMA, key: "id", validators });

  it("sum doubles exactly, whatever has come and gone", async () => {
    const table = await tableWith([
      observe("select sum(x) from <TABLE_NAME>"),
      observe("select stddev(x) from <TABLE_NAME>"),
    ]);
    await table.upsert([1e300, 0.1, 0.1, 0.1, Number.NaN].map((x, id) => ({ id, x })));
    const { checks } = await table.delete([{ id: 0 }, { id: 4 }]);
    expect(checks).toMatchObject([
      { actual: 0.30000000000000004, evaluation: "incremental" },
      { actual: 0, evaluation: "incremental" },
    ]);
  });

  it("find a repeated value through an index, and let two rows swap theirs", async () => {
    const table = await tableWith(singleResult("select count(*) - count(distinct email) from <TABLE_NAME>#0"));
    await table.upsert([
      { id: 1, email: "a" },
      { id: 2, email: "b" },
      { id: 3, email: "c" },
    ]);
    const { checks } = await table.upsert([
      { id: 1, email: "b" },
      { id: 2, email: "a" },
    ]);
    expect(checks).toMatchObject([{ status: "passed", evaluation: "incremental" }]);
    await rejection(table.upsert([{ id: 4, email: "c" }]));
    await rejection(
      table.upsert([
        { id: 4, email: "d" },
        { id: 5, email: "d" },
      ]),
    );
  });

  it("leave a query with too many groups, or one that reads the clock, to a scan", async () => {
    const table = await tableWith([
      observe("select max(rows) from (select count(*) as rows from <TABLE_NAME> group by n) t"),
      observe("select count(*) from <TABLE_NAME> where at < current_timestamp()"),
      observe("select max(at) < current_timestamp() from <TABLE_NAME>"),
    ]);
    await table.upsert(Array.from({ length: 1500 }, (_, id) => ({ id, n: id, at: "2020-01-01T00:00:00Z" })));
    expect((await table.upsert([{ id: 2000, n: 5 }])).checks).toMatchObject([
      { actual: 2, evaluation: "scan" },
      { actual: 1500, evaluation: "scan" },
      { actual: true, evaluation: "incremental" },
    ]);
  });

  it("give equality validators their before", async () => {
    const table = await tableWith([]);
    await table.upsert([
      { id: 1, g: "a", x: 0.1 },
      { id: 2, g: "b", x: 0.2 },
    ]);
    await table.setContract({
      validators: equality("select g, sum(x) from <TABLE_NAME> group by g; select id from <TABLE_NAME>"),
    });
    await table.upsert([{ id: 1, g: "a", x: 0.1, n: 1 }]);
    const { checks } = await table.upsert([
      { id: 1, g: "b", x: 0.2 },
      { id: 2, g: "a", x: 0.1 },
    ]);
    expect(checks.map(({ evaluation }) => evaluation)).toEqual(["incremental", "scan"]);
    const { report } = await rejection(table.upsert([{ id: 3, g: "a", x: 1 }]));
    expect(report.checks.map(({ sample }) => sample)).toEqual([[{ g: "a", "sum(x)": 1.1 }], [{ id: 3 }]]);
  });
});
