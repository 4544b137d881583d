/** A decomposed query's answer, from the states of its measures. */

import { fixedSource, type Relation } from "../../engine/relation.ts";
import type { JsonRow, JsonValue } from "../../plugin/index.ts";
import { type DataType, field } from "../../schema/types.ts";
import { duckdbType, quoteText } from "../../sql/duckdb/text.ts";
import type { Decomposition, Summary } from "./decompose.ts";
import { NEGATIVE_ZERO, type State, WHOLE } from "./measure.ts";
import type { States } from "./measure-rows.ts";

export interface Answer {
  readonly relation: Relation;
  /** Its rows, where they are known without running it. */
  readonly rows?: readonly JsonRow[] | undefined;
}

/** Undefined if a state is missing. */
export function answerFrom(
  { residual, summaries, measures }: Decomposition,
  states: States,
  views: Readonly<Record<string, Relation>>,
): Answer | undefined {
  if (!measures.every(({ key }) => states.get(key))) return undefined;
  const tables = summaries.map((summary) => ({ summary, rows: rowsOf(summary, states) }));
  const sources = Object.fromEntries(tables.map(({ summary, rows }) => [summary.view, relationOf(summary, rows)]));
  const relation: Relation = {
    kind: "query",
    schema: residual.schema,
    query: residual,
    views: { ...views, ...sources },
  };

  const { plan, schema } = residual;
  const table = tables.find(
    ({ summary }) => plan.kind === "project" && plan.input.kind === "view" && plan.input.name === summary.view,
  );
  if (!table || plan.kind !== "project") return { relation };
  const places = plan.expressions.map((picked) =>
    table.summary.columns.findIndex(({ id }) => picked.kind === "column" && picked.id === id),
  );
  // Running the query makes a number of that text again.
  if (places.includes(-1) || table.rows.flat(2).includes(NEGATIVE_ZERO)) return { relation };
  const rows = table.rows.map((row) =>
    Object.fromEntries(schema.map(({ name }, index) => [name, row[places[index] as number] ?? null])),
  );
  return { relation, rows };
}

function rowsOf({ rows, readings }: Summary, states: States): JsonValue[][] {
  const groups = rows ? Object.keys(states.get(rows.key) as State) : [WHOLE];
  return groups.map((group) => [
    ...JSON.parse(group),
    ...readings.map(({ measure, value }) => value(states.get(measure.key) as State, group)),
  ]);
}

function relationOf({ columns }: Summary, rows: readonly (readonly JsonValue[])[]): Relation {
  const cells = (row: readonly JsonValue[]): string =>
    `(${columns.map(({ type }, index) => literalOf(row[index] ?? null, type)).join(", ") || "1"})`;
  const names = columns.map(({ name }) => name).join(", ") || "m";
  const statement = `SELECT * FROM (VALUES ${(rows.length > 0 ? rows : [[]]).map(cells).join(", ")}) AS summary(${names})`;
  const schema = columns.map(({ name, type }) => field(name, type));
  return fixedSource(schema, rows.length > 0 ? statement : `${statement} LIMIT 0`);
}

function literalOf(value: JsonValue, type: DataType): string {
  const text = value === null ? "NULL" : quoteText(typeof value === "string" ? value : JSON.stringify(value));
  return `CAST(${text} AS ${duckdbType(type)})`;
}
