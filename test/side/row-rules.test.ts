import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { datasetOf } from "../../src/dataset/dataset.ts";
import { fixedSource } from "../../src/engine/relation.ts";
import { Dataset, singleResult, Table } from "../../src/index.ts";
import { field } from "../../src/schema/types.ts";
import { tempFolder } from "../support/environment.ts";
import { newTable, rejection, rowsOf } from "../support/tables.ts";
import { brokenBy, errorsOf, outboxOf, plain, rule, statsOf } from "./support.ts";

const ids = async (table) => (await rowsOf(table)).map(({ id }) => Number(id));
const quiet = { statsTable: false };

describe("drop rules", () => {
  test.each(["string", "int"])("hold a null and a junk age under the right rules, in a column of %s", async (type) => {
    const hasRows = {
      kind: "query",
      name: "has rows",
      sql: "select count(id) > 0 as passed from <TABLE_NAME>",
      expect: { kind: "verdict" },
      scope: "accepted",
      action: "fail",
    };
    const table = await newTable({
      schema: `id int, age ${type}`,
      validators: [rule("known", "age is not null", "drop"), rule("sane", "age between 1 and 100", "drop"), hasRows],
    });
    const report = await table.insert([30, 25, null, 35, "invalid_age"].map((age, id) => ({ id, age })));

    expect(report.rows).toMatchObject({ input: 5, inserted: 3, dropped: 2, quarantined: 0, skipped: 0 });
    expect(report.checks).toMatchObject([
      { name: "known", status: "warned", action: "drop", failedRows: 1, testedRows: 5 },
      { name: "sane", status: "warned", failedRows: 2, sample: [{ age: null }, { age: "invalid_age" }] },
      { name: "has rows", status: "passed" },
    ]);
    expect(report.sideTablesPending).toBeUndefined();
    expect(await ids(table)).toEqual([0, 1, 3]);
    expect((await errorsOf(table)).map((row) => [row.id, row.age, brokenBy(row)])).toEqual([
      ["2", null, ["known", "sane"]],
      ["4", "invalid_age", ["sane"]],
    ]);
    const [stats, ...more] = await statsOf(table);
    expect([stats.input_count, stats.error_count, stats.output_count].map(Number)).toEqual([5, 2, 3]);
    expect(stats).toMatchObject({ error_percentage: 40, output_percentage: 60, meta_lakegate_instant: report.instant });
    expect(plain(stats.dq_status)).toMatchObject({ run_status: "Passed", row_dq: "Passed", final_query_dq: "Passed" });
    expect([more, outboxOf(table)]).toEqual([[], []]);
  });

  test("remove a row with a null key, beside a warning that only counts", async () => {
    const table = await newTable({
      schema: "CustomerID int not null, Product string",
      key: "CustomerID",
      validators: [rule("customer", "CustomerID is not null", "drop"), rule("product", "Product is not null", "warn")],
      ...quiet,
    });
    const rows = [{ CustomerID: 1, Product: "a" }, { CustomerID: null, Product: null }, { CustomerID: 3 }];
    const report = await table.upsert(rows);
    expect(report.rows).toMatchObject({ input: 3, inserted: 2, dropped: 1 });
    expect(report.checks.map(({ name, failedRows }) => [name, failedRows])).toEqual([
      ["customer", 1],
      ["product", 2],
    ]);
    expect((await errorsOf(table)).map(brokenBy)).toEqual([["customer", "product"]]);
    expect(await table.upsert([{ Product: "b" }])).toMatchObject({ outcome: "committed", rows: { dropped: 1 } });
  });

  test("leave a key's older row to win, and skip delete markers", async () => {
    const table = await newTable({ key: "id", validators: [rule("positive", "x > 0", "drop")], ...quiet });
    await table.upsert([
      { id: 1, x: 1 },
      { id: 2, x: 1 },
    ]);
    const { rows } = await table.upsert([
      { id: 1, x: 5 },
      { id: 1, x: -1 },
      { id: 2, _hoodie_is_deleted: true },
    ]);
    expect(rows).toMatchObject({ input: 3, updated: 1, deleted: 1, dropped: 1, skipped: 0 });
    expect(await rowsOf(table)).toMatchObject([{ x: 5 }]);
  });

  test("do not excuse a dropped row from a rule that fails the write, which then holds nothing", async () => {
    const table = await newTable({ validators: [rule("a", "x > 0", "drop"), rule("b", "x > -5", "fail")] });
    await rejection(table.insert([{ x: 1 }, { x: -1 }, { x: -9 }]));
    expect(existsSync(`${table.location}_error`)).toBe(false);
    expect(await statsOf(table)).toMatchObject([{ meta_lakegate_outcome: "rejected", output_percentage: 0 }]);
  });
});

