import type { DataType, Field, PrimitiveKind, Schema } from "../../schema/types.ts";
import { invalid, nearNames, unsupported } from "../errors.ts";
import { arrayOf, decimal, MAX_PRECISION, mapOf, STRING } from "../types.ts";
import { Cursor } from "./cursor.ts";

const PRIMITIVES = new Map<string, PrimitiveKind>([
  ["boolean", "boolean"],
  ["tinyint", "byte"],
  ["byte", "byte"],
  ["smallint", "short"],
  ["short", "short"],
  ["int", "integer"],
  ["integer", "integer"],
  ["bigint", "long"],
  ["long", "long"],
  ["float", "float"],
  ["real", "float"],
  ["double", "double"],
  ["string", "string"],
  ["binary", "binary"],
  ["date", "date"],
  ["timestamp", "timestamp"],
  ["timestamp_ltz", "timestamp"],
  ["timestamp_ntz", "timestamp_ntz"],
  ["void", "void"],
]);

/** A type as Spark writes it, such as `array<decimal(10,2)>`. */
export function parseType(ddl: string): DataType {
  const cursor = new Cursor(ddl);
  const type = dataType(cursor);
  cursor.expectEnd("type");
  return type;
}

/** Columns as Spark writes them, such as `id bigint not null, address struct<city:string>`. */
export function parseSchema(ddl: string): Schema {
  const cursor = new Cursor(ddl);
  const schema = fields(cursor);
  cursor.expectEnd("schema");
  return schema;
}

export function dataType(cursor: Cursor): DataType {
  if (cursor.peek().kind !== "word") cursor.fail("a type");
  const { key, value } = cursor.next();
  const kind = PRIMITIVES.get(key);
  if (kind) return { kind };
  switch (key) {
    case "decimal":
    case "dec":
    case "numeric":
      return decimalType(cursor);
    case "varchar":
    case "char":
      cursor.parenthesized(() => cursor.wholeNumber());
      return STRING;
    case "array":
      return angled(cursor, () => arrayOf(dataType(cursor)));
    case "map":
      return angled(cursor, () => {
        const keyType = dataType(cursor);
        cursor.expect(",");
        return mapOf(keyType, dataType(cursor));
      });
    case "struct":
      return angled(cursor, () => ({ kind: "struct", fields: fields(cursor) }));
    case "interval":
    case "variant":
    case "time":
      throw unsupported(`the type ${key}`);
    default:
      throw invalid(`There is no type ${value}.${nearNames(key, [...PRIMITIVES.keys(), "decimal"])}`);
  }
}

function angled(cursor: Cursor, inner: () => DataType): DataType {
  cursor.expect("<");
  const type = cursor.nested(inner);
  cursor.expect(">");
  return type;
}

function decimalType(cursor: Cursor): DataType {
  const given = cursor.sees("(") ? cursor.parenthesized(() => cursor.list(() => Number(cursor.wholeNumber()))) : [];
  const [precision = 10, scale = 0] = given;
  if (given.length > 2 || precision < 1 || precision > MAX_PRECISION || scale > precision) {
    throw invalid(`decimal(${given}) is not a type. Give a precision of 1 to ${MAX_PRECISION}, and a scale no larger.`);
  }
  return decimal(precision, scale);
}

function fields(cursor: Cursor): Field[] {
  const seen = new Set<string>();
  return cursor.list(() => {
    const name = cursor.name();
    if (seen.has(name.toLowerCase())) throw invalid(`The name ${name} is given twice. Names ignore case.`);
    seen.add(name.toLowerCase());
    cursor.accept(":");
    const parsed = { name, type: dataType(cursor), nullable: !cursor.accept("not", "null") };
    return cursor.accept("comment") ? { ...parsed, metadata: { comment: cursor.string() } } : parsed;
  });
}
