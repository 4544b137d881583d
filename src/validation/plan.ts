/** Decides, once for each contract and schema, how each check will be answered. */

import { LakegateError } from "../errors.ts";
import { type PlannedMonitor, planMonitor } from "../monitor/plan.ts";
import {
  type Check,
  type CodeCheck,
  type QueryCheck,
  type RowCheck,
  type Schema,
  WRITE_VIEW,
} from "../plugin/index.ts";
import { field, findField, isNested } from "../schema/types.ts";
import { assertExpression, checkSyntax, compileQuery, countedRows, TABLE_NAME, type TypedQuery } from "../sql/index.ts";
import type { Sums } from "./metrics/aggregates.ts";
import { type Decomposition, decompose } from "./metrics/decompose.ts";
import { columnsIn, type Measure } from "./metrics/measure.ts";
import { assumingUnique } from "./metrics/uniqueness.ts";

export interface Plan {
  /** Every check's name, in the order of the report. */
  readonly names: readonly string[];
  readonly rows: readonly RowCheck[];
  readonly queries: readonly PlannedQuery[];
  /** Only a write runs these. */
  readonly monitors: readonly PlannedMonitor[];
  readonly code: readonly CodeCheck[];
  /** The columns whose values in removed rows the checks need, and that an index can carry. */
  readonly carried: readonly string[];
  /** Sets of columns in which some check looks for repeated values. */
  readonly unique: readonly (readonly string[])[];
  /** Checks that do not fit the schema. */
  readonly broken: readonly { readonly name: string; readonly error: LakegateError }[];
}

export interface PlannedQuery extends QueryCheck {
  readonly query: TypedQuery;
  /** Its aggregates apart from the rest, if it reads the table only through aggregates. */
  readonly decomposed: Decomposition | undefined;
  /** A cheaper way to the same answer, for as long as these columns have no repeated values. */
  readonly whileUnique: (Decomposition & { readonly unique: Plan["unique"] }) | undefined;
  /** For a check that no row of the table, taken by itself, meets a condition: the count of those that do. */
  readonly badRows: Measure | undefined;
  /** For a count, the query that lists the counted rows. */
  readonly countedRows: string | undefined;
}

export const WRITE_VIEW_SCHEMA: Schema = ["rows_before", "rows_after", "inserted", "updated", "deleted"].map((name) =>
  field(name, "long"),
);

export const MOST_CHECKS = 10_000;
/** An index that carried more would be a second copy of the table. */
const MOST_CARRIED = 16;

type Views = Readonly<Record<string, Schema>>;

/** Without `views`, checks that read other tables are left out: whether they fit cannot be told yet. */
export function planChecks(checks: readonly Check[], schema: Schema, views?: Views, sums: Sums = "exact"): Plan {
  if (checks.length > MOST_CHECKS) {
    throw new LakegateError(
      "invalid",
      `There are ${checks.length} checks, and the limit is ${MOST_CHECKS}. Combine some.`,
    );
  }
  const visible = { ...views, [WRITE_VIEW]: WRITE_VIEW_SCHEMA, [TABLE_NAME]: schema };
  const rows: RowCheck[] = [];
  const queries: PlannedQuery[] = [];
  const monitors: PlannedMonitor[] = [];
  const code: CodeCheck[] = [];
  const broken: Plan["broken"][number][] = [];
  for (const check of checks) {
    try {
      if (check.kind === "code") code.push(check);
      else if (check.kind === "monitor") monitors.push(planMonitor(check, schema));
      else if (!views && viewsNamedBy(check).length > 0) continue;
      else if (check.kind === "row") rows.push(planRowCheck(check, { ...views, [TABLE_NAME]: schema }));
      else queries.push(planQuery(check, schema, visible, sums));
    } catch (error) {
      if (!(error instanceof LakegateError)) throw error;
      broken.push({ name: check.name, error });
    }
  }
  const unique = new Map(
    queries.flatMap(({ whileUnique }) => whileUnique?.unique ?? []).map((set) => [set.join("\0"), set]),
  );
  const names = checks.map(({ name }) => name);
  return {
    names,
    rows,
    queries,
    monitors,
    code,
    carried: carriedFor(queries, schema),
    unique: [...unique.values()],
    broken,
  };
}

