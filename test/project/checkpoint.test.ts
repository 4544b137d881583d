import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Dataset } from "../../src/index.ts";
import { numbers, projectOf, resultsOf, suiteOf } from "./support.ts";

const ROWS_URN =
  "urn:great_expectations:validations:raw.warning:expect_table_row_count_to_be_between.result.observed_value";
const MAX_URN =
  "urn:great_expectations:validations:raw.warning:expect_column_max_to_be_between.result.observed_value:column=n";
const FILES = {
  "lakegate.yml": String.raw`datasources:
    files: { location: data, assets: { raw: { regex: 'raw-(?<year>\d+)\.csv' }, clean: { path: clean.csv } } }`,
  "data/raw-2025.csv": numbers(20),
  "data/raw-2026.csv": numbers(10),
  "data/clean.csv": numbers(9),
  "expectations/raw/warning.json": suiteOf(
    ["table_row_count_to_be_between", { min_value: { $PARAMETER: "least" } }],
    ["column_max_to_be_between", { column: "n" }],
    ["column_max_to_be_between", { column: "n", row_condition: "n < 3" }],
  ),
  "expectations/clean.json": suiteOf(
    ["table_row_count_to_be_between", { min_value: { $PARAMETER: `trunc(0.9 * ${ROWS_URN})` } }],
    ["column_values_to_be_between", { column: "n", max_value: { $PARAMETER: MAX_URN } }],
  ),
  "expectations/small.json": suiteOf(["column_values_to_be_between", { column: "n", max_value: 9 }]),
  "checkpoints/nightly.yml": `
name: nightly
config_version: 1.0
template_name:
module_name: great_expectations.checkpoint
class_name: Checkpoint
run_name_template: '%Y%m%d-%H%M-$STAGE'
expectation_suite_name:
batch_request:
  datasource_name: files
  data_connector_name: default_inferred_data_connector_name
action_list:
  - name: store_validation_result
    action:
      class_name: StoreValidationResultAction
  - action:
      class_name: StoreEvaluationParametersAction
evaluation_parameters:
  least: 10
runtime_configuration: {}
validations:
  - batch_request:
      data_asset_name: raw
      data_connector_query:
        index: -1
    expectation_suite_name: raw.warning
  - batch_request:
      data_asset_name: clean
    expectation_suite_name: clean
    runtime_configuration:
      result_format: { result_format: COMPLETE }
profilers: []
ge_cloud_id:
expectation_suite_ge_cloud_id:
`,
};
const on = (asset, suite, more = {}) => ({
  batch_request: { datasource_name: "files", data_asset_name: asset },
  expectation_suite_name: suite,
  ...more,
});

afterEach(() => vi.unstubAllEnvs());

