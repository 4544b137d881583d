import { sensitiveRead } from "../contract/sensitive.ts";
import { readJsonRows } from "../engine/duckdb/rows.ts";
import { query, type Relation } from "../engine/relation.ts";
import type { JsonRow, JsonValue } from "../plugin/index.ts";
import { backquote } from "../schema/ddl.ts";
import { findField, sameName } from "../schema/types.ts";
import { TABLE_NAME, type TypedQuery } from "../sql/index.ts";
import type { Column, Expression, Plan } from "../sql/tree.ts";
import { isChecksFault } from "./count-matches.ts";
import { plansIn } from "./metrics/rowwise.ts";
import type { Judging } from "./subject.ts";

export const MASK = "***";

export const SAMPLE_ROWS = 10;
const LONGEST_TEXT = 1000;

/** The first few rows of a relation, fit to be stored and shown. `origin` is the query that took them from the table. */
export async function sampleOf(
  { session, schema, sensitive, views }: Judging,
  rows: Relation,
  origin: TypedQuery | undefined = rows.kind === "query" ? rows.query : undefined,
): Promise<JsonRow[]> {
  const read = origin?.reads.get(TABLE_NAME)?.columns;
  const borrowed = origin ? sensitiveRead(origin, views) : [];
  const fromSensitive = borrowed.length > 0 || sensitive.some(({ name }) => read?.has(name) ?? true);
  // A column that the query made up may be computed from a sensitive one, whatever it is called.
  const madeUp = fromSensitive && origin && (read || borrowed.length > 0) ? plansIn(origin).flatMap(columnsMadeBy) : [];
  const isMasked = (name: string): boolean =>
    fromSensitive &&
    ([...sensitive, ...borrowed, ...madeUp].some((column) => sameName(column.name, name)) || !findField(schema, name));
  try {
    const sample = await readJsonRows(session, query(`select * from sampled limit ${SAMPLE_ROWS}`, { sampled: rows }));
    return sample.map((row) =>
      Object.fromEntries(Object.entries(row).map(([name, value]) => [name, isMasked(name) ? MASK : shorten(value)])),
    );
  } catch (error) {
    // The verdict stands without its illustration.
    if (isChecksFault(error)) return [];
    throw error;
  }
}

/** Some of the table's rows for which a predicate, which may hold a window function, is true. */
export function sampleWhere(judging: Judging, rows: Relation, predicate: string): Promise<JsonRow[]> {
  const columns = judging.schema.map(({ name }) => backquote(name)).join(", ");
  const flagged = `select ${columns}, (${predicate}) as __lakegate_sampled from ${TABLE_NAME}`;
  const sql = `select ${columns} from (${flagged}) flagged where __lakegate_sampled`;
  return sampleOf(judging, query(sql, { ...judging.views, [TABLE_NAME]: rows }));
}

/** A step's columns that are not just its input's columns of the same name. */
function columnsMadeBy(plan: Plan): Column[] {
  const unless = (sources: readonly Expression[]): Column[] =>
    plan.columns.filter(({ name }, index) => {
      const source = sources[index];
      return source?.kind !== "column" || !sameName(source.name, name);
    });
  if (plan.kind === "project") return unless(plan.expressions);
  if (plan.kind === "aggregate") return unless(plan.groups);
  if (plan.kind === "explode") return unless(plan.input.columns);
  return plan.kind === "set" ? plan.inputs.flatMap(({ columns }) => unless(columns)) : [];
}

export function shorten(value: JsonValue): JsonValue {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT).replace(/[\ud800-\udbff]$/, "")}…` : value;
}
