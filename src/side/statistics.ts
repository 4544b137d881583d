/** An attempt's rows for the statistics tables, under Spark Expectations' column names. */

import { blocksWrite, type Check, type CheckResult, type JsonRow, type JsonValue } from "../plugin/index.ts";
import { parseSchema } from "../sql/index.ts";
import { instantTime } from "../timeline/ids.ts";
import type { Outcome } from "../write/outbox.ts";
import { expectationOf, factsOf, labelsOf, type RuleFacts, type Run } from "./rule-facts.ts";
import { INSTANT, type Layout, ROW_ID, TABLE_ID } from "./side-table.ts";

export type StatisticsRole = "stats" | "detailed" | "outputs";
export type Statistics = Readonly<Record<StatisticsRole, readonly JsonRow[]>>;

export const STATISTICS_SUFFIX: Record<StatisticsRole, string> = {
  stats: "",
  detailed: "_detailed",
  outputs: "_querydq_output",
};

const RESULTS = "array<map<string, string>>";
const strings = (names: string): string => names.replace(/\w+/g, "$& string,");
const SIDE =
  "expectations dq_status dq_actual_outcome dq_expected_outcome dq_actual_row_count dq_error_row_count dq_row_count dq_start_time dq_end_time";
const COLUMNS: Record<StatisticsRole, string> = {
  stats: `product_id string, table_name string, input_count bigint, error_count bigint, output_count bigint,
    output_percentage double, success_percentage double, error_percentage double,
    source_agg_dq_results ${RESULTS}, final_agg_dq_results ${RESULTS},
    source_query_dq_results ${RESULTS}, final_query_dq_results ${RESULTS},
    row_dq_res_summary ${RESULTS}, row_dq_error_threshold ${RESULTS},
    dq_status map<string, string>, dq_run_time map<string, double>, dq_rules map<string, map<string, int>>,
    meta_dq_run_id string, meta_dq_run_date date, meta_dq_run_datetime timestamp, dq_env string, se_job_metadata string,
    meta_lakegate_operation string, meta_lakegate_outcome string, meta_lakegate_version bigint,
    meta_lakegate_rows map<string, bigint>,`,
  detailed: `${strings("run_id product_id table_name rule_type rule column_name tag description")}
    ${strings(SIDE.replace(/\w+/g, "source_$&"))} ${strings(SIDE.replace(/\w+/g, "target_$&"))}
    dq_date date, dq_time string, dq_job_metadata_info string,`,
  outputs: strings(
    `run_id product_id table_name rule column_name alias dq_type source_output target_output dq_time ${ROW_ID}`,
  ),
};

export function statisticsLayout(role: StatisticsRole): Layout {
  return {
    role,
    key: role === "outputs" ? [ROW_ID] : [],
    schema: parseSchema(`${COLUMNS[role]} ${INSTANT} string, ${TABLE_ID} string`),
  };
}

interface Judged {
  readonly check: Check;
  readonly result: CheckResult;
  readonly facts: RuleFacts;
  readonly side: "source" | "target";
}

interface Times {
  readonly start: string;
  readonly end: string;
}

export function statisticsOf(outcome: Outcome, checks: readonly Check[], run: Run, now: number): Statistics {
  const { report, candidate } = outcome;
  const byName = new Map(checks.map((check) => [check.name, check]));
  const judged = report.checks.map((result): Judged => {
    // The write's own checks, such as NOT NULL, are in no contract.
    const check = byName.get(result.name) ?? { kind: "row", name: result.name, predicate: "", action: result.action };
    const isSource = check.kind === "row" || (check.kind === "query" && check.scope === "input");
    return { check, result, facts: factsOf(check, run), side: isSource ? "source" : "target" };
  });
  const started = instantTime(report.instant);
  const times = { start: sparkTime(started), end: sparkTime(now) };
  const common = {
    product_id: run.productId,
    table_name: run.tableName,
    [INSTANT]: report.instant,
    [TABLE_ID]: candidate.prepared.shape.metadata.id,
  };
  const perRule = (rows: JsonRow[]): JsonRow[] =>
    rows.map((row) => ({ ...common, run_id: run.runId, dq_time: times.start, ...row }));
  const summary = {
    ...common,
    ...summarize(outcome, judged),
    dq_run_time: { run_time: Math.max(0, Math.round(now - started)) / 1000 },
    meta_dq_run_id: run.runId,
    meta_dq_run_date: times.start.slice(0, 10),
    meta_dq_run_datetime: new Date(started).toISOString(),
    dq_env: run.env,
  };
  const shown = judged.flatMap(outputs).map((row, index) => ({ ...row, [ROW_ID]: `${report.instant}:${index + 1}` }));
  return { stats: [summary], detailed: perRule(details(judged, times)), outputs: perRule(shown) };
}

