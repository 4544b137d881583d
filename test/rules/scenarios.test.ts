import { describe, expect, it } from "vitest";
import {
  allowedValues,
  Dataset,
  expectAllOrQuarantine,
  expectOrDrop,
  hasFormat,
  loadRules,
  validate,
} from "../../src/index.ts";
import { example } from "../cli/support.ts";
import { saved } from "../support/environment.ts";
import { newTable, rejection, rowsOf } from "../support/tables.ts";
import { brokenRules, resultFor, rule, sideRows, statsCounts } from "./support.ts";

const ids = async (table, id = "id") => (await rowsOf(table, id)).map((row) => Number(row[id]));
const gated = async (rules, options) => newTable({ ...options, validators: await loadRules(rules) });

describe("the quickstarts", () => {
  it.each(["string", "int"])("Spark Expectations', with age as %s", async (type) => {
    const validators = await loadRules(example("rules/people.yaml"), { table: "people", env: "prod" });
    const table = await newTable({ schema: `id int, name string, age ${type}`, validators });
    await table.insert(await Dataset.open(example("rules/people.csv")));
    expect(await ids(table)).toEqual([1, 2, 4]);
    expect(await brokenRules(table)).toEqual([
      [3, ["age_present", "age_plausible"]],
      [5, expect.arrayContaining(["age_plausible"])],
    ]);
    expect(await statsCounts(table)).toEqual([[5, 2, 3]]);
  });

  it("DLT's, which counts a warning on a dropped row too", async () => {
    const table = await gated(example("rules/sales.sql"));
    const report = await table.insert(await Dataset.open(example("rules/sales.csv")));
    expect(await ids(table, "OrderID")).toEqual([1, 3, 5]);
    expect(report.rows).toMatchObject({ input: 5, inserted: 3, dropped: 2 });
    expect(report.checks).toMatchObject([
      { name: "has_customer", action: "drop", failedRows: 2, testedRows: 5 },
      { name: "has_product", action: "warn", status: "warned", failedRows: 2, testedRows: 5 },
    ]);
  });
});

