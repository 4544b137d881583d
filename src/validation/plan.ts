/** Decides, once for each contract and schema, how each check will be answered. */

import { createHash } from "node:crypto";
import { LakegateError } from "../errors.ts";
import type { Check, CodeCheck, QueryCheck, RowCheck, Schema } from "../plugin/index.ts";
import { isNested } from "../schema/types.ts";
import { assertExpression, compileQuery, countedRows, TABLE_NAME, type TypedQuery } from "../sql/index.ts";

export interface Plan {
  /** Every check's name, in the order of the report. */
  readonly names: readonly string[];
  readonly rows: readonly RowCheck[];
  readonly counts: readonly CountCheck[];
  readonly queries: readonly PlannedQuery[];
  readonly code: readonly CodeCheck[];
  /** The columns whose values in removed rows the checks need, and that an index can carry. */
  readonly carried: readonly string[];
  /** Sets of columns in which some check looks for repeated values. */
  readonly unique: readonly (readonly string[])[];
  /** Checks that do not fit the schema. */
  readonly broken: readonly { readonly name: string; readonly error: LakegateError }[];
}

/** A count of the table's rows that match a predicate, which a write can only change through the rows it touches. */
export interface CountCheck {
  readonly name: string;
  readonly predicate: string;
  readonly expected: string;
  readonly fingerprint: string;
  readonly columns: ReadonlySet<string>;
}

export interface PlannedQuery extends QueryCheck {
  readonly query: TypedQuery;
  /** For a count, the query that lists the counted rows. */
  readonly countedRows: string | undefined;
}

export function planChecks(checks: readonly Check[], schema: Schema): Plan {
  const rows: RowCheck[] = [];
  const counts: CountCheck[] = [];
  const queries: PlannedQuery[] = [];
  const code: CodeCheck[] = [];
  const broken: Plan["broken"][number][] = [];
  for (const check of checks) {
    try {
      if (check.kind === "code") code.push(check);
      else if (check.kind === "row") rows.push(planRowCheck(check, schema));
      else {
        const planned = planQuery(check, schema);
        if ("fingerprint" in planned) counts.push(planned);
        else queries.push(planned);
      }
    } catch (error) {
      if (!(error instanceof LakegateError)) throw error;
      broken.push({ name: check.name, error });
    }
  }
  // While a count is zero, no removed row was part of it.
  const needed = new Set(counts.flatMap(({ expected, columns }) => (Number(expected) === 0 ? [] : [...columns])));
  const carried = schema.filter(({ name, type }) => needed.has(name) && !isNested(type)).map(({ name }) => name);
  return { names: checks.map(({ name }) => name), rows, counts, queries, code, carried, unique: [], broken };
}

/** For when a mistake can be refused outright, before there is a write to reject. */
export function assertRunnable({ broken: [first] }: Plan): void {
  if (first) throw new LakegateError(first.error.kind, `The check "${first.name}" cannot run: ${first.error.message}`);
}

function planRowCheck(check: RowCheck, schema: Schema): RowCheck {
  const predicate = assertExpression(check.predicate);
  const [verdict] = compileQuery(`select (${predicate}) from ${TABLE_NAME}`, { [TABLE_NAME]: schema }).schema;
  if (verdict?.type.kind !== "boolean") {
    throw new LakegateError("invalid", "It is not true or false for a row. Write a condition, such as `age > 0`.");
  }
  return { ...check, predicate };
}

function planQuery(check: QueryCheck, schema: Schema): CountCheck | PlannedQuery {
  const query = compileQuery(check.sql, { [TABLE_NAME]: schema });
  const read = query.reads.get(TABLE_NAME);
  if (!read) {
    throw new LakegateError("invalid", `It does not read the table. Select from ${TABLE_NAME}.`);
  }
  const counted = countedRows(check.sql);
  if (check.expect.kind === "value") {
    if (query.schema.length !== 1) {
      throw new LakegateError("invalid", `It selects ${query.schema.length} columns. Select exactly one.`);
    }
    if (counted?.predicate !== undefined && query.deterministic && check.scope === "table") {
      const { predicate } = counted;
      const fingerprint = createHash("sha256").update(`count:${predicate}`).digest("base64url").slice(0, 22);
      return { name: check.name, predicate, expected: check.expect.value, fingerprint, columns: read.columns };
    }
  }
  return { ...check, query, countedRows: counted?.rows };
}
