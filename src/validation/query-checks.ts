/** Checks that are answered by running their query. */

import { readIntegerColumns, readJsonRows } from "../engine/duckdb/rows.ts";
import { query, type Relation } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { CheckResult, Field, JsonValue } from "../plugin/index.ts";
import { isNumeric } from "../schema/types.ts";
import { TABLE_NAME } from "../sql/index.ts";
import { isChecksFault } from "./count-matches.ts";
import { compareWithText } from "./expected.ts";
import type { PlannedQuery } from "./plan.ts";
import { couldNotRun, countOf, resultOf } from "./results.ts";
import { MASK, readsSensitive, sampleOf, shorten } from "./samples.ts";
import type { BeforeAndAfter, Judging, Rows, Transition } from "./subject.ts";

type Findings = Partial<CheckResult>;

export async function runQueryCheck(
  judging: Judging,
  check: PlannedQuery,
  transition: Transition,
): Promise<CheckResult> {
  const evaluation = check.scope === "batch" ? "batch" : "scan";
  const sides = inScope(check, transition);
  try {
    const findings =
      check.expect.kind === "value"
        ? await compareValue(judging, check, check.expect.value, sides)
        : await compareSides(judging, check, sides);
    return resultOf(check.name, { ...findings, evaluation });
  } catch (error) {
    if (!isChecksFault(error)) throw error;
    return couldNotRun(check.name, evaluation, error);
  }
}

function inScope({ scope }: PlannedQuery, transition: Transition): BeforeAndAfter {
  if (scope === "batch") return { before: transition.removed, after: transition.written };
  return scope === "partitions" ? transition.inAffectedPartitions() : transition;
}

function on(sql: string, rows: Rows): Relation {
  return query(sql, { [TABLE_NAME]: rows.relation });
}

async function firstTwoRows({ session }: Judging, answer: Relation): Promise<JsonValue[]> {
  const rows = await readJsonRows(session, query("select * from answer limit 2", { answer }));
  return rows.map((row) => Object.values(row)[0] ?? null);
}

async function compareValue(
  judging: Judging,
  check: PlannedQuery,
  text: string,
  { before, after }: BeforeAndAfter,
): Promise<Findings> {
  const { type } = check.query.schema[0] as Field;
  const values = await firstTwoRows(judging, on(check.sql, after));
  if (values.length !== 1) {
    const got = values.length === 0 ? "no row" : "more than one row";
    throw new LakegateError("invalid", `It gave ${got}. A single-result query must give exactly one.`);
  }
  const value = values[0] as JsonValue;
  const { expected, agrees } = await compareWithText(judging.session, value, type, text);
  const actual = reportable(judging, check, value);
  const failedRows = expected === 0 && check.countedRows !== undefined ? Number(value) : null;
  if (agrees) return { expected, actual, failedRows };

  let message = `expected ${expected}, got ${loggable(check, actual)}`;
  if (check.scope !== "batch" && before !== after && before.count !== 0) {
    const [earlier] = await firstTwoRows(judging, on(check.sql, before)).catch(() => []);
    if (earlier === value) message += " (as before this write: the cause is in stored rows that it did not touch)";
  }
  const counted = failedRows ? check.countedRows : undefined;
  const sample = counted ? await sampleOf(judging, on(counted, after), readsSensitive(judging, counted)) : [];
  return { expected, actual, failedRows, sample, message };
}

async function compareSides(judging: Judging, check: PlannedQuery, sides: BeforeAndAfter): Promise<Findings> {
  const { session } = judging;
  const [before, after] = await Promise.all([
    session.hold(on(check.sql, sides.before)),
    session.hold(on(check.sql, sides.after)),
  ]);
  const onlyAfter = query("select * from later except all select * from earlier", { earlier: before, later: after });
  const [counts] = await readIntegerColumns(session, query("select count(*) from gained", { gained: onlyAfter }));
  const gained = counts?.[0] as number;
  const lost = before.rowCount - (after.rowCount - gained);

  const single = check.query.schema.length === 1 && before.rowCount === 1 && after.rowCount === 1;
  const show = async (side: typeof before): Promise<JsonValue> =>
    single ? reportable(judging, check, (await firstTwoRows(judging, side))[0] ?? null) : countOf(side.rowCount, "row");
  const [was, actual] = await Promise.all([show(before), show(after)]);
  const differs = gained + lost > 0;

  if (check.expect.kind === "changed") {
    const got = single ? loggable(check, actual) : `the same ${actual}`;
    const message = `expected the result to change, got ${got} before and after`;
    return { expected: `not ${was}`, actual, ...(!differs && { message }) };
  }
  if (!differs) return { expected: was, actual };
  const onlyBefore = query("select * from earlier except all select * from later", { earlier: before, later: after });
  const message = single
    ? `expected ${loggable(check, was)}, as before the write, got ${loggable(check, actual)}`
    : `expected the same ${was} as before the write, got ${actual}: ${gained} new and ${lost} gone`;
  const sample = await sampleOf(judging, gained > 0 ? onlyAfter : onlyBefore, readsSensitive(judging, check.sql));
  return { expected: was, actual, sample, message };
}

/** An answer such as `max(ssn)` is a row's value. A whole number drawn from text, such as a count, is not. */
function reportable(judging: Judging, check: PlannedQuery, value: JsonValue): JsonValue {
  const read = check.query.reads.get(TABLE_NAME)?.columns;
  const sources = judging.sensitive.filter(({ name }) => read?.has(name));
  const isTally =
    check.countedRows !== undefined ||
    (check.query.schema[0]?.type.kind === "long" &&
      sources.every(({ type }) => type.kind === "string") &&
      !/\b(cast|bigint|long)\b|::/i.test(check.sql));
  return sources.length > 0 && !isTally ? MASK : shorten(value);
}

/** Messages end up in logs, so they quote figures but not text or dates. */
function loggable(check: PlannedQuery, value: JsonValue): string {
  const { type } = check.query.schema[0] as Field;
  return value === null || isNumeric(type) || type.kind === "boolean" ? String(value) : "a value shown in the report";
}