describe("a checkpoint in GX 0.18's form", () => {
  it("names its run, stores each result, and hands figures to later suites", async () => {
    vi.stubEnv("STAGE", "prod");
    const project = await projectOf(FILES);
    const outcome = await project.runCheckpoint("nightly", { runTime: "2026-03-04T05:06:07+01:00" });
    expect(outcome).toMatchObject({ success: true, run_id: { run_name: "20260304-0406-prod" } });
    const [raw, clean] = resultsOf(outcome);
    expect(raw.meta.active_batch_definition.batch_identifiers).toEqual({ year: "2026", path: "raw-2026.csv" });
    expect(clean.results.map(({ expectation_config }) => expectation_config.kwargs)).toMatchObject([
      { min_value: 9 },
      { max_value: 10 },
    ]);
    expect(clean.results[1].result.unexpected_list).toEqual([]);
    const stored = "uncommitted/validations/raw/warning/20260304-0406-prod/20260304T040607.000000Z/nightly-1.json";
    expect(JSON.parse(readFileSync(join(project.folder, stored), "utf8"))).toEqual(raw);

    const stricter = await project.runCheckpoint("nightly", { parameters: { least: 11 } });
    expect([stricter, ...resultsOf(stricter)].map(({ success }) => success)).toEqual([false, false, true]);
  });

  it("shares stored figures within a run, and never with another", async () => {
    const project = await projectOf(FILES);
    const run = { runName: "load", runTime: "2026-01-01" };
    await project.runCheckpoint(on("raw", "raw.warning"), {
      ...run,
      parameters: { least: 1 },
      batchParameters: { year: 2025 },
    });
    const [same] = resultsOf(await project.runCheckpoint(on("clean", "clean"), run));
    expect(same.results.map(({ success }) => success)).toEqual([false, true]);
    const [other] = resultsOf(await project.runCheckpoint(on("clean", "clean"), { runName: "load" }));
    expect(other.results[0].exception_info.exception_message).toMatch(/urn:.* has no value/);
  });

  it("takes defaults from a template, which it can override and remove", async () => {
    const action_list = ["StoreValidationResultAction", "NoOpAction"].map((name) => ({
      name,
      action: { class_name: name },
    }));
    const project = await projectOf({
      ...FILES,
      "checkpoints/base.json": on("raw", "small", { action_list }),
      "checkpoints/loop.json": { template_name: "loop" },
    });
    const outcome = await project.runCheckpoint({
      template_name: "base",
      batch_request: { data_asset_name: "clean" },
      action_list: [{ name: "StoreValidationResultAction", action: null }],
    });
    expect(outcome.success).toBe(true);
    expect(Object.keys(Object.values(outcome.run_results)[0].actions_results)).toEqual(["NoOpAction"]);
    expect(existsSync(join(project.folder, "uncommitted"))).toBe(false);
    await expect(project.runCheckpoint("loop")).rejects.toThrow(/circle/);
  });

  it("validates rows or a path given at run time, and compares with another asset", async () => {
    const project = await projectOf({
      ...FILES,
      "expectations/same.json": suiteOf(["table_row_count_to_equal_other_table", { other_table_name: "clean" }]),
    });
    const dataset = await Dataset.from([{ n: 10 }]);
    expect((await project.runCheckpoint({ expectation_suite_name: "small" }, { dataset })).success).toBe(false);
    const batch_request = {
      datasource_name: "files",
      data_asset_name: "any",
      runtime_parameters: { path: "raw-2025.csv" },
    };
    const [result] = resultsOf(await project.runCheckpoint({ expectation_suite_name: "same", batch_request }));
    expect(result.results[0].result.observed_value).toEqual({ self: 20, other: 9 });
  });

  it("keeps another asset's sensitive values out of a query's result", async () => {
    const query = (sql) => ({ type: "unexpected_rows_expectation", kwargs: { unexpected_rows_query: sql } });
    const expectations = [
      { type: "expect_table_row_count_to_equal_other_table", kwargs: { other_table_name: "People" } },
      ...["select upper(email) as e from PEOPLE", "select * from people", "select city from People"].map(query),
    ];
    const assets = { own: { path: "own.csv" }, People: { path: "people.csv", sensitive: ["email"] } };
    const project = await projectOf({
      "lakegate.yml": { datasources: { files: { location: ".", assets } } },
      "own.csv": "n\n1\n",
      "people.csv": "email,city\nada@example.com,Oslo\n",
      "expectations/other.json": { expectations },
    });
    const [{ results }] = resultsOf(await project.runCheckpoint(on("own", "other")));
    expect(results.map(({ result }) => result.details?.unexpected_rows)).toEqual([
      undefined,
      [{ e: "***" }],
      [{ email: "***", city: "***" }],
      [{ city: "Oslo" }],
    ]);
    expect(JSON.stringify(results)).not.toMatch(/ada@/i);
  });

  it("keeps a result inside the store, whatever the run is called", async () => {
    const project = await projectOf(FILES);
    for (const runName of ["..", "../../x"]) await project.runCheckpoint(on("clean", "small"), { runName });
    expect(readdirSync(join(project.folder, "uncommitted/validations/small"))).toEqual(["%2e%2e", "%2e.%2f..%2fx"]);
  });

  it.each([
    [{ action_list: [{ action: { class_name: "MyOwnAction" } }] }, /action MyOwnAction .* is not supported/],
    [{ expectation_suite_name: "absent" }, /no suite file at .*absent\.json/],
    [{ expectation_suite: "small" }, /validations\.1: Unrecognized key: "expectation_suite"/],
    [{ batch_request: {} }, /needs a batch_request/],
    [{ batch_request: { batch_slice: "[-3:]" } }, /batch_slice: Give one index/],
    [{ batch_request: { batch_spec_passthrough: { sampling_method: "x" } } }, /passthrough: This is not supported/],
    [{ runtime_configuration: { result_format: "FULL" } }, /result_format/],
  ])("refuses %j before it stores anything", async (slip, message) => {
    const project = await projectOf(FILES);
    const validations = [on("clean", "small"), on("clean", "small", slip)];
    await expect(project.runCheckpoint({ validations })).rejects.toThrow(message);
    expect(existsSync(join(project.folder, "uncommitted"))).toBe(false);
  });

  it("does not pass with nothing to validate", async () => {
    const project = await projectOf(FILES);
    await expect(project.runCheckpoint({ name: "empty", validations: [] })).rejects.toThrow(/no validations/);
  });
});

describe("a checkpoint in GX 1.x's form", () => {
  it("finds its validation definitions, takes batch parameters, and always stores results", async () => {
    const named = (name) => ({ name, id: "0b3c1f0e-8a52-4a57-9d0c-6f1d2f9c7e11" });
    const project = await projectOf({
      ...FILES,
      "checkpoints/yearly.json": {
        ...named("yearly"),
        actions: [],
        result_format: "BASIC",
        validation_definitions: [named("raw small")],
      },
      "validation_definitions/raw small.json": {
        ...named("raw small"),
        suite: named("small"),
        data: { datasource: named("files"), asset: named("raw"), batch_definition: named("by year") },
      },
    });
    const outcome = await project.runCheckpoint("yearly", { batchParameters: { year: "2025" } });
    const [[key, { validation_result }]] = Object.entries(outcome.run_results);
    expect(validation_result.results[0].result.unexpected_count).toBe(11);
    expect(validation_result.results[0].result).not.toHaveProperty("partial_unexpected_counts");
    expect(existsSync(join(project.folder, "uncommitted/validations", `${key}.json`))).toBe(true);
  });
});
