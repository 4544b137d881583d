/** Computes measures on some rows. Those with the same groups share one pass. */

import { LRUCache } from "lru-cache";
import { readJsonRows, readRows } from "../../engine/duckdb/rows.ts";
import type { Session } from "../../engine/duckdb/session.ts";
import { jsonValueOf } from "../../engine/json.ts";
import { query, type Relation } from "../../engine/relation.ts";
import { LakegateError } from "../../errors.ts";
import type { JsonValue } from "../../plugin/index.ts";
import { type DataType, field } from "../../schema/types.ts";
import { constant } from "../../sql/functions/signature.ts";
import { TABLE_NAME } from "../../sql/index.ts";
import {
  type Aggregate,
  type Column,
  type Expression,
  fingerprint,
  type Plan,
  type TypedQuery,
} from "../../sql/tree.ts";
import { decimal, LONG, MAX_PRECISION } from "../../sql/types.ts";
import type { Rows } from "../subject.ts";
import { formatExact } from "./exact.ts";
import { type Measure, MOST_GROUPS, NEGATIVE_ZERO, type State, WHOLE } from "./measure.ts";
import { addMoments, type Moments, NO_MOMENTS } from "./states.ts";

/** By a measure's key. Null for one that has too many groups. */
export type States = Map<string, State | null>;

export async function measureRows(session: Session, rows: Rows, measures: readonly Measure[]): Promise<States> {
  const states: States = new Map();
  const passes = new Map<string, Measure[]>();
  for (const measure of measures) {
    const known = stateFromCount(measure, rows);
    if (known) states.set(measure.key, known);
    else {
      const pass = passOf(measure);
      passes.set(pass, [...(passes.get(pass) ?? []), measure]);
    }
  }
  const done = await Promise.all(
    [...passes.values()].map((pass) =>
      (pass[0]?.kind === "moments" ? takeMoments : takePlain)(session, rows.relation, pass),
    ),
  );
  return new Map([...states, ...done.flat()]);
}

function passOf({ key, kind, groups, value }: Measure): string {
  if (kind === "moments") return key;
  // Beside one DISTINCT, an engine takes a slower way with every aggregate, and holds many times the memory.
  return value.kind === "aggregate" && value.distinct ? "distinct" : groups.map(fingerprint).join();
}

/** The state, where the number of rows is enough to tell it, or no row can take part. */
export function stateFromCount({ kind, groups, value }: Measure, { count }: Rows): State | undefined {
  if (kind === "opaque") return undefined;
  if (count === 0 || (value.kind === "literal" && value.value === null)) return {};
  return count && kind === "count" && groups.length === 0 && value.kind === "literal" ? { [WHOLE]: count } : undefined;
}

type Taken = [string, State | null][];

async function takePlain(session: Session, rows: Relation, measures: readonly Measure[]): Promise<Taken> {
  const groups = measures[0]?.groups ?? [];
  const summary = onTable(rows, measures, (input, columnsFor) => {
    const aggregates = measures.flatMap(aggregatesFor);
    const columns = columnsFor([...groups, ...aggregates]);
    const grouped: Plan = { kind: "aggregate", input, groups, aggregates, columns };
    // One more group holds the rows that take no part, and one more again tells that there are too many.
    return groups.length > 0
      ? { kind: "limit", input: grouped, count: BigInt(MOST_GROUPS + 2), offset: 0n, columns }
      : grouped;
  });
  const found = await readRows(session, summary);
  if (found.length > MOST_GROUPS + 1) return measures.map(({ key }) => [key, null]);

  const states = measures.map((): Record<string, JsonValue> => ({}));
  for (const row of found) {
    // The two zeros are one group, so only what is measured keeps its sign.
    const values = summary.schema.map(({ name, type }, at) =>
      (at < groups.length ? jsonValueOf : storable)(row[name], type),
    );
    const group = JSON.stringify(values.splice(0, groups.length));
    for (const [index, { kind }] of measures.entries()) {
      const part =
        kind === "total"
          ? totalOf(values.shift() as number, values.shift() as string | null)
          : (values.shift() ?? null);
      if (part !== null && !(kind === "count" && part === 0))
        (states[index] as Record<string, JsonValue>)[group] = part;
    }
  }
  return measures.map(({ key }, index) => [key, states[index] as State]);
}

/** As a report holds it, but for the sign of a zero, which a query can tell. */
function storable(value: unknown, type: DataType): JsonValue {
  if (type.kind === "array" && Array.isArray(value)) return value.map((element) => storable(element, type.element));
  return Object.is(value, -0) ? NEGATIVE_ZERO : jsonValueOf(value, type);
}

/** Counting the rows in which a value is present is counting that value, which needs no test of each row. */
function counted(value: Expression): Expression {
  const [test, then, otherwise] = value.kind === "call" && value.name === "case" ? value.args : [];
  const isMark = constant(then) === true && constant(otherwise) === null;
  if (!isMark || !test) return value;
  if (constant(test) === true) return test;
  return test.kind === "call" && test.name === "isnotnull" ? (test.args[0] as Expression) : value;
}

