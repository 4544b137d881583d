/** A schema as the TypeScript type of the rows that reading gives. */

import type { DataType, Field, PrimitiveKind, Schema } from "./types.ts";

const PRIMITIVES: Record<PrimitiveKind | "decimal", string> = {
  boolean: "boolean",
  byte: "number",
  short: "number",
  integer: "number",
  long: "bigint",
  float: "number",
  double: "number",
  decimal: "string",
  string: "string",
  binary: "Uint8Array",
  date: "string",
  timestamp: "Date",
  timestamp_ntz: "string",
  void: "never",
};

export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(name);
}

export function formatInterface(name: string, schema: Schema): string {
  return [`export interface ${name} {`, ...schema.map((column) => `  ${member(column)};`), "}"].join("\n");
}

function member({ name, type, nullable }: Field): string {
  return `${isIdentifier(name) ? name : JSON.stringify(name)}: ${typeOf(type, nullable)}`;
}

function typeOf(type: DataType, nullable: boolean): string {
  if (nullable) return `${typeOf(type, false)} | null`;
  switch (type.kind) {
    case "array":
      return type.containsNull ? `(${typeOf(type.element, true)})[]` : `${typeOf(type.element, false)}[]`;
    case "map":
      return `Map<${typeOf(type.key, false)}, ${typeOf(type.value, type.valueContainsNull)}>`;
    case "struct":
      return `{ ${type.fields.map(member).join("; ")} }`;
    default:
      return PRIMITIVES[type.kind];
  }
}
