/** A measure's state after a write, from its states over the rows before, the rows written and the rows removed. */

import { compareNumber } from "lossless-json";
import type { JsonValue } from "../../plugin/index.ts";
import * as is from "../../schema/json-shape.ts";
import { type DataType, isNumeric } from "../../schema/types.ts";
import { add, formatExact, parseExact } from "./exact.ts";
import type { Measure, State } from "./measure.ts";

/** The count, and the sum without its decimal point. */
export type Total = readonly [count: number, sum: string];
export type Moments = readonly [count: number, sum: string, squares: string, nan: number, plus: number, minus: number];

export const NO_MOMENTS: Moments = [0, "0p0", "0p0", 0, 0, 0];

const EXACT = is.matching(/^-?\d+p-?\d{1,4}$/);
const EXTREME = is.either(is.text, is.number, is.flag);
const PARTS: Record<Measure["kind"], is.Shape> = {
  count: is.count,
  total: is.tuple(is.count, is.matching(/^-?\d+$/)),
  moments: is.tuple(is.count, EXACT, EXACT, is.count, is.count, is.count),
  min: EXTREME,
  max: EXTREME,
  opaque: () => false,
};

/** Whether what a commit stored can be this measure's state. One that cannot is measured again. */
export function isStateOf({ kind }: Measure, stored: JsonValue | undefined): stored is State | null {
  return stored === null || is.mapOf(PARTS[kind])(stored);
}

/** Undefined if it cannot be told without reading the table. */
export function advance(measure: Measure, before: State, written: State, removed: State): State | undefined {
  const { kind } = measure;
  if (kind === "opaque") return undefined;
  const after: Record<string, JsonValue> = {};
  for (const group of new Set([...Object.keys(before), ...Object.keys(written)])) {
    const parts = [before[group], written[group], removed[group]] as const;
    const merged = kind === "min" || kind === "max" ? extremeOf(measure, ...parts) : sumOf(kind, ...parts);
    if (merged === undefined) return undefined;
    if (merged !== null) after[group] = merged;
  }
  return after;
}

export function addMoments(left: Moments, right: Moments, sign: number): Moments {
  const count = (at: 0 | 3 | 4 | 5): number => left[at] + sign * right[at];
  const sum = (at: 1 | 2): string => formatExact(add(parseExact(left[at]), parseExact(right[at]), sign));
  return [count(0), sum(1), sum(2), count(3), count(4), count(5)];
}

type Part = JsonValue | undefined;

/** Null once no row is left. */
function sumOf(kind: "count" | "total" | "moments", before: Part, written: Part, removed: Part): JsonValue {
  if (kind === "count") return Number(before ?? 0) + Number(written ?? 0) - Number(removed ?? 0) || null;
  if (kind === "moments") {
    const [a, b, c] = [before, written, removed].map((part) => (part ?? NO_MOMENTS) as Moments) as [
      Moments,
      Moments,
      Moments,
    ];
    const moments = addMoments(addMoments(a, b, 1), c, -1);
    return moments[0] === 0 ? null : moments;
  }
  const [a, b, c] = [before, written, removed].map((part) => (part ?? [0, "0"]) as Total) as [Total, Total, Total];
  const count = a[0] + b[0] - c[0];
  return count === 0 ? null : [count, String(BigInt(a[1]) + BigInt(b[1]) - BigInt(c[1]))];
}

/** The old extreme stands unless a removed row had it. Then only a written row that equals or beats it can tell. */
function extremeOf({ kind, value }: Measure, before: Part, written: Part, removed: Part): Part {
  if (before === undefined) return written;
  const lead = (challenger: JsonValue): number => (kind === "max" ? 1 : -1) * compare(challenger, before, value.type);
  const writtenLead = written === undefined ? -1 : lead(written);
  if (writtenLead >= 0) return written;
  return writtenLead < 0 && (removed === undefined || lead(removed) < 0) ? before : undefined;
}

/** Spark's order, on values as JSON. NaN where the text does not sort as the value does. */
function compare(left: JsonValue, right: JsonValue, type: DataType): number {
  if (left === right) return 0;
  if (type.kind === "double" || type.kind === "float" || type.kind === "boolean") {
    if (left === "NaN" || right === "NaN") return left === "NaN" ? 1 : -1;
    // The two zeros are spelt differently, and tie.
    return Math.sign(Number(left) - Number(right));
  }
  if (isNumeric(type)) return compareNumber(String(left), String(right));
  if (type.kind === "string") return Buffer.compare(Buffer.from(String(left)), Buffer.from(String(right)));
  if (![left, right].every((text) => /^\d{4}-/.test(String(text)))) return Number.NaN;
  // A time has as many decimals as it needs, so its zone mark must not take part.
  return String(left).replace("Z", "") > String(right).replace("Z", "") ? 1 : -1;
}