function summarize({ report, candidate }: Outcome, judged: readonly Judged[]): JsonRow {
  const { input, dropped, quarantined } = report.rows;
  const { warned = 0, rows: broken } = candidate.admission.offenders ?? {};
  const isRejected = report.outcome === "rejected";
  // What the error table gains. A rejected attempt adds nothing to it, so there every row that broke a rule counts.
  const errors = Math.max(dropped + quarantined + warned, isRejected ? (broken?.count ?? 0) : 0);
  const output = isRejected ? 0 : input - dropped - quarantined;
  const percent = (rows: number): number => (input === 0 ? 0 : Math.round((rows / input) * 10_000) / 100);

  const of = (type: string, side?: Judged["side"]): Judged[] =>
    judged.filter((one) => one.facts.rule_type === type && (!side || one.side === side));
  const rowRules = of("row_dq");
  const phases = {
    source_agg_dq: of("agg_dq", "source"),
    source_query_dq: of("query_dq", "source"),
    final_agg_dq: of("agg_dq", "target"),
    final_query_dq: of("query_dq", "target"),
  };
  const statusOf = (rules: readonly Judged[]): string =>
    rules.length === 0 ? "Skipped" : rules.some(({ result }) => blocksWrite(result)) ? "Failed" : "Passed";
  const eachPhase = (suffix: string, value: (rules: Judged[]) => JsonValue): JsonRow =>
    Object.fromEntries(Object.entries(phases).map(([phase, rules]) => [phase + suffix, value(rules)]));
  const countRules = (rules: readonly Judged[]): number => new Set(rules.map(({ facts }) => facts.id_hash)).size;
  const countPhases = (type: string): JsonRow => ({
    [`num_${type}_rules`]: countRules(of(type)),
    [`num_source_${type}_rules`]: of(type, "source").length,
    [`num_final_${type}_rules`]: of(type, "target").length,
  });
  return {
    input_count: input,
    error_count: errors,
    output_count: output,
    output_percentage: percent(output),
    success_percentage: percent(input - errors),
    error_percentage: percent(errors),
    ...eachPhase("_results", (rules) =>
      rules.length === 0 ? null : rules.map(({ facts, result }) => ({ ...facts, status: verdictOf(result) })),
    ),
    row_dq_res_summary: rowRules.map(({ facts, result }) => ({
      ...facts,
      failed_row_count: textOf(result.failedRows),
    })),
    row_dq_error_threshold: rowRules
      .filter(({ result }) => result.failedRows)
      .map(({ check, facts: { rule, rule_type, action_if_failed, description, column_name }, result }) => ({
        rule_name: rule,
        rule_type,
        action_if_failed,
        description,
        column_name,
        error_drop_threshold: labelsOf(check).error_drop_threshold ?? "0",
        error_drop_percentage: String(percent(result.failedRows ?? 0)),
      })),
    dq_status: { run_status: isRejected ? "Failed" : "Passed", row_dq: statusOf(rowRules), ...eachPhase("", statusOf) },
    dq_rules: {
      rules: { num_dq_rules: countRules(judged), num_row_dq_rules: rowRules.length },
      agg_dq_rules: countPhases("agg_dq"),
      query_dq_rules: countPhases("query_dq"),
    },
    meta_lakegate_operation: report.operation,
    meta_lakegate_outcome: report.outcome,
    meta_lakegate_version: report.version,
    meta_lakegate_rows: { ...report.rows },
  };
}

/** A rule that ran before and after the drop is two checks, and one row. */
function details(judged: readonly Judged[], { start, end }: Times): JsonRow[] {
  const rows = new Map<string, JsonRow>();
  for (const { check, result, facts, side } of judged) {
    const { rule_type, rule, column_name, tag, description } = facts;
    const { actual, expected, failedRows, testedRows } = result;
    const id = `${side}_dq_status` in (rows.get(facts.id_hash) ?? {}) ? result.name : facts.id_hash;
    const values = {
      expectations: expectationOf(check),
      dq_status: verdictOf(result),
      dq_actual_outcome: textOf(actual),
      dq_expected_outcome: textOf(expected),
      dq_actual_row_count: textOf(testedRows === undefined ? null : testedRows - (failedRows ?? 0)),
      dq_error_row_count: textOf(failedRows),
      dq_row_count: textOf(testedRows ?? null),
      dq_start_time: start,
      dq_end_time: end,
    };
    const sided = Object.fromEntries(Object.entries(values).map(([name, value]) => [`${side}_${name}`, value]));
    rows.set(id, {
      ...rows.get(id),
      rule_type,
      rule,
      column_name,
      tag,
      description,
      dq_date: start.slice(0, 10),
      ...sided,
    });
  }
  return [...rows.values()];
}

/** The sub-query `source_x` shares a row with `target_x`. */
function outputs({ result, facts: { rule, column_name }, side }: Judged): JsonRow[] {
  const given = new Map(Object.entries(result.outputs ?? {}));
  const isPaired = (alias: string): boolean =>
    alias.startsWith("target_") && given.has(alias.replace("target", "source"));
  return [...given]
    .filter(([alias]) => !isPaired(alias))
    .map(([alias, rows]) => ({
      rule,
      column_name,
      alias,
      dq_type: `_${side}_dq`,
      source_output: textOf(rows),
      target_output: textOf((alias.startsWith("source_") && given.get(alias.replace("source", "target"))) || null),
    }));
}

function verdictOf({ status }: CheckResult): string {
  return status === "passed" ? "pass" : "fail";
}

function textOf(value: JsonValue): string | null {
  return value === null || typeof value === "string" ? value : JSON.stringify(value);
}

function sparkTime(time: number): string {
  return new Date(time).toISOString().slice(0, 19).replace("T", " ");
}
