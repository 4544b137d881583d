/** Compares a query's answer with the text after its `#`, by value. */

import { compareNumber, isNumber } from "lossless-json";
import { readJsonRows } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { DataType, JsonValue } from "../plugin/index.ts";
import { formatType } from "../schema/ddl.ts";
import { isNested, isNumeric } from "../schema/types.ts";
import { sparkLiteral } from "../sql/index.ts";

export interface Comparison {
  /** The text as a value of the answer's type. */
  readonly expected: JsonValue;
  readonly agrees: boolean;
}

export async function compareWithText(
  session: Session,
  actual: JsonValue,
  type: DataType,
  text: string,
): Promise<Comparison> {
  const saysNull = text.trim().toLowerCase() === "null";
  if (saysNull && (actual === null || type.kind !== "string")) return { expected: null, agrees: actual === null };
  if (type.kind === "string") return { expected: text, agrees: actual === text };
  if (isNumeric(type)) return compareNumbers(actual, type, text.trim());
  if (isNested(type)) {
    throw new LakegateError("invalid", `Its answer is ${formatType(type)}. Select a single value to compare.`);
  }
  const cast = `select cast(${sparkLiteral(text.trim())} as ${formatType(type)}) as expected`;
  const expected = (await readJsonRows(session, query(cast, {})))[0]?.expected ?? null;
  if (expected === null) throw notOfType(text, type);
  return { expected, agrees: actual === expected };
}

function compareNumbers(actual: JsonValue, type: DataType, text: string): Comparison {
  if (type.kind === "double" || type.kind === "float") {
    const number = Number(text);
    if (text === "" || (Number.isNaN(number) && text !== "NaN")) throw notOfType(text, type);
    const [left, right] = [number, Number(actual)].map(type.kind === "float" ? Math.fround : Number);
    const agrees = actual !== null && (left === right || Object.is(left, right));
    return { expected: Number.isFinite(number) ? number : text, agrees };
  }
  // JSON's spelling of a number is stricter than people's.
  const digits = text
    .replace(/^\+?(-?)0*(?=\d)/, "$1")
    .replace(/^([+-]?)\./, (_, sign) => (sign === "-" ? "-0." : "0."));
  if (!isNumber(digits)) throw notOfType(text, type);
  const agrees = actual !== null && compareNumber(String(actual), digits) === 0;
  const exact = type.kind !== "decimal" && Number.isSafeInteger(Number(digits));
  return { expected: exact ? Number(digits) : text, agrees };
}

function notOfType(text: string, type: DataType): LakegateError {
  return new LakegateError(
    "invalid",
    `Its answer is of type ${formatType(type)}, and the expected value "${text}" is not. Correct the text after #.`,
  );
}
