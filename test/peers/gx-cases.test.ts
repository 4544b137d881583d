/** Great Expectations' own test definitions and suite files. The README beside them says how to read them. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadSuite, runSuite, suite } from "../../src/expectations.ts";
import { Dataset, validate } from "../../src/index.ts";
import { describeWith, sharedCases } from "../support/environment.ts";

const folder = join(sharedCases, "gx");
const TYPES = [
  [/^(bigint|long)/i, "bigint"],
  [/^int/i, "int"],
  [/^(double|float|numeric|real)/i, "double"],
  [/^(timestamp|datetime)/i, "timestamp_ntz"],
  [/^date/i, "date"],
  [/^bool/i, "boolean"],
  [/^(text|string|varchar|null)/i, "string"],
];

function typeOf(declared, values) {
  if (declared) return TYPES.find(([pattern]) => pattern.test(declared))[1];
  const kinds = new Set(values.filter((value) => value !== null).map((value) => typeof value));
  if (kinds.has("string")) return "string";
  return kinds.has("boolean") ? "boolean" : values.every((value) => Number.isInteger(value ?? 0)) ? "bigint" : "double";
}

function cellOf(value, type) {
  if (value === null) return null;
  if (type === "string") return String(value);
  if (type === "timestamp_ntz")
    return /^\d{4}-/.test(value) ? value.slice(0, 19) : new Date(`${value} UTC`).toISOString().slice(0, 19);
  return type === "boolean" || type === "date" ? value : Number(value);
}

function datasetOf(data, schemas = {}, indexed = false) {
  const declared = schemas.postgresql ?? schemas.spark ?? schemas.sqlite ?? {};
  const { length } = Object.values(data)[0];
  const all = { ...data, ...(indexed && { pk_index: Array.from({ length }, (_, index) => index) }) };
  const columns = Object.entries(all).map(([name, values]) => [name, typeOf(declared[name], values), values]);
  const rows = Array.from({ length }, (_, index) =>
    Object.fromEntries(columns.map(([name, type, values]) => [name, cellOf(values[index] ?? null, type)])),
  );
  return Dataset.from(rows, { schema: columns.map(([name, type]) => `\`${name}\` ${type}`).join(", ") });
}

function appliesToSql({ only_for, suppress_test_for = [] }) {
  const names = (list) => list.includes("postgresql") || list.includes("sqlalchemy");
  return (!only_for || names(only_for)) && !names(suppress_test_for ?? []);
}

/** Those of other engines that are about row conditions or type names, unless they assert what only that engine has. */
function isPortable(type, { in: kwargs, out, only_for }) {
  if (kwargs.row_condition) return true;
  const storesBooleansAsNumbers = [kwargs.type_, ...(kwargs.type_list ?? [])].includes("TINYINT");
  const isPerValue = out.unexpected_list?.length > 0;
  // Spark's schema for this data has a float where the one used here has a double.
  const needsSparkSchema = only_for?.includes("spark") && JSON.stringify(kwargs).includes("FloatType");
  const asksPandasForZone = kwargs.column === "datetime_tz" && kwargs.type_ === "datetime64";
  return (
    /_type/.test(type) &&
    !storesBooleansAsNumbers &&
    !isPerValue &&
    !asksPandasForZone &&
    (!needsSparkSchema || "spark")
  );
}

function approximately(value, tolerance) {
  if (typeof value === "number")
    return expect.closeTo(value, -Math.log10(2 * Math.max(1e-7, Math.abs(value) * tolerance)));
  if (Array.isArray(value)) return value.map((item) => approximately(item, tolerance));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, approximately(item, tolerance)]));
}

const sorted = (list) =>
  list
    .map((item) =>
      JSON.stringify(item, (_, value) =>
        value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
      ),
    )
    .sort();

