/** A measure is one mergeable fact about a table's rows, such as a count or an exact sum, for each of some groups. */

import { createHash } from "node:crypto";
import type { JsonValue, Schema } from "../../plugin/index.ts";
import { type Expression, fingerprint } from "../../sql/tree.ts";

export type MeasureKind =
  | "count"
  /** The count and exact sum of integers or decimals. */
  | "total"
  /** The count, exact sum and exact sum of squares of doubles. */
  | "moments"
  | "min"
  | "max"
  /** Any other aggregate. It cannot be merged, but can share a scan. */
  | "opaque";

export interface Measure {
  /** What its state is stored under. */
  readonly key: string;
  readonly kind: MeasureKind;
  readonly groups: readonly Expression[];
  /** NULL for a row that does not take part. For `opaque`, the aggregate itself. */
  readonly value: Expression;
}

/** How a state holds -0.0, whose sign `JSON.stringify` would drop. */
export const NEGATIVE_ZERO = "-0.0";

/** By the JSON of a group's values. A group in which no row takes part has no entry. */
export type State = Readonly<Record<string, JsonValue>>;

/** The one group of a measure that has no groups. */
export const WHOLE = "[]";

/** Past this, a state would weigh on every commit, and the check is left to a scan. */
export const MOST_GROUPS = 1000;

export function measureOf(kind: MeasureKind, groups: readonly Expression[], value: Expression): Measure {
  return { key: metricKey(kind, [...groups, value].map(fingerprint)), kind, groups, value };
}

export function metricKey(kind: string, parts: readonly string[]): string {
  return `${kind}:${createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 16)}`;
}

/** Whether its state can hold a value of one of these columns, or a sum from which one can be worked out. */
export function canReveal({ kind, groups, value }: Measure, columns: Schema): boolean {
  const read = columnsIn(kind === "count" ? groups : [...groups, value]);
  return columns.some(({ name }) => read.includes(name));
}

export function columnsIn(expressions: readonly Expression[]): string[] {
  return expressions.flatMap((part) => (part.kind === "column" ? [part.name] : columnsIn(part.args)));
}
