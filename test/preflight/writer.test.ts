/** Whatever preflight rules on, a table's writer must rule the same. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import * as lakegate from "../../src/index.ts";
import { preflight } from "../../src/preflight/index.ts";
import { tempFolder } from "../support/environment.ts";
import { statuses } from "./support.ts";

const { Dataset, expectAggregate, expectOrDrop, expectOrFail, expectOrQuarantine, MemoryStore, singleResult, Table } =
  lakegate;
const SEED = Number(process.env.SEED ?? 5);
const RUNS = Number(process.env.RUNS ?? 12);

const count = (where, name, scope) =>
  singleResult(`select count(*) from <TABLE_NAME> where ${where}#0`, { name, scope });

async function tableWith(options, stored) {
  const store = new MemoryStore();
  const table = await Table.create(store, { errorTable: false, statsTable: false, ...options });
  if (stored) await table.insert(stored);
  const contract = JSON.parse(JSON.stringify(await table.exportContract()));
  return { table, contract, writer: await Table.open(store, { dryRun: true }) };
}

async function expectAgreement({ contract, writer }, input, operation, given = input) {
  const ours = await preflight(given, contract, { operation });
  const theirs = await writer[operation](input).catch((error) => error.report ?? error);
  if (theirs instanceof Error) {
    expect(theirs.kind).toBe("invalid");
    expect(ours.outcome).not.toBe("passed");
    return ours;
  }
  if (ours.outcome !== "incomplete") expect(ours.outcome).toBe(theirs.outcome);
  for (const { name, evaluation: _, ...result } of ours.checks) {
    const other = theirs.checks.find((check) => check.name === name);
    expect(other?.status, name).toBe(result.status);
    // Stored keys add to the repeats, and a query's sample comes in no set order.
    if (name === "unique key") continue;
    expect(other).toMatchObject({ expected: result.expected, actual: result.actual, failedRows: result.failedRows });
    if ("testedRows" in result) expect(other.sample.map(({ id }) => id)).toEqual(result.sample.map(({ id }) => id));
  }
  for (const { name } of theirs.checks) expect(Object.keys(statuses(ours))).toContain(name);
  if (ours.rows.dropped !== null) expect(theirs.rows).toMatchObject(ours.rows);
  return ours;
}

describe("on random batches", () => {
  const validators = [
    expectOrDrop("adult", "age between 18 and 120"),
    expectOrQuarantine("named", "name is null or length(name) > 1"),
    expectOrFail("not-root", "name is distinct from 'root'"),
    lakegate.expect("alone", "count(*) over (partition by name) = 1"),
    count("age > 100", "no-elders"),
    count("age = 99", "none-written", "batch"),
    singleResult("select max(age) from <TABLE_NAME>#40", { name: "oldest", scope: "batch" }).map((check) => ({
      ...check,
      action: "warn",
    })),
    expectAggregate("few", "count(*) < 6"),
  ];
  const often = (usual, ...rare) =>
    fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...usual) }, fc.constantFrom(...rare));
  const row = fc.record({
    id: often([1, 2, 3, 4, 5, 6n, "7"], 8, 9, 10, null),
    at: often([1, 5, 9], 2, 3, 4, null),
    age: often([20, 40, "40", 7, null], "n/a", 12.5, 99, 101),
    name: often(["Ada", "Bo", "x", "Cy"], "root", null),
    _hoodie_is_deleted: often([false, null], true),
  });

  it.each([
    ["no key", {}, ["insert", "overwrite"]],
    ["a key", { key: "id" }, ["upsert", "insert"]],
    ["a key and an ordering", { key: "id", ordering: "at" }, ["upsert", "overwrite"]],
  ])("agrees with a table that has %s", { timeout: 600_000 }, async (_, options, operations) => {
    const schema = "id bigint, at int, age int, name string not null";
    const target = await tableWith({ schema, validators, ...options }, [{ id: 1, at: 5, age: 40, name: "Ada" }]);
    const outcomes = new Set();
    const property = fc.asyncProperty(
      fc.array(row, { maxLength: 7 }),
      fc.constantFrom(...operations),
      async (rows, operation) => {
        const input = options.key ? rows : rows.map(({ _hoodie_is_deleted, ...rest }) => rest);
        outcomes.add((await expectAgreement(target, input, operation)).outcome);
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: RUNS });
    expect(outcomes.size).toBeGreaterThan(1);
  });
});

it("reads Arrow and Parquet as a write does", async () => {
  const schema = `id bigint, n smallint, price decimal(20,4), ratio float, day date, at timestamp, raw binary,
    tags array<string>, scores map<int,double>, home struct<city:string,zips:array<int>>`;
  const rows = [
    {
      id: 2n ** 53n + 1n,
      n: -3,
      price: "-1234567890123456.7891",
      ratio: 0.1,
      day: "1900-03-01",
      at: "2024-02-29T10:30:00.123456Z",
      raw: Uint8Array.of(0, 255),
      tags: ["é", null],
      scores: new Map([
        [2, 1.5],
        [1, null],
      ]),
      home: { city: "Oslo", zips: [] },
    },
    { id: 2 },
  ];
  const source = await (await tableWith({ schema }, rows)).table.snapshot();
  const path = join(tempFolder(), "rows.parquet");
  await source.toFile(path);
  const target = await tableWith({ schema, validators: [lakegate.expect("shown", "false")] });
  const { sample } = (await target.writer.insert(await Dataset.open(path))).checks[0];

  expect(sample).toHaveLength(2);
  for (const input of [rows, await source.toArrow(), readFileSync(path)]) {
    expect((await preflight(input, target.contract)).checks[0].sample).toEqual(sample);
  }
});

describe("a count of bad rows in the whole table", () => {
  const options = { schema: "id int, at int, age int", key: "id", validators: [count("age < 0", "ages")] };
  const [good, bad] = [[{ id: 2, at: 1, age: 1 }], [{ id: 1, at: 1, age: -1 }]];

  it("is settled by the batch where the table holds none", async () => {
    const target = await tableWith(options, [{ id: 1, age: 3 }]);
    expect((await expectAgreement(target, good, "upsert")).outcome).toBe("passed");
    expect((await expectAgreement(target, bad, "upsert")).outcome).toBe("rejected");
  });

  it("is not passed where the table holds one, or another engine may add one", async () => {
    const { table } = await tableWith({ ...options, validators: [] }, bad);
    await table.setContract({ validators: options.validators, fromNowOn: true });
    const open = await tableWith({ ...options, guarded: false });
    for (const contract of [await table.exportContract(), open.contract]) {
      expect(statuses(await preflight(good, contract))).toEqual({ ages: "not checked" });
    }
  });

  it("is not failed by a row that may lose to a newer stored one", async () => {
    const target = await tableWith({ ...options, ordering: "at" }, [{ id: 1, at: 2, age: 3 }]);
    const { notChecked } = await expectAgreement(target, bad, "upsert");
    expect(notChecked).toMatchObject([{ name: "ages", suspectRows: 1, sample: bad }]);
  });
});

it("casts a boolean to a timestamp as a write does", async () => {
  const validators = [expectOrFail("micro", "unix_micros(cast(flag as timestamp)) = 1")];
  const target = await tableWith({ schema: "id int, flag boolean", validators });
  expect((await expectAgreement(target, [{ id: 1, flag: true }], "insert")).outcome).toBe("passed");
});

it("refuses an empty partition value, as a write does", async () => {
  const target = await tableWith({ schema: "id int, region string", partitionBy: "region" });
  await expect(target.writer.insert([{ region: "" }])).rejects.toThrow("empty string");
  expect(statuses(await preflight([{ region: "" }], target.contract))).toEqual({ "partition values": "failed" });
});

it("computes generated columns, and binds constraints only to the rows that are stored", async () => {
  const column = (name, kind, metadata) => ({ name, type: { kind }, nullable: true, metadata });
  const schema = [
    column("id", "integer"),
    column("code", "string", { __CHAR_VARCHAR_TYPE_STRING: "varchar(2)" }),
    column("twice", "integer", { "delta.generationExpression": "id * 2" }),
  ];
  const target = await tableWith({ schema, validators: [expectOrDrop("small", "twice < 10")] });
  const batches = [[{ id: 1 }, { id: 7, code: "long" }], [{ id: 1, code: "long" }], [{ id: 1, twice: 3 }]];
  const outcomes = [];
  for (const rows of batches) outcomes.push((await expectAgreement(target, rows, "insert")).outcome);
  expect(outcomes).toEqual(["passed", "rejected", "rejected"]);
});

it("follows a write where a column's kind of value changes late in a long batch", async () => {
  const target = await tableWith({ schema: "id int, age int", validators: [expectOrDrop("age", "age >= 0")] });
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id, age: id === 4500 ? "n/a" : (id % 1000) - 1 }));
  expect((await expectAgreement(target, rows, "insert")).rows).toEqual({ input: 5000, dropped: 6, quarantined: 0 });
});

describe.each(["double", "float"])("the sign of a %s's zero", (type) => {
  const observed = (sql, scope) => singleResult(`${sql}#-0.0`, { name: `${scope}: ${sql}`, scope });
  const queries = ["min(x)", "max(-abs(x))", "percentile(x, 0)", "percentile_approx(x, array(0))[0]"].map(
    (aggregate) => `select cast(${aggregate} as string) from <TABLE_NAME>`,
  );
  const rows = [{ x: -0 }, { x: 1 }];

  it("is kept by an aggregate that picks a value", async () => {
    const validators = queries.map((sql) => observed(sql, "batch"));
    const target = await tableWith({ schema: `x ${type}`, validators });
    expect((await expectAgreement(target, rows, "insert")).outcome).toBe("passed");
  });

  it("is kept in what a commit stores for the next", async () => {
    const validators = [observed(queries[0], "table"), singleResult("select min(x) from <TABLE_NAME>#0")];
    const { writer } = await tableWith({ schema: `x ${type}`, validators }, rows);
    expect((await writer.insert([{ x: 2 }])).checks).toMatchObject([
      { evaluation: "incremental", actual: "-0.0" },
      { evaluation: "incremental", actual: 0 },
    ]);
  });
});