test("a row is quarantined once, under only the rules that it broke, and NULL breaks a rule", async () => {
  const validators = [
    rule("a", "a > 0", "quarantine", { tag: "it's", description: "back\\slash" }),
    rule("b", "b > 0", "quarantine"),
    rule("c", "c > 0", "warn", { copiesWarned: true }),
  ];
  const table = await newTable({ schema: "id int, a int, b int, c int", validators, ...quiet });
  const report = await table.insert([
    { id: 1, a: -1, b: 1, c: 1 },
    { id: 2, c: 1 },
    { id: 3, a: 1, b: 1, c: 0 },
  ]);
  expect(report.rows).toMatchObject({ inserted: 1, quarantined: 2 });
  const held = await errorsOf(table);
  expect(held.map((row) => [row.meta_lakegate_status, brokenBy(row)])).toEqual([
    ["quarantined", ["a"]],
    ["quarantined", ["a", "b"]],
    ["warned", ["c"]],
  ]);
  expect(plain(held[0].meta_row_dq_results[0])).toMatchObject({
    tag: "it's",
    description: "back\\slash",
    status: "fail",
  });
});

test.each([
  [{ action: "fail", tolerates: { rows: 2 } }, "passed", 2, 5],
  [{ action: "fail", tolerates: { share: 0.39 } }, "failed", 2, 5],
  [{ action: "drop", failsAbove: { share: 0.4 } }, "warned", 2, 5],
  [{ action: "drop", failsAbove: { rows: 1 } }, "failed", 2, 5],
  [{ action: "warn", nullPasses: true }, "warned", 1, 5],
  [{ action: "warn", among: "x is not null", failsAbove: { share: 0.24 } }, "failed", 1, 4],
  [{ predicate: "count(*) over (partition by x) = 1" }, "failed", 2, 5],
  [{ predicate: "cast(x as bigint) * 9223372036854775807 > 0" }, "error", null, undefined],
])("a rule with %j is %s", async (fields, status, failedRows, testedRows) => {
  const validators = [{ ...rule("r", "x > 0"), ...fields }, rule("other", "id >= 0")];
  const table = await newTable({ validators, dryRun: true });
  const write = table.insert([1, 2, 2, -1, null].map((x, id) => ({ id, x })));
  const [result, other] = (await write.catch((error) => error.report)).checks;
  expect([result.status, result.failedRows, result.testedRows]).toEqual([status, failedRows, testedRows]);
  expect(other.status).toBe("passed");
  expect(existsSync(table.location)).toBe(false);
});

test("100 rules read the batch as often as one does", async () => {
  const readsBy = async (count) => {
    const validators = Array.from({ length: count }, (_, n) => rule(`r${n}`, `x <> ${n}`, "drop"));
    const table = await newTable({ schema: "x bigint", validators, ...quiet });
    const statements = [];
    const numbered = "SELECT range AS x, range AS __lakegate_row FROM range(54321)";
    const relation = fixedSource([field("x", "long")], numbered);
    const parts = async (session) => {
      const run = session.run.bind(session);
      session.run = (statement) => statements.push(statement) && run(statement);
      return [{ relation, numbered, rowCount: 54321, origin: "typed", label: "numbers" }];
    };
    expect((await table.insert(datasetOf(relation, { parts }))).rows.dropped).toBe(count);
    const reads = statements.filter((statement) => statement.includes("range(54321)"));
    return { reads: reads.length, judging: reads.filter((statement) => /<>|!=/.test(statement)).length };
  };
  const one = await readsBy(1);
  expect(one.judging).toBe(1);
  expect(await readsBy(100)).toEqual(one);
});

