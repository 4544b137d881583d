/** Every expectation, with arguments that fail and a change to them that passes, as a suite run and as a gate. */

import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { Batch, runSuite, suite } from "../../src/expectations.ts";
import { validate } from "../../src/index.ts";
import { CORE } from "../../validators/expectations/registry.ts";
import { rows, suiteOf } from "./support.ts";

const NAMES = ["id", "n", "m", "x", "s", "day", "doc", "at"];
const [n, s, x, pair, both] = [
  { column: "n" },
  { column: "s" },
  { column: "x" },
  { column_A: "n", column_B: "m" },
  { column_list: ["n", "m"] },
];
const ids = (...list) => ({ ids: list });
const seen = (observed_value) => ({ observed_value });
const quantiles = (max) => ({
  quantile_ranges: {
    quantiles: [0.5, 1],
    value_ranges: [
      [2, 2],
      [null, max],
    ],
  },
});

const CASES = [
  ["column_to_exist", { ...n, column_index: 0 }, {}, { column_index: 1 }],
  ["table_columns_to_match_ordered_list", { column_list: NAMES.toReversed() }, seen(NAMES), { column_list: NAMES }],
  ["table_columns_to_match_set", { column_set: ["N"] }, seen(NAMES.toSorted()), { exact_match: false }],
  ["table_column_count_to_be_between", { max_value: 7 }, seen(8), { max_value: 8 }],
  ["table_column_count_to_equal", { value: 7 }, seen(8), { value: 8 }],
  ["table_row_count_to_be_between", { min_value: 5, strict_min: true }, seen(5), { strict_min: false }],
  ["table_row_count_to_equal", { value: 0 }, seen(5), { value: 5 }],
  [
    "table_row_count_to_equal_other_table",
    { other_table_name: "few" },
    seen({ self: 5, other: 2 }),
    { row_condition: "id > 3" },
  ],
  ["column_values_to_be_of_type", { ...n, type_: "int64" }, seen("int"), { type_: "IntegerType()" }],
  ["column_type_to_be", { ...s, type_: "DATE" }, seen("string"), { type_: "VARCHAR(20)" }],
  [
    "column_values_to_be_in_type_list",
    { ...x, type_list: ["str", "odd"] },
    seen("double"),
    { type_list: ["odd", "float"] },
  ],
  ["column_values_to_be_null", { column: "m" }, ids(1, 2, 3), { mostly: 0.4 }],
  ["column_values_to_not_be_null", n, ids(5), { mostly: 0.8 }],
  ["column_values_to_be_unique", n, ids(2, 3), { column: "day" }],
  [
    "column_values_to_be_between",
    { column: "day", max_value: "2024-01-03" },
    ids(4),
    { max_value: "2024-01-04T00:00:00" },
  ],
  ["column_values_to_be_in_set", { ...n, value_set: [1, "2"] }, ids(4), { value_set: null }],
  ["column_values_to_not_be_in_set", { ...n, value_set: [1, null] }, ids(1), { value_set: [] }],
  ["column_values_to_be_increasing", { ...n, strictly: true }, ids(3), { strictly: false }],
  ["column_values_to_be_decreasing", n, ids(2, 4), { row_condition: "n == 2" }],
  ["column_value_z_scores_to_be_less_than", { ...x, threshold: 1.7 }, ids(5), { threshold: 1.8 }],
  ["column_values_to_not_be_outliers", x, ids(5), { method: "std", multiplier: 2 }],
  ["column_value_lengths_to_be_between", { ...s, min_value: 3 }, ids(1), { min_value: 2, max_value: 4 }],
  ["column_value_lengths_to_equal", { ...s, value: 3 }, ids(1, 4), { mostly: 0.5 }],
  ["column_values_to_match_regex", { ...s, regex: "^(?P<first_one>a)b{,1}$" }, ids(2, 3, 4), { regex: "b|z" }],
  ["column_values_to_not_match_regex", { ...s, regex: "c$" }, ids(2, 3), { regex: "C" }],
  [
    "column_values_to_match_regex_list",
    { ...s, regex_list: ["a", "z"], match_on: "all" },
    ids(1, 2, 3, 4),
    { match_on: "any" },
  ],
  ["column_values_to_not_match_regex_list", { ...s, regex_list: ["q", "z"] }, ids(4), { regex_list: ["q"] }],
  ["column_values_to_match_like_pattern", { ...s, like_pattern: "ab_" }, ids(1, 4), { like_pattern: "%" }],
  ["column_values_to_not_match_like_pattern", { ...s, like_pattern: "%!_%", escape: "!" }, ids(4), { escape: null }],
  ["column_values_to_match_like_pattern_list", { ...s, like_pattern_list: ["a%", "X%"] }, ids(4), { mostly: 0.75 }],
  ["column_values_to_not_match_like_pattern_list", { ...s, like_pattern_list: ["ab", "q"] }, ids(1), { mostly: 0.75 }],
  [
    "column_values_to_match_strftime_format",
    { column: "at", strftime_format: "%Y-%m-%d" },
    ids(2, 3),
    { mostly: 1 / 3 },
  ],
  ["column_values_to_be_dateutil_parseable", { column: "at" }, ids(2), { mostly: 2 / 3 }],
  ["column_values_to_be_json_parseable", { column: "doc" }, ids(3), { row_condition: "id < 3" }],
  [
    "column_values_to_match_json_schema",
    { column: "doc", json_schema: { properties: { a: { type: "integer" } } } },
    ids(2, 3),
    { mostly: 0.3 },
  ],
  ["column_min_to_be_between", { column: "day", min_value: "2024-01-02" }, seen("2024-01-01"), { min_value: null }],
  ["column_max_to_be_between", { ...n, max_value: 0 }, seen(4), { max_value: 4 }],
  ["column_mean_to_be_between", { ...n, max_value: 2 }, seen(2.25), { max_value: 2.25 }],
  ["column_median_to_be_between", { column: "id", max_value: 2.5 }, seen(3), { row_condition: "id < 5" }],
  ["column_sum_to_be_between", { ...x, max_value: 99 }, seen(100), { max_value: 100 }],
  ["column_stdev_to_be_between", { column: "m", min_value: 1 }, seen(0), { min_value: 0 }],
  ["column_unique_value_count_to_be_between", { ...n, min_value: 4 }, seen(3), { min_value: 3 }],
  ["column_proportion_of_unique_values_to_be_between", { ...n, min_value: 1 }, seen(0.75), { min_value: 0.75 }],
  ["column_proportion_of_non_null_values_to_be_between", { ...n, min_value: 1 }, seen(0.8), { min_value: 0.8 }],
  [
    "column_quantile_values_to_be_between",
    { ...n, ...quantiles(3) },
    seen({ quantiles: [0.5, 1], values: [2, 4] }),
    quantiles(3.9999),
  ],
  [
    "column_distinct_values_to_be_in_set",
    { ...n, value_set: [1, 2] },
    { ...seen([1, 2, 4]), partial_unexpected_list: [4] },
    { value_set: [1, 2, 3, 4] },
  ],
  [
    "column_distinct_values_to_contain_set",
    { ...n, value_set: [1, 3] },
    { partial_missing_list: [3] },
    { value_set: [1, 1] },
  ],
  [
    "column_distinct_values_to_equal_set",
    { ...n, value_set: [1, 2, 3] },
    { missing_count: 1, unexpected_count: 1 },
    { value_set: [4, 2, 1] },
  ],
  [
    "column_most_common_value_to_be_in_set",
    { column: "id", value_set: [1] },
    seen([1, 2, 3, 4, 5]),
    { ties_okay: true },
  ],
  [
    "column_kl_divergence_to_be_less_than",
    { column: "m", partition_object: { values: [1, 2], weights: [0.5, 0.5] }, threshold: 0.5 },
    seen(expect.closeTo(Math.LN2, 12)),
    { partition_object: { bins: [0, 1], weights: [1] }, threshold: 0 },
  ],
  ["column_pair_values_to_be_equal", pair, ids(2, 3, 4), { mostly: 0.25 }],
  [
    "column_pair_values_a_to_be_greater_than_b",
    pair,
    ids(1, 4),
    { or_equal: true, ignore_row_if: "either_value_is_missing" },
  ],
  [
    "column_pair_values_to_be_in_set",
    {
      ...pair,
      value_pairs_set: [
        [2, 1],
        [4, null],
      ],
    },
    ids(1),
    { mostly: 0.75 },
  ],
  [
    "compound_columns_to_be_unique",
    { column_list: ["m", "doc"], ignore_row_if: "never" },
    ids(4, 5),
    { ignore_row_if: null },
  ],
  ["select_column_values_to_be_unique_within_record", { ...both, ignore_row_if: "never" }, ids(1, 5), { mostly: 0.6 }],
  ["multicolumn_values_to_be_unique", both, ids(1), { mostly: 0.75 }],
  ["multicolumn_values_to_be_equal", { ...both, ignore_row_if: "never" }, ids(2, 3, 4), { mostly: 0.4 }],
  ["multicolumn_sum_to_equal", { ...both, sum_total: 3 }, ids(1, 4), { mostly: 0.5 }],
  [
    "unexpected_rows_expectation",
    { unexpected_rows_query: "select id from {batch} b where b.x > 9;" },
    { ...seen(1), details: { unexpected_rows: [{ id: 5 }] } },
    { row_condition: "id < 5" },
  ],
  [
    "query_results_to_match_comparison",
    { base_query: "select id from {batch}", comparison_query: "select id from few" },
    { unexpected_count: 3 },
    { mostly: 0.4 },
  ],
];

