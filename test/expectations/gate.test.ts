import { join } from "node:path";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { suite } from "../../src/expectations.ts";
import { resolveOptions, Table } from "../../src/index.ts";
import { toleratedShare } from "../../validators/expectations/gate.ts";
import { tempFolder } from "../support/environment.ts";
import { suiteOf } from "./support.ts";

const AGES = ["column_values_to_be_between", { column: "age", min_value: 0, max_value: 120 }];
const person = (id, age = 30, name = `p${id}`) => ({ id, age, name });
const statuses = ({ checks }) => checks.map(({ status }) => status);
const reportOf = (writing) => writing.catch((error) => error.report ?? Promise.reject(error));

/** The writer is given nothing: it enforces what the table stores. */
async function gated(validators) {
  const location = join(tempFolder(), "people");
  await (await Table.create(location, { key: ["id"], schema: "id int, age int, name string", validators })).close();
  const table = await Table.open(location);
  onTestFinished(() => table.close());
  return table;
}

it("judges values in the batch, and the rest on the table without reading it", async () => {
  const table = await gated(
    suite(
      suiteOf(
        AGES,
        ["column_values_to_be_unique", { column: "name" }],
        ["column_mean_to_be_between", { column: "age", max_value: 40 }],
        ["table_row_count_to_be_between", { max_value: 4 }],
        ["column_distinct_values_to_contain_set", { column: "age", value_set: [30] }],
        ["column_to_exist", { column: "age" }],
      ),
    ),
  );
  await table.upsert([person(1), person(2)]);
  const { checks } = await table.upsert([person(3)]);
  expect(checks.map(({ evaluation }) => evaluation)).toEqual(["batch", ...Array(5).fill("incremental")]);
  const report = await reportOf(table.upsert([person(4, 200), person(5, 30, "p1")]));
  expect(statuses(report)).toEqual(["failed", "failed", "failed", "failed", "passed", "passed"]);
  expect(report.checks[1].sample.map(({ id }) => id).sort()).toEqual([1, 5]);
  expect(await (await table.snapshot()).count()).toBe(3);
});

it("stores a sentence and the expectation with each check", () => {
  const kwargs = { ...AGES[1], mostly: 0.9, row_condition: "id > 1" };
  const [first, second] = suite(suiteOf([AGES[0], kwargs], [...AGES, { description: "Ages are human." }]));
  expect(first).toMatchObject({
    name: "test: expect_column_values_to_be_between(age)",
    description: "age must be between 0 and 120, at least 90% of the time, where id > 1.",
  });
  expect(JSON.parse(first.labels.expectation).kwargs).toEqual({ ...kwargs, condition_parser: "pandas" });
  expect(second).toMatchObject({ name: `${first.name} #2`, description: "Ages are human." });
});

it.each([
  ["drop", "dropped"],
  ["quarantine", "quarantined"],
])("can %s unexpected rows", async (action, count) => {
  const table = await gated(
    suite(suiteOf(AGES, ["column_max_to_be_between", { column: "age", max_value: 120 }]), { action }),
  );
  expect((await table.upsert([person(1), person(2, 200), person(3, null)])).rows).toMatchObject({
    inserted: 2,
    [count]: 1,
  });
});

it.each([
  [undefined, "committed", "warned"],
  ["warning", "rejected", "failed"],
])("blocks from %s", async (blockFrom, outcome, status) => {
  const json = suiteOf(
    [...AGES, { severity: "warning" }],
    ["table_row_count_to_equal", { value: 9 }, { severity: "info" }],
  );
  const report = await reportOf((await gated(suite(json, { blockFrom }))).upsert([person(1, 200)]));
  expect([report.outcome, ...statuses(report)]).toEqual([outcome, status, "warned"]);
});

it("judges the rows that the scope names", async () => {
  const json = suiteOf([AGES[0], { ...AGES[1], mostly: 0.5 }], ["table_row_count_to_be_between", { max_value: 1 }]);
  const secondWrite = async (scope) => {
    const table = await gated(suite(json, { scope }));
    await table.upsert([person(1)]);
    return statuses(await reportOf(table.upsert([person(2, 200)])));
  };
  expect(await secondWrite("table")).toEqual(["passed", "failed"]);
  expect(await secondWrite("input")).toEqual(["failed", "passed"]);
  expect(() => suite(json, { scope: "table", action: "drop" })).toThrow("does not go with");
});

it("judges order and spread within the incoming rows", async () => {
  const age = { column: "age" };
  const json = suiteOf(
    ["column_values_to_be_increasing", age],
    ["column_values_to_not_be_outliers", age],
    ["column_value_z_scores_to_be_less_than", { ...age, threshold: 1.5 }],
  );
  const table = await gated(suite(json));
  const report = await reportOf(table.upsert([31, 30, 32, 33, 99].map((years, id) => person(id, years))));
  expect(report.checks.map(({ sample }) => sample.map(({ id }) => id))).toEqual([[1], [4], [4]]);
});

it("stores now() as the clock, and not as its reading", () => {
  const [{ predicate }] = suite(
    suiteOf([AGES[0], { column: "at", min_value: { $PARAMETER: "now() - timedelta(days=1)" } }]),
  );
  expect(predicate).toContain("unix_millis(now()) + -86400000L");
});

it("tolerates exactly the shares that GX's `mostly` does", () => {
  const share = fc
    .tuple(fc.integer({ min: 1, max: 1000 }), fc.nat())
    .map(([whole, part]) => [part % (whole + 1), whole]);
  fc.assert(
    fc.property(
      share,
      fc.integer({ min: 1, max: 1000 }),
      fc.integer({ min: -1, max: 1 }),
      ([kept, whole], times, more) => {
        const [mostly, tested, failed] = [kept / whole, whole * times, (whole - kept) * times + more];
        fc.pre(failed >= 0 && failed <= tested);
        expect(failed / tested <= toleratedShare(mostly)).toBe((tested - failed) / tested >= mostly);
      },
    ),
    { seed: 6, numRuns: 5000 },
  );
});

it("refuses a broken expectation by its place, and comes through resolveOptions", async () => {
  expect(() => suite(suiteOf(AGES, [AGES[0], { colum: "age" }]))).toThrow(/Expectation 2 of test.*"colum"/);
  expect((await resolveOptions({ suites: [suiteOf(AGES)] })).validators).toEqual(suite(suiteOf(AGES)));
});
