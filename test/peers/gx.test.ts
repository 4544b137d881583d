import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { expect, it } from "vitest";
import { loadSuite, runSuite, saveSuite } from "../../src/expectations.ts";
import { Dataset } from "../../src/index.ts";
import { suiteOf } from "../expectations/support.ts";
import { describeWith, projectRoot, tempFolder } from "../support/environment.ts";

const gxPython = join(projectRoot, ".peers/gx/bin/python");
const run = (command, ...args) =>
  promisify(execFile)(command, args, { env: { ...process.env, GX_ANALYTICS_ENABLED: "false" }, maxBuffer: 2 ** 26 });

const sometimes = (arbitrary) => fc.option(arbitrary, { freq: 10 });
const ROW = fc.record({
  a: fc.integer({ min: 0, max: 40 }),
  b: fc.integer({ min: 0, max: 40 }),
  x: sometimes(fc.integer({ min: -500, max: 5000 }).map((value) => value ** 2 / 1024)),
  kind: sometimes(fc.constantFrom("red", "red", "green", "blue", "")),
  code: sometimes(fc.stringMatching(/^[a-cé]{1,3}[0-9]{0,2}$/)),
  day: sometimes(
    fc.constantFrom("2024-02-29", "2023-02-29", "2024-1-5", "5 May 2020", "12/31/99", "soon", "2020-13-45", "10:30"),
  ),
  doc: sometimes(fc.constantFrom('{"a":1}', '{"a":"x"}', "[]", "{}")),
});

const [a, x, kind, code, pair, both] = [
  { column: "a" },
  { column: "x" },
  { column: "kind" },
  { column: "code" },
  { column_A: "a", column_B: "b" },
  { column_list: ["a", "b"] },
];
const bounds = { min_value: 5, max_value: 30 };
const colours = { value_set: ["red", "green"] };
const ON_PANDAS = [
  ["column_to_exist", a],
  ["table_columns_to_match_ordered_list", { column_list: ["b", "a"] }],
  ["table_columns_to_match_set", { column_set: ["b", "a"], exact_match: false }],
  ["table_column_count_to_be_between", bounds],
  ["table_column_count_to_equal", { value: 3 }],
  ["table_row_count_to_be_between", { ...bounds, row_condition: 'kind != "red" & a > 3' }],
  ["table_row_count_to_equal", { value: { $PARAMETER: "2 * 250" } }],
  ["column_values_to_be_null", { ...x, mostly: 0.05 }],
  ["column_values_to_not_be_null", kind],
  ["column_values_to_be_unique", code],
  ["column_values_to_be_between", { ...x, ...bounds, strict_min: true }],
  [
    "column_values_to_be_between",
    { ...a, ...bounds, row_condition: 'col("kind")=="red"', condition_parser: "great_expectations" },
  ],
  [
    "column_values_to_be_between",
    { ...a, ...bounds, row_condition: { type: "comparison", column: { name: "b" }, operator: ">", parameter: 9 } },
  ],
  ["column_values_to_be_in_set", { ...kind, ...colours, mostly: 0.5 }],
  ["column_values_to_not_be_in_set", { ...kind, ...colours }],
  ["column_values_to_be_increasing", x],
  ["column_values_to_be_decreasing", { ...a, strictly: true }],
  ["column_value_z_scores_to_be_less_than", { ...x, threshold: 1.2 }],
  ["column_values_to_not_be_outliers", { ...x, multiplier: 0.7 }],
  ["column_values_to_not_be_outliers", { ...x, method: "std" }],
  ["column_value_lengths_to_be_between", { ...code, min_value: 2, max_value: 3 }],
  ["column_value_lengths_to_equal", { ...code, value: 3 }],
  ["column_values_to_match_regex", { ...code, regex: "^[ab]+\\d" }],
  ["column_values_to_not_match_regex", { ...code, regex: "c$" }],
  ["column_values_to_match_regex_list", { ...code, regex_list: ["a", "1"], match_on: "all" }],
  ["column_values_to_not_match_regex_list", { ...code, regex_list: ["a", "1"] }],
  ["column_values_to_match_strftime_format", { column: "day", strftime_format: "%Y-%m-%d" }],
  ["column_values_to_be_dateutil_parseable", { column: "day" }],
  ["column_values_to_be_json_parseable", code],
  [
    "column_values_to_match_json_schema",
    { column: "doc", json_schema: { type: "object", properties: { a: { type: "integer" } } } },
  ],
  ...[
    "min",
    "max",
    "mean",
    "median",
    "sum",
    "stdev",
    "unique_value_count",
    "proportion_of_unique_values",
    "proportion_of_non_null_values",
  ].map((name) => [`column_${name}_to_be_between`, { ...x, min_value: 0.5 }]),
  ...["be_in", "contain", "equal"].map((verb) => [`column_distinct_values_to_${verb}_set`, { ...kind, ...colours }]),
  ["column_most_common_value_to_be_in_set", { ...kind, ...colours }],
  [
    "column_kl_divergence_to_be_less_than",
    { ...a, partition_object: { bins: [5, 10, 30], weights: [0.3, 0.7] }, tail_weight_holdout: 0.2, threshold: 0.1 },
  ],
  ["column_pair_values_to_be_equal", pair],
  ["column_pair_values_a_to_be_greater_than_b", { ...pair, or_equal: true }],
  [
    "column_pair_values_to_be_in_set",
    {
      ...pair,
      value_pairs_set: [
        [0, 0],
        [1, 2],
        [40, 40],
      ],
    },
  ],
  ["compound_columns_to_be_unique", { column_list: ["a", "kind"] }],
  ["select_column_values_to_be_unique_within_record", both],
  ["multicolumn_values_to_be_equal", both],
  ["multicolumn_sum_to_equal", { ...both, sum_total: 40 }],
];
const ON_SQLITE = [
  [
    "column_quantile_values_to_be_between",
    {
      ...a,
      quantile_ranges: {
        quantiles: [0.25, 0.5],
        value_ranges: [
          [0, 20],
          [0, 5],
        ],
      },
    },
  ],
  ["column_values_to_match_like_pattern", { ...code, like_pattern: "a%" }],
  ["column_values_to_not_match_like_pattern", { ...code, like_pattern: "_b%" }],
  ["column_values_to_match_like_pattern_list", { ...code, like_pattern_list: ["a%", "%1"] }],
  ["column_values_to_not_match_like_pattern_list", { ...code, like_pattern_list: ["a%", "%1"] }],
  ["unexpected_rows_expectation", { unexpected_rows_query: "select * from {batch} where a > b" }],
];