function aggregatesFor({ kind, value }: Measure): Expression[] {
  const of = (name: string, type: DataType): Aggregate => ({
    kind: "aggregate",
    name,
    type,
    args: [kind === "count" ? counted(value) : value],
    distinct: false,
    filtered: false,
    ignoreNulls: false,
  });
  if (kind === "opaque") return [value];
  if (kind === "min" || kind === "max") return [of(kind, value.type)];
  const scale = value.type.kind === "decimal" ? value.type.scale : 0;
  return [of("count", LONG), ...(kind === "total" ? [of("sum", decimal(MAX_PRECISION, scale))] : [])];
}

function totalOf(count: number, sum: string | null): JsonValue {
  if (count === 0) return null;
  if (sum === null) throw new LakegateError("invalid", `A sum has more than ${MAX_PRECISION} digits.`);
  return [count, String(BigInt(sum.replace(".", "")))];
}

/**
 * Doubles of one magnitude are whole multiples of one power of two, so the engine can sum them, and their squares, as
 * integers. Each is cut in two halves of under 29 bits, whose products fit a long.
 */
async function takeMoments(session: Session, rows: Relation, measures: readonly Measure[]): Promise<Taken> {
  const [{ key, groups, value }] = measures as [Measure];
  const values = onTable(rows, measures, (input, columnsFor) => {
    const expressions = [value, ...groups];
    return { kind: "project", input, expressions, columns: columnsFor(expressions) };
  });
  const by = groups.map((_, index) => `v${index + 1}, `).join("");
  const sum = (term: string): string => `sum(cast(${term} as decimal(19,0)))`;
  const sql = `
    with sized as (
      select ${by}v0, case when abs(v0) > 0 and abs(v0) <= ${Number.MAX_VALUE}D
        then greatest(cast(log2(abs(v0)) + 1100 as int) - 1154, -1074) end as unit
      from measured where v0 is not null
    ), whole as (
      select *, cast(v0 / pow(2, unit) as bigint) as digits from sized
    ), halves as (select *, digits div 268435456 as high, digits % 268435456 as low from whole)
    select ${by}unit, count(*), ${["digits", "high * high", "high * low", "low * low"].map(sum).join(", ")},
      count_if(isnan(v0)), count_if(v0 = double('inf')), count_if(v0 = double('-inf'))
    from halves group by ${by}unit limit ${MOST_GROUPS * 100}`;
  const found = (await readJsonRows(session, query(sql, { measured: values }))).map(Object.values);

  const state: Record<string, Moments> = {};
  for (const row of found) {
    const group = JSON.stringify(row.splice(0, groups.length));
    const [unit, count, digits, highs, mixed, lows, nan, plus, minus] = row.map((cell) => cell ?? 0);
    const squares = (BigInt(highs) << 56n) + (BigInt(mixed) << 29n) + BigInt(lows);
    const sums = [
      formatExact({ digits: BigInt(digits), exponent: unit }),
      formatExact({ digits: squares, exponent: 2 * unit }),
    ] as const;
    state[group] = addMoments(state[group] ?? NO_MOMENTS, [count, ...sums, nan, plus, minus], 1);
  }
  return [[key, found.length === MOST_GROUPS * 100 || Object.keys(state).length > MOST_GROUPS ? null : state]];
}

const typedQueries = new LRUCache<string, TypedQuery>({ max: 200 });

/** A relation from a plan over the table's columns. The plan must follow from the measures alone. */
function onTable(
  rows: Relation,
  measures: readonly Measure[],
  build: (table: Plan, columnsFor: (expressions: readonly Expression[]) => Column[]) => Plan,
): Relation {
  const cacheKey = measures.map(({ key }) => key).join();
  let typed = typedQueries.get(cacheKey);
  if (!typed) {
    const used = new Map<number, Column>();
    const note = (part: Expression): unknown =>
      part.kind === "column" ? used.set(part.id, part) : part.args.map(note);
    for (const { groups, value } of measures) [...groups, value].map(note);
    const firstFree = Math.max(-1, ...used.keys()) + 1;
    const plan = build({ kind: "view", name: TABLE_NAME, columns: [...used.values()] }, (expressions) =>
      expressions.map(({ type }, index) => ({
        kind: "column",
        id: firstFree + index,
        name: `v${index}`,
        type,
        args: [],
      })),
    );
    const reads = new Map([[TABLE_NAME, { columns: new Set([...used.values()].map(({ name }) => name)) }]]);
    const schema = plan.columns.map(({ name, type }) => field(name, type));
    typed = { plan, schema, reads, definitions: new Map(), deterministic: true };
    typedQueries.set(cacheKey, typed);
  }
  return { kind: "query", schema: typed.schema, query: typed, views: { [TABLE_NAME]: rows } };
}
