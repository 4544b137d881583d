/** How much of a query's answer may go into a report, and how much into a message, which ends up in logs. */

import { sensitiveRead } from "../contract/sensitive.ts";
import { type DataType, type JsonValue, WRITE_VIEW } from "../plugin/index.ts";
import { isNumeric } from "../schema/types.ts";
import { TABLE_NAME } from "../sql/index.ts";
import type { Expression, Plan, TypedQuery } from "../sql/tree.ts";
import { replacePlans } from "./metrics/rowwise.ts";
import { MASK, shorten } from "./samples.ts";
import type { Judging } from "./subject.ts";

/** An answer such as `max(ssn)` is a row's value. One that only counts rows is not. */
export function reportable(judging: Judging, query: TypedQuery, value: JsonValue): JsonValue {
  return readsSensitive(judging, query) && !onlyCounts(query) ? MASK : shorten(value);
}

export function readsSensitive({ sensitive, views }: Pick<Judging, "sensitive" | "views">, query: TypedQuery): boolean {
  const read = query.reads.get(TABLE_NAME)?.columns;
  return sensitive.some(({ name }) => read?.has(name)) || sensitiveRead(query, views).length > 0;
}

/** Messages quote figures, but not text or dates. */
export function loggable(value: JsonValue, type: DataType): string {
  return value === null || isNumeric(type) || type.kind === "boolean" ? String(value) : "a value shown in the report";
}

/** Whether all that the answer takes from any table has passed through an ungrouped count. */
export function onlyCounts(query: TypedQuery): boolean {
  const isCount = (part: Expression): boolean => part.kind === "aggregate" && part.name.startsWith("count");
  let leaks = false;
  replacePlans(query, (plan: Plan) => {
    if (plan.kind === "view" && plan.name !== WRITE_VIEW) leaks = true;
    return plan.kind === "aggregate" && plan.groups.length === 0 && plan.aggregates.every(isCount) ? plan : undefined;
  });
  return !leaks;
}
