/** The JavaScript values of each type as JSON data, and as text. */

import type { JsonValue } from "../plugin/report.ts";
import { type DataType, isNested, isNumeric, type Row } from "../schema/types.ts";

/** A value as it is written in a CSV cell or as a JSON object's key: no quotes, and every digit. */
export function textOf(value: unknown, type: DataType): string {
  if (isNested(type)) return jsonTextOf(value, type);
  switch (type.kind) {
    case "float":
    case "double":
      if (Object.is(value, -0)) return "-0.0";
      return String(type.kind === "float" ? shortestFloat(value as number) : value);
    case "binary":
      return Buffer.from(value as Uint8Array).toString("base64");
    case "timestamp":
      return (value as Date).toISOString();
    default:
      return String(value);
  }
}

/** JSON text, in which longs and decimals are numbers with all their digits. */
export function jsonTextOf(value: unknown, type: DataType): string {
  if (value === null) return "null";
  switch (type.kind) {
    case "array":
      return `[${(value as unknown[]).map((element) => jsonTextOf(element, type.element))}]`;
    case "map": {
      const entries = Array.from(
        value as Map<unknown, unknown>,
        ([key, item]) => `${JSON.stringify(textOf(key, type.key))}:${jsonTextOf(item, type.value)}`,
      );
      return `{${entries}}`;
    }
    case "struct": {
      const members = type.fields.map(
        (member) => `${JSON.stringify(member.name)}:${jsonTextOf((value as Row)[member.name], member.type)}`,
      );
      return `{${members}}`;
    }
    default: {
      const bare =
        type.kind === "boolean" || (isNumeric(type) && (typeof value !== "number" || Number.isFinite(value)));
      return bare ? textOf(value, type) : JSON.stringify(textOf(value, type));
    }
  }
}

/** Data that survives `JSON.stringify` and `JSON.parse`: what a JavaScript number would bend is a string. */
export function jsonValueOf(value: unknown, type: DataType): JsonValue {
  if (value === null) return null;
  switch (type.kind) {
    case "boolean":
    case "byte":
    case "short":
    case "integer":
      return value as boolean | number;
    case "long":
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    case "float":
    case "double":
      // JSON.stringify writes -0 as 0, so it is made 0 here.
      return Number.isFinite(value) ? Number(textOf(value, type)) || 0 : String(value);
    case "array":
      return (value as unknown[]).map((element) => jsonValueOf(element, type.element));
    case "map":
      return Object.fromEntries(
        Array.from(value as Map<unknown, unknown>, ([key, item]) => [
          textOf(key, type.key),
          jsonValueOf(item, type.value),
        ]),
      );
    case "struct":
      return Object.fromEntries(
        type.fields.map((member) => [member.name, jsonValueOf((value as Row)[member.name], member.type)]),
      );
    default:
      return textOf(value, type);
  }
}

/** The number with the fewest digits that rounds to this float: 0.1, not 0.10000000149011612. */
function shortestFloat(float: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(float.toPrecision(digits));
    if (Math.fround(candidate) === float) return candidate;
  }
  return float;
}
