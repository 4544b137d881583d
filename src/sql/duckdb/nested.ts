/** Building and ordering structs, arrays and maps. */

import { type DataType, isNested, type StructType } from "../../schema/types.ts";
import { nth } from "../errors.ts";
import { innerTypes } from "../types.ts";
import { fill } from "./template.ts";
import { quoteName } from "./text.ts";

/** A lambda parameter for the elements of a value of this type, which differs from that of any type inside it. */
export function elementName(type: DataType): string {
  const height = (inner: DataType): number => 1 + Math.max(0, ...innerTypes(inner).map(height));
  return `n${height(type)}`;
}

/** A template for each field of the struct `$0`. They go by position, since a name could hold a `$`. */
export function fieldsOf(type: StructType): { sql: string; type: DataType }[] {
  return type.fields.map((member, index) => ({ sql: `struct_extract_at($0, ${index + 1})`, type: member.type }));
}

export function packStruct(type: StructType, values: readonly string[]): string {
  return `struct_pack(${type.fields.map(({ name }, index) => `${quoteName(name)} := ${nth(values, index)}`).join(", ")})`;
}

/** A struct of another type, each of whose fields is made from the one in the same position. */
export function rebuildStruct(
  sql: string,
  from: DataType,
  to: StructType,
  convert: (field: string, index: number) => string,
): string {
  const struct = elementName(from);
  const values = to.fields.map((_, index) => convert(`struct_extract_at(${struct}, ${index + 1})`, index));
  return `invoke(lambda ${struct}: CASE WHEN ${struct} IS NOT NULL THEN ${packStruct(to, values)} END, ${sql})`;
}

/** A value that sorts as Spark sorts the given one: inside a struct or an array, DuckDB puts NULL last and Spark first. */
export function sortable(sql: string, type: DataType): string {
  if (!isNested(type) || type.kind === "map") return sql;
  const ranked = (inner: string, innerType: DataType) => `${inner} IS NOT NULL, ${sortable(inner, innerType)}`;
  const element = elementName(type);
  if (type.kind === "array") return `list_transform(${sql}, lambda ${element}: row(${ranked(element, type.element)}))`;
  return fill(
    `CASE WHEN $0 IS NOT NULL THEN row(${fieldsOf(type).map((member) => ranked(member.sql, member.type))}) END`,
    sql,
  );
}