const dataset = await rows();
const views = { few: dataset.filter("id < 3") };
const json = suiteOf(
  ...CASES.flatMap(([type, kwargs, , change]) => [
    [type, kwargs],
    [type, { ...kwargs, ...change }],
  ]),
);
const resultFormat = { result_format: "COMPLETE", unexpected_index_column_names: ["id"] };
const run = await runSuite(dataset, json, { views, resultFormat });
const gate = await validate(dataset, { validators: suite(json), views });

it("has a case and a method for each", () => {
  expect(
    suiteOf(...CASES)
      .expectations.map(({ type }) => type)
      .sort(),
  ).toEqual(Object.keys(CORE).sort());
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(Batch.prototype)).filter(
    (name) => name !== "constructor",
  );
  const declared = readFileSync("src/expectations/methods.ts", "utf8").match(/expect\w+(?=\()/g);
  expect(methods.sort()).toEqual(declared.sort());
});

it.each(CASES.map(([type, , wanted], index) => [type, wanted, index]))(
  "%s",
  (_, { ids: unexpected, ...wanted }, index) => {
    const [failing, passing] = run.results.slice(2 * index);
    expect([failing, passing].map((one) => one.exception_info.exception_message ?? one.success)).toEqual([false, true]);
    expect(failing.result).toMatchObject(wanted);
    expect(failing.result.unexpected_index_list?.map(({ id }) => id).sort()).toEqual(unexpected);
    const checks = gate.checks.slice(2 * index, 2 * index + 2);
    expect(checks.map(({ status }) => status)).toEqual(["failed", "passed"]);
    if (unexpected)
      expect([checks[0].failedRows, failing.result.unexpected_count]).toEqual([unexpected.length, unexpected.length]);
  },
);
