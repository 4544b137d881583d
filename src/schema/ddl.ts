import type { DataType, Field, Schema } from "./types.ts";

const SPARK_NAMES: Partial<Record<DataType["kind"], string>> = {
  byte: "tinyint",
  short: "smallint",
  integer: "int",
  long: "bigint",
};

/** A name as a Spark SQL identifier. */
export function backquote(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

/** A name of several parts, as of a table in a catalog or a member of a struct. */
export function quotedPath(parts: readonly string[]): string {
  return parts.map(backquote).join(".");
}

/** A type as Spark writes it, such as `array<decimal(10,2)>`. */
export function formatType(type: DataType): string {
  switch (type.kind) {
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "array":
      return `array<${formatType(type.element)}>`;
    case "map":
      return `map<${formatType(type.key)},${formatType(type.value)}>`;
    case "struct":
      return `struct<${type.fields.map((member) => formatField(member, ":")).join(",")}>`;
    default:
      return SPARK_NAMES[type.kind] ?? type.kind;
  }
}

/** A schema as the DDL that `schema` and `--schema` accept. */
export function formatSchema(schema: Schema): string {
  return schema.map((column) => formatField(column, " ")).join(", ");
}

function formatField({ name, type, nullable }: Field, separator: string): string {
  const identifier = /^[A-Za-z_]\w*$/.test(name) ? name : backquote(name);
  return `${identifier}${separator}${formatType(type)}${nullable ? "" : " not null"}`;
}