/** For when a mistake can be refused outright, before there is a write to reject. */
export function assertRunnable({ broken: [first] }: Plan): void {
  if (first) throw new LakegateError(first.error.kind, `The check "${first.name}" cannot run: ${first.error.message}`);
}

/** The name of a check that uses the metric stored under this key. */
export function checkBehind({ queries }: Plan, key: string): string | undefined {
  return queries.find(({ decomposed, whileUnique }) =>
    [decomposed, whileUnique].some((parts) => parts?.measures.some((measure) => measure.key === key)),
  )?.name;
}

/** The other tables that a check reads, which its writer must give it. */
export function viewsNamedBy(check: Check): string[] {
  if (check.kind === "code") return [];
  if (check.kind === "monitor") {
    return check.test?.kind === "drift" && "view" in check.test.against ? [check.test.against.view] : [];
  }
  const queries =
    check.kind === "row"
      ? [check.predicate, check.among].flatMap((predicate) =>
          predicate ? `select (${assertExpression(predicate)})` : [],
        )
      : [check.sql, ...(check.offenders ? [check.offenders] : []), ...Object.values(check.outputs ?? {})];
  const tables = queries.flatMap((sql) => checkSyntax(sql).tables);
  return [...new Set(tables)].filter((name) => name !== TABLE_NAME && name.toLowerCase() !== WRITE_VIEW);
}

function planRowCheck(check: RowCheck, views: Views): RowCheck {
  const condition = (text: string): string => {
    const predicate = assertExpression(text);
    if (compileQuery(`select (${predicate}) from ${TABLE_NAME}`, views).schema[0]?.type.kind === "boolean")
      return predicate;
    throw new LakegateError("invalid", "It is not true or false for a row. Write a condition, such as `age > 0`.");
  };
  return { ...check, predicate: condition(check.predicate), ...(check.among && { among: condition(check.among) }) };
}

function planQuery(check: QueryCheck, schema: Schema, views: Views, sums: Sums): PlannedQuery {
  const query = compileQuery(check.sql, views);
  if (check.expect.kind === "verdict") {
    if (findField(query.schema, "passed")?.type.kind !== "boolean") {
      throw new LakegateError("invalid", "It is not true or false. Write a condition, such as `count(*) > 0`.");
    }
  } else if (!query.reads.has(TABLE_NAME)) {
    throw new LakegateError("invalid", `It does not read the table. Select from ${TABLE_NAME}.`);
  }
  if (check.expect.kind === "value" && query.schema.length !== 1) {
    throw new LakegateError("invalid", `It selects ${query.schema.length} columns. Select exactly one.`);
  }
  for (const sql of [check.offenders, ...Object.values(check.outputs ?? {})]) if (sql) compileQuery(sql, views);

  const assumed = check.scope === "table" ? assumingUnique(query, schema) : undefined;
  const simpler = assumed && decompose(assumed.query, schema, sums);
  const decomposed = decompose(query, schema, sums);
  const wantsZero =
    check.scope === "table" && check.expect.kind === "value" && /^\s*0+(\.0*)?\s*$/.test(check.expect.value);
  return {
    ...check,
    query,
    decomposed,
    badRows: wantsZero ? decomposed?.plainCount : undefined,
    whileUnique: simpler && { ...simpler, unique: assumed.unique },
    countedRows: countedRows(check.sql)?.rows,
  };
}

function carriedFor(queries: readonly PlannedQuery[], schema: Schema): string[] {
  // While a count is zero, no removed row was part of it.
  const needed = queries
    .filter(({ scope, badRows }) => scope === "table" && !badRows)
    .flatMap(({ decomposed, whileUnique }) => (whileUnique ?? decomposed)?.measures ?? [])
    .flatMap(({ kind, groups, value }) => (kind === "opaque" ? [] : columnsIn([...groups, value])));
  const names = schema.filter(({ name, type }) => needed.includes(name) && !isNested(type)).map(({ name }) => name);
  return names.slice(0, MOST_CARRIED);
}