function assertOutcome(type, { out, tolerance = 0 }, { success, result, exception_info }) {
  if (out.traceback_substring) return expect(exception_info.raised_exception).toBe(true);
  expect(exception_info.exception_message).toBeNull();
  if ("success" in out) expect(success).toBe(out.success);
  // Types are reported by Lakegate's names, and for the column as a whole.
  if (/_type/.test(type)) return undefined;
  const wanted = { ...out.result, ...out };
  if (type === "unexpected_rows_expectation") wanted.observed_value = Number.parseInt(wanted.observed_value, 10);
  for (const key of ["observed_value", "details"].filter((name) => name in wanted && (name in out || name in result))) {
    // These cases allow for engines that estimate quantiles.
    if (/quantile/.test(type))
      expect(result[key].values).toEqual(wanted[key].values.map((value) => expect.closeTo(value, 1)));
    else expect(result[key]).toEqual(approximately(wanted[key], tolerance));
  }
  for (const key of ["expected_partition", "observed_partition"].filter((name) => name in out)) {
    expect(result.details[key]).toEqual(approximately(out[key], tolerance));
  }
  for (const key of Object.keys(out.result ?? {}).filter(
    (name) => name in result && !["observed_value", "details"].includes(name),
  )) {
    expect(result[key], key).toEqual(approximately(out.result[key], tolerance));
  }
  for (const key of ["unexpected_list", "unexpected_index_list"].filter((name) => out[name])) {
    expect(sorted(result[key]), key).toEqual(sorted(out[key]));
  }
  if (out.value_counts) expect(result.details.value_counts).toEqual(expect.arrayContaining(out.value_counts));
  return undefined;
}

const cases = (existsSync(folder) ? readdirSync(folder) : [])
  .filter((name) => name.endsWith(".json"))
  .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")))
  .flatMap(({ expectation_type: type, datasets }) =>
    datasets.flatMap((data, place) =>
      data.tests.map((test, index) => {
        const isSql = appliesToSql(data) && appliesToSql(test);
        return {
          type,
          data,
          test,
          isSql,
          portable: !isSql && isPortable(type, test),
          title: `${type} ${place}.${index} ${test.title}`,
        };
      }),
    ),
  );

describeWith(folder, "it holds other projects' test data", "Great Expectations' cases", () => {
  it("are all here", () => expect(cases.filter(({ isSql }) => isSql)).toHaveLength(309));

  it.each(cases.filter(({ isSql, portable }) => isSql || portable))(
    "$title",
    async ({ type, data, test, portable }) => {
      const [first, ...others] = Array.isArray(data.data) ? data.data : [data];
      const indexed = "unexpected_index_list" in test.out;
      let dataset = await datasetOf(first.data, data.schemas, indexed);
      if (portable === "spark") dataset = dataset.sql("select float(y) as y from <TABLE_NAME>");
      const views = {};
      for (const other of others) views[other.dataset_name] = await datasetOf(other.data);
      const resultFormat = test.in.result_format ?? {
        result_format: "COMPLETE",
        unexpected_index_column_names: indexed ? ["pk_index"] : [],
      };
      const json = { expectations: [{ type, kwargs: test.in }] };
      const { results } = await runSuite(dataset, json, { resultFormat, views });
      assertOutcome(type, test, results[0]);

      const gate = async () => (await validate(dataset, { validators: suite(json), views })).passed;
      if (test.out.traceback_substring) await expect(gate()).rejects.toThrow();
      else expect(await gate(), "as a gate").toBe(results[0].success);
    },
  );

  const load = (name) => loadSuite(join(folder, "suites", `${name}.json`));

  it.each([
    ["v1-titanic", 10],
    ["v1-profiler-output", 43],
  ])("compiles the suite %s", async (name, count) => {
    expect(suite(await load(name))).toHaveLength(count);
  });

  it("compiles the suites that have parameters", async () => {
    const titanic = await load("v0-titanic-parameters");
    const names = [...JSON.stringify(titanic).matchAll(/"\$PARAMETER":"([^"]+)"/g)].map(([, name]) => [name, 1]);
    expect(suite(titanic, { parameters: Object.fromEntries(names) })).toHaveLength(10);
    const urn =
      "urn:great_expectations:validations:source_patient_data.default:expect_table_row_count_to_equal.result.observed_value";
    const [check] = suite(await load("v0-urn-expression"), { parameters: { [urn]: 105 } });
    expect(check.description).toBe("The number of distinct values of x must be between 94 and 115.");
  });

  it("names the obsolete argument in the insurance suite, and only that", async () => {
    const insurance = await load("v0-insurance");
    expect(() => suite(insurance)).toThrow('"values_set" is not one of its arguments');
    const expectations = insurance.expectations.filter(({ kwargs }) => !("values_set" in kwargs));
    expect(suite({ ...insurance, expectations })).toHaveLength(76);
  });
});