describe("pitfalls of other rule engines", () => {
  it("counts a rule's failures over every input file", async () => {
    const table = await gated([rule("present", "x IS NOT NULL")]);
    await table.insert({ files: [saved("a.csv", "id,x\n1,\n2,\n"), saved("b.csv", "id,x\n3,\n4,\n")] });
    const summary = "row_dq_res_summary[0]['failed_row_count']";
    const [stats] = await sideRows(table, "stats", `select error_count, ${summary} from <TABLE_NAME>`);
    expect(Object.values(stats).map(Number)).toEqual([4, 4]);
    expect(await ids(table)).toEqual([1, 2, 3, 4]);
    expect(await brokenRules(table)).toHaveLength(4);
  });

  it("shows target rules the rows after the drop, and source rules those before", async () => {
    const target = { action_if_failed: "fail", enable_for_source_dq_validation: false };
    const table = await gated([
      rule("positive", "id > 0", { action_if_failed: "drop" }),
      rule("least", "min(id) > 0", { rule_type: "agg_dq", ...target }),
      rule("one", "(select count(*) from people_view) = 1", { rule_type: "query_dq", ...target }),
      rule("watch", "min(id) > 0", { rule_type: "agg_dq" }),
    ]);
    const report = await table.insert([{ id: 1 }, { id: -1 }]);
    expect(await ids(table)).toEqual([1]);
    expect(resultFor(report, "watch (source)")).toMatchObject({ status: "warned", actual: -1 });
    expect(resultFor(report, "watch (target)")).toMatchObject({ status: "passed", actual: 1 });
    await rejection(table.insert([{ id: -1 }]));
  });

  it("does the same for a dataset that is only validated", async () => {
    const validators = await loadRules([
      rule("first", "row_number() over (partition by id order by 1) = 1", { action_if_failed: "drop" }),
      rule("positive", "id > 0", { action_if_failed: "quarantine" }),
      rule("rows", "count(*) > 0", { rule_type: "agg_dq" }),
    ]);
    const { checks } = await validate(await Dataset.from([{ id: 1 }, { id: 1 }, { id: -1 }]), { validators });
    expect(checks.map(({ actual }) => actual)).toEqual([1, 1, 3, 1]);
  });

  it("names a table that no rule matches", async () => {
    await expect(loadRules([rule("r", "x > 0", { table_name: "a" })], { table: "b" })).rejects.toThrow(
      "No rule matches the table b. The rules are for a.",
    );
  });

  it("takes a row rule whose sub-query holds an aggregate", async () => {
    const views = { lim: await Dataset.from([{ v: 5 }]) };
    const table = await gated([rule("r", "id <= (select max(v) from lim)", { action_if_failed: "drop" })], { views });
    await table.insert([{ id: 1 }, { id: 9 }]);
    expect(await ids(table)).toEqual([1]);
  });

  it("keeps a query rule's text and fractions", async () => {
    const fields = { rule_type: "query_dq", table_name: "t", enable_for_target_dq_validation: false };
    const table = await gated([
      rule("g", "(select max(g) from t) == 'EU'", fields),
      rule("x", "(select max(x) from t) > 0.5", fields),
    ]);
    expect((await table.insert([{ g: "EU", x: 0.75 }])).checks).toMatchObject([
      { status: "passed", actual: "EU", expected: "== 'EU'" },
      { status: "passed", actual: 0.75, expected: "> 0.5" },
    ]);
    const sides = "source_dq_actual_outcome as actual, source_dq_expected_outcome as expected";
    expect(await sideRows(table, "stats_detailed", `select ${sides} from <TABLE_NAME> order by rule`)).toEqual([
      { actual: "EU", expected: "== 'EU'" },
      { actual: "0.75", expected: "> 0.5" },
    ]);
  });

  it("refuses a UUID with a line break after it, which a user's $ accepts as in Spark", async () => {
    const uuid = "0190c8a2-7b3c-7def-8123-456789abcdef";
    const validators = [hasFormat("u", "uuid", { action: "warn" }), expectOrDrop("own", "u rlike '^[0-9a-f-]+$'")];
    const { checks } = await (await newTable({ validators })).insert([{ u: `${uuid}\n` }, { u: uuid }]);
    expect(checks.map(({ failedRows }) => failedRows)).toEqual([1, 0]);
  });

  it("allows a listed value that holds a quote", async () => {
    const table = await newTable({ validators: [allowedValues("s", ["it's", "a\\b"])] });
    await table.insert([{ s: "it's" }, { s: "a\\b" }]);
    await rejection(table.insert([{ s: "its" }]));
  });

  it("drops, counts and holds a row whose compared columns are NULL", async () => {
    const table = await newTable({ schema: "id int, a int, b int", validators: [expectOrDrop("r", "a > b")] });
    const report = await table.insert([{ id: 1, a: null, b: null }]);
    expect([report.rows.dropped, report.checks[0].failedRows]).toEqual([1, 1]);
    expect(await brokenRules(table)).toEqual([[1, ["r"]]]);
  });

  it("quarantines a row once, under only the rule that it broke", async () => {
    const table = await newTable({ validators: [expectAllOrQuarantine({ first: "a > 0", second: "b > 0" })] });
    await table.insert([{ id: 1, a: -1, b: 1 }]);
    expect(await (await table.snapshot()).count()).toBe(0);
    expect(await brokenRules(table)).toEqual([[1, ["first"]]]);
  });
});

it("only alerts on error_drop_threshold", async () => {
  const fields = { action_if_failed: "drop", enable_error_drop_alert: true, error_drop_threshold: 1 };
  const table = await gated([rule("r", "id > 0", fields)]);
  expect((await table.insert([{ id: 1 }, { id: -1 }])).outcome).toBe("committed");
});