/** What both engines report, with room for the last digits of a double. */
function comparable({ success, result }, ours) {
  const keys = ["element_count", "unexpected_count", "missing_count", "unexpected_percent", "observed_value"];
  const given = keys.filter((key) => (result[key] ?? null) !== null && key in ours.result);
  const close = (value) => (typeof value === "number" && !Number.isInteger(value) ? expect.closeTo(value, 6) : value);
  return { success, result: Object.fromEntries(given.map((key) => [key, close(result[key])])) };
}

describeWith(gxPython, "run scripts/install-peers", "Great Expectations", () => {
  it("loads a suite and a result that we saved, and agrees on verdicts and counts", async () => {
    const [data, suitePath, resultPath] = ["items.parquet", "suite.json", "result.json"].map((name) =>
      join(tempFolder(), name),
    );
    const schema = "a bigint, b bigint, x double, kind string, code string, day string, doc string";
    const dataset = await Dataset.from(fc.sample(ROW, { seed: 6, numRuns: 500, unbiased: true }), { schema });
    await dataset.toFile(data);
    const on =
      (engine) =>
      ([type, kwargs]) => [
        type,
        kwargs,
        { meta: { engine }, severity: "warning", notes: "A note.", description: type },
      ];
    await saveSuite(suitePath, suiteOf(...ON_PANDAS.map(on("pandas")), ...ON_SQLITE.map(on("sqlite"))));
    const ours = await runSuite(dataset, await loadSuite(suitePath));
    writeFileSync(resultPath, JSON.stringify(ours));

    const theirs = JSON.parse(
      (await run(gxPython, join(import.meta.dirname, "gx.py"), data, suitePath, resultPath)).stdout,
    );
    expect(theirs.loaded).toEqual(ours.results.map(({ success }) => success));
    expect(theirs.results).toHaveLength(ours.results.length);
    for (const [index, result] of ours.results.entries()) {
      const [other, { type }] = [theirs.results[index], result.expectation_config];
      expect
        .soft(
          [other, result].map((one) => one.exception_info.raised_exception),
          `${type} ${JSON.stringify(other.exception_info).slice(-300)}`,
        )
        .toEqual([false, false]);
      expect.soft(result, type).toMatchObject(comparable(other, result));
    }
  }, 300_000);
});
