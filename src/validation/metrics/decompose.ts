/** Splits a query into aggregates over the table, which states can answer, and the rest, which runs on those answers. */

import type { Schema } from "../../schema/types.ts";
import { TABLE_NAME } from "../../sql/index.ts";
import type { Aggregate, Column, Expression, Plan, TypedQuery } from "../../sql/tree.ts";
import { countReading, isStorable, type Reading, readingOf, type Sums, when } from "./aggregates.ts";
import type { Measure } from "./measure.ts";
import { replacePlans, rowwise } from "./rowwise.ts";

/** One GROUP BY, or DISTINCT, or aggregation of the whole. */
export interface Summary {
  /** The view that stands for it in the residual query. */
  readonly view: string;
  /** The groups, then one for each reading. */
  readonly columns: readonly Column[];
  /** Counts each group's rows, and so tells which groups there are. Undefined without groups. */
  readonly rows: Measure | undefined;
  readonly readings: readonly Reading[];
}

export interface Decomposition {
  readonly residual: TypedQuery;
  readonly summaries: readonly Summary[];
  readonly measures: readonly Measure[];
  /** The one measure, if the query is nothing but a count of rows that meet a condition. */
  readonly plainCount: Measure | undefined;
}

/** Undefined if the query reads the table in any other way. */
export function decompose(query: TypedQuery, schema: Schema, sums: Sums): Decomposition | undefined {
  const summaries: Summary[] = [];
  let readsRows = false;
  const residual = replacePlans(query, (plan) => {
    if (plan.kind === "view" && plan.name === TABLE_NAME) readsRows = true;
    const summary = summaryOf(plan, query, schema, sums, `lakegate_summary_${summaries.length}`);
    if (!summary) return undefined;
    summaries.push(summary);
    return { kind: "view", name: summary.view, columns: summary.columns };
  });
  if (readsRows) return undefined;

  const reads = new Map([...query.reads].filter(([name]) => name !== TABLE_NAME));
  for (const { view, columns } of summaries) reads.set(view, { columns: new Set(columns.map(({ name }) => name)) });
  const measures = summaries.flatMap(({ rows, readings }) => [
    ...(rows ? [rows] : []),
    ...readings.map((r) => r.measure),
  ]);
  const { plan } = residual;
  const [only, ...others] = measures;
  const showsSummary =
    plan.kind === "project" && plan.input.kind === "view" && plan.expressions.every(({ kind }) => kind === "column");
  const isPlainCount = showsSummary && others.length === 0 && only?.kind === "count" && only.groups.length === 0;
  return { residual: { ...residual, reads }, summaries, measures, plainCount: isPlainCount ? only : undefined };
}

function summaryOf(plan: Plan, query: TypedQuery, schema: Schema, sums: Sums, view: string): Summary | undefined {
  if (plan.kind !== "aggregate" && plan.kind !== "distinct") return undefined;
  const input = rowwise(plan.input, query, schema);
  if (!input) return undefined;
  const { conditions, restate } = input;
  const [grouping, aggregates] = plan.kind === "aggregate" ? [plan.groups, plan.aggregates] : [plan.input.columns, []];
  const restated = grouping.map(restate);
  if (!restated.every((group): group is Expression => group !== undefined && isStorable(group.type))) return undefined;
  // Rows that do not pass all fall in one group, where they count for nothing.
  const groups = restated.map((group) => when(conditions, group));
  const readings = aggregates.map((given) => {
    const aggregate = restate(given) as Aggregate | undefined;
    return aggregate && readingOf(aggregate, groups, conditions, sums);
  });
  if (!readings.every((reading) => reading !== undefined)) return undefined;
  const columns = plan.columns.map((column, index) => ({ ...column, name: `m${index}` }));
  if (columns.length !== groups.length + readings.length) return undefined;
  return { view, columns, rows: groups.length > 0 ? countReading(groups, conditions).measure : undefined, readings };
}
