import type { DataType } from "../../schema/types.ts";
import { invalid, unsupported } from "../errors.ts";
import { type Literal, literal } from "../tree.ts";
import { DOUBLE, decimal, fitsInteger, INTEGER, LONG, MAX_PRECISION } from "../types.ts";
import type { Cursor } from "./cursor.ts";
import type { IntervalTerm } from "./syntax.ts";

const SUFFIXED: Record<string, DataType> = { y: { kind: "byte" }, s: { kind: "short" }, l: LONG };

/** The value of a number token, which may have a minus sign before it. */
export function numberLiteral(text: string): Literal {
  const [, digits = "", suffix = ""] = /^(.*?)(bd|[lsydf])?$/.exec(text.toLowerCase()) ?? [];
  const outOfRange = () => invalid(`The number ${text.slice(0, 60)} does not fit its type.`);
  if (suffix === "d" || suffix === "f" || (suffix === "" && digits.includes("e"))) {
    const value = suffix === "f" ? Math.fround(Number(digits)) : Number(digits);
    if (!Number.isFinite(value)) throw outOfRange();
    return literal(value, suffix === "f" ? { kind: "float" } : DOUBLE);
  }
  if (digits.includes("e")) throw unsupported(`a decimal literal with an exponent (${text})`);
  const [whole = "", fraction = ""] = digits.replace(/^-?0*/, "").split(".");
  const precision = Math.max(whole.length + fraction.length, 1);
  if (precision > MAX_PRECISION) throw outOfRange();
  const demanded = SUFFIXED[suffix];
  if (suffix !== "bd" && !digits.includes(".")) {
    const type = (demanded ? [demanded] : [INTEGER, LONG]).find((each) => fitsInteger(BigInt(digits), each));
    if (type) return literal(BigInt(digits), type);
  }
  if (demanded) throw outOfRange();
  const value = `${digits.startsWith("-") ? "-" : ""}${whole || "0"}${fraction && `.${fraction}`}`;
  return literal(value, decimal(precision, fraction.length));
}

export const MICROSECONDS_PER_DAY = 86_400_000_000n;

/** Units of time, each as a multiple of the unit that it is counted in. */
export const TIME_UNITS = new Map<string, readonly [IntervalTerm["unit"], bigint]>([
  ["year", ["months", 12n]],
  ["month", ["months", 1n]],
  ["week", ["days", 7n]],
  ["day", ["days", 1n]],
  ["hour", ["microseconds", 3_600_000_000n]],
  ["minute", ["microseconds", 60_000_000n]],
  ["second", ["microseconds", 1_000_000n]],
  ["millisecond", ["microseconds", 1000n]],
  ["microsecond", ["microseconds", 1n]],
]);

/** What follows INTERVAL: `3 days`, `'3' day`, `1 hour 30 minutes` or `'1 hour 30 minutes'`. */
export function intervalLiteral(cursor: Cursor): IntervalTerm {
  const words: string[] = [];
  const unitAt = (ahead: number) => TIME_UNITS.has(cursor.peek(ahead).key.replace(/s$/, ""));
  while (unitAt(cursor.sees("-") || cursor.sees("+") ? 2 : 1) && !cursor.seesName()) {
    const sign = cursor.acceptAny("-", "+") ?? "";
    if (cursor.peek().kind === "symbol") cursor.fail("a number");
    words.push(sign + cursor.next().value.trim(), cursor.next().key);
  }
  if (cursor.sees("to")) throw unsupported("INTERVAL … TO …", "Write each unit, as in INTERVAL 1 DAY 2 HOURS.");
  if (words.length === 0) words.push(...cursor.string().trim().toLowerCase().split(/\s+/));
  const parts: IntervalTerm[] = [];
  for (let index = 0; index < words.length; index += 2) {
    const [count = "", name = ""] = words.slice(index, index + 2);
    const [unit, size] = TIME_UNITS.get(name.replace(/s$/, "")) ?? [];
    if (!unit || !size || !(size === 1_000_000n ? /^[-+]?\d{1,9}(\.\d{1,6})?$/ : /^[-+]?\d{1,9}$/).test(count)) {
      throw invalid(`"${count} ${name}" is not an interval. Write a whole number and a unit, as in INTERVAL 3 DAYS.`);
    }
    const [whole = "", fraction = ""] = count.split(".");
    parts.push({ kind: "interval", unit, amount: (BigInt(whole + fraction) * size) / 10n ** BigInt(fraction.length) });
  }
  return parts.reduce(addIntervals);
}

function addIntervals(left: IntervalTerm, right: IntervalTerm): IntervalTerm {
  if (left.unit === right.unit) return { ...left, amount: left.amount + right.amount };
  if (left.unit === "months" || right.unit === "months") {
    throw invalid("An interval cannot mix years or months with smaller units. Add two intervals one after the other.");
  }
  const microseconds = ({ unit, amount }: IntervalTerm) => (unit === "days" ? amount * MICROSECONDS_PER_DAY : amount);
  return { kind: "interval", unit: "microseconds", amount: microseconds(left) + microseconds(right) };
}