describe("a value that does not convert", () => {
  test("fails the write unless it is to be held, and a sensitive one is not shown", async () => {
    const table = await newTable({ schema: "id int, n int, ssn int", key: "id", sensitive: "ssn", ...quiet });
    const rows = [
      { id: 1, n: 12.7 },
      { id: "x", n: 1 },
      { id: 3, n: 1 },
      { id: 4, ssn: "secret" },
    ];
    await expect(table.upsert(rows)).rejects.toMatchObject({ kind: "invalid", detail: 'The value is "12.7".' });
    await expect(table.upsert(rows.slice(3))).rejects.toMatchObject({ column: "ssn", detail: undefined });
    const report = await table.upsert(rows, { onUnconvertible: "hold" });
    expect(report.rows).toMatchObject({ inserted: 1, quarantined: 3 });
    expect(JSON.stringify(report)).not.toContain("secret");
    expect(
      (await errorsOf(table)).map((row) => [row.id, row.n, row.meta_lakegate_unconvertible, brokenBy(row)]),
    ).toEqual([
      ["1", "12.7", ["n"], ["convertible values"]],
      ["x", "1", ["id"], ["convertible values"]],
      ["4", null, ["ssn"], ["convertible values"]],
    ]);
  });

  test("is held even if Spark would let it pass, and is refused if there is nowhere to hold it", async () => {
    const options = { schema: "id int, n int", validators: [rule("positive", "n > 0", "drop")], ...quiet };
    const rows = [{ id: 1, n: "12.7" }];
    expect((await (await newTable(options)).insert(rows)).rows).toMatchObject({ inserted: 0, quarantined: 1 });
    await expect((await newTable({ ...options, errorTable: false })).insert(rows)).rejects.toThrow(/would be lost/);
  });
});

test("a partial update's merged row is judged, and its input rows are held", async () => {
  const validators = [rule("ordered", "low <= high", "quarantine"), rule("keyed", "id is not null", "drop")];
  const table = await newTable({ schema: "id int, low int, high int", key: "id", validators, ...quiet });
  await table.upsert([1, 2, 3].map((id) => ({ id, low: 1, high: 5 })));
  const changes = [
    { id: 1, low: 9 },
    { id: 1, high: 7 },
    { id: 2, low: 3 },
    { id: 3, low: "junk" },
    { low: 1, high: 2 },
  ];
  const report = await table.upsert(changes, { partial: true });
  expect(report.rows).toMatchObject({ input: 5, updated: 1, quarantined: 3, dropped: 1, skipped: 0 });
  expect((await rowsOf(table)).map(({ low, high }) => [low, high])).toEqual([
    [1, 5],
    [3, 5],
    [1, 5],
  ]);
  expect((await errorsOf(table)).map(({ id, low, high }) => [id, low, high])).toEqual([
    ["1", "9", null],
    ["1", null, "7"],
    ["3", "junk", null],
    [null, "1", "2"],
  ]);
});

test("a rule reads a view that the writer was given, at its newest version, and is refused without it", async () => {
  const limits = await newTable({});
  await limits.insert([{ v: 5 }]);
  const validators = [rule("within", "x <= (select max(v) from lim)", "drop")];
  const table = await newTable({ validators, views: { LIM: limits.location }, ...quiet });
  expect((await table.insert([{ x: 1 }, { x: 9 }])).rows).toMatchObject({ inserted: 1, dropped: 1 });
  await limits.insert([{ v: 10 }]);
  expect((await table.insert([{ x: 9 }])).rows.inserted).toBe(1);
  await expect((await Table.open(table.location)).insert([{ x: 1 }])).rejects.toThrow(/"within" reads "lim"/);
  const given = await Table.open(table.location, { views: { lim: await Dataset.from([{ v: 0 }]) } });
  expect((await given.insert([{ x: 1 }])).rows.dropped).toBe(1);
  expect((await given.validate()).checks).toMatchObject([{ failedRows: 2 }]);
});

test("plain validators make no side tables", async () => {
  const folder = tempFolder();
  const validators = [singleResult("select count(*) from <TABLE_NAME> where x < 0#0"), rule("r", "x < 9")];
  const table = await Table.create(join(folder, "t"), { validators });
  await table.insert([{ x: 1 }]);
  await rejection(table.insert([{ x: -1 }]));
  expect(readdirSync(folder)).toEqual(["t"]);
});

test("a large partial update of new keys is judged too", async () => {
  const table = await newTable({ key: "id", validators: [rule("r", "id > 0")] });
  const rows = Array.from({ length: 20_000 }, (_, id) => ({ id }));
  expect((await rejection(table.upsert(rows, { partial: true }))).report.checks).toMatchObject([{ failedRows: 1 }]);
});
