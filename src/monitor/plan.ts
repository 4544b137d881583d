/** What monitors need measured, and whether they fit a schema. */

import { lengthOf } from "../delta/retention.ts";
import { LakegateError } from "../errors.ts";
import { type Baseline, type MonitorCheck, PROFILE_METRICS, type ProfileMetric } from "../plugin/index.ts";
import { type Field, findField, isNested, isNumeric, type Schema } from "../schema/types.ts";
import { assertExpression, compileQuery, hasAggregate, TABLE_NAME } from "../sql/index.ts";
import { type Family, familyOf } from "./profile.ts";

export interface Coverage {
  readonly columns: Schema;
  readonly sliceBy: readonly string[];
  readonly aggregates: readonly string[];
}

export interface PlannedMonitor extends MonitorCheck {
  readonly coverage: Coverage;
  /** The columns that its slices and its aggregate read, whose values therefore get into profiles. */
  readonly reads: ReadonlySet<string>;
}

export function planMonitor(check: MonitorCheck, schema: Schema): PlannedMonitor {
  const { columns: names, sliceBy = [], test } = check;
  const isAnomaly = test?.kind === "anomaly";
  const columns = names?.map((name) => columnNamed(schema, name)) ?? (isAnomaly ? [] : schema);
  const aggregates = isAnomaly && !names && test.metric !== "count" ? [test.metric] : [];
  if (test?.kind === "drift" && "within" in test.against) durationOf(test.against);
  if (isAnomaly && names) for (const column of columns) assertHasMetric(column, test.metric);
  if (aggregates.some((sql) => !hasAggregate(sql))) {
    throw invalid("Its metric is not an aggregate. Give one such as `sum(amount)`, or name a column.");
  }
  const reads = new Set<string>();
  const typeOf = (expression: string): Field["type"] => {
    const compiled = compileQuery(`select (${assertExpression(expression)}) from ${TABLE_NAME}`, {
      [TABLE_NAME]: schema,
    });
    for (const name of compiled.reads.get(TABLE_NAME)?.columns ?? []) reads.add(name);
    return (compiled.schema[0] as Field).type;
  };
  for (const key of sliceBy) {
    if (isNested(typeOf(key)) || hasAggregate(key))
      throw invalid(`It slices by ${key}, which is not a single value for each row.`);
  }
  if (aggregates.some((sql) => !isNumeric(typeOf(sql)))) throw invalid("Its metric is not a number.");
  return { ...check, coverage: { columns, sliceBy, aggregates }, reads };
}

/** All that any of the monitors needs. */
export function coverageOf(monitors: readonly PlannedMonitor[], schema: Schema): Coverage {
  const all = monitors.map(({ coverage }) => coverage);
  const named = new Set(all.flatMap(({ columns }) => columns.map(({ name }) => name)));
  return {
    columns: schema.filter(({ name }) => named.has(name)),
    sliceBy: [...new Set(all.flatMap(({ sliceBy }) => sliceBy))],
    aggregates: [...new Set(all.flatMap(({ aggregates }) => aggregates))],
  };
}

export function assertKeepsSecrets({ name, reads, test, coverage }: PlannedMonitor, sensitive: Schema): void {
  const needsValues = test?.kind === "anomaly" && familiesWith(test.metric) !== undefined;
  const exposed = sensitive.find(
    (column) => reads.has(column.name) || (needsValues && findField(coverage.columns, column.name)),
  );
  if (!exposed) return;
  throw invalid(
    `"${name}" needs the values of the sensitive column ${exposed.name}, of which a profile keeps only counts. Change or remove the check.`,
  );
}

export function sliceQuery(key: string): string {
  return `select cast((${key}) as string) as value from ${TABLE_NAME}`;
}

export function aggregateQuery(sql: string): string {
  return `select cast((${sql}) as double) as value from ${TABLE_NAME}`;
}

export function durationOf({ within }: Extract<Baseline, { within: string }>): number {
  const length = lengthOf(within);
  if (Number.isFinite(length) && length > 0) return length;
  throw invalid(`"${within}" is not a length of time. Write one such as "7 days" or "90 minutes".`);
}

function columnNamed(schema: Schema, name: string): Field {
  const column = findField(schema, name);
  if (column) return column;
  throw invalid(`There is no column "${name}". The columns are ${schema.map((other) => other.name).join(", ")}.`);
}

function assertHasMetric({ name, type }: Field, metric: string): void {
  if (PROFILE_METRICS.includes(metric as ProfileMetric) && (familiesWith(metric)?.includes(familyOf(type)) ?? true))
    return;
  throw invalid(`The column ${name} has no metric ${metric}, given its type.`);
}

/** Undefined for the counts that every column has. */
function familiesWith(metric: string): readonly Family[] | undefined {
  if (metric === "count" || metric.includes("null")) return undefined;
  if (metric.includes("distinct")) return ["number", "time", "text"];
  if (metric.endsWith("_length")) return ["text"];
  return ["min", "max", "avg", "stddev"].includes(metric) ? ["number", "time"] : ["number"];
}

function invalid(message: string): LakegateError {
  return new LakegateError("invalid", message);
}
