/** Any value to any type, as DuckDB SQL. Nested values are walked; `scalars.ts` does the leaves. */

import { LakegateError } from "../../errors.ts";
import {
  type ArrayType,
  type DataType,
  type Field,
  findField,
  isNested,
  type MapType,
  type StructType,
} from "../../schema/types.ts";
import { duckdbType, quoteName, quoteText } from "../../sql/duckdb/text.ts";
import { isString, jsonElements, jsonMember, jsonMembers, jsonText, parseJson, repeatsName } from "./json.ts";
import { explain, MERGE_SCHEMA_HINT } from "./problems.ts";
import { fromScalar, fromText, isTemporal, nullOf, type ScalarRules, scalarText, widens } from "./scalars.ts";
import { bind, firstOf, mapList, trimmed, variable } from "./sql.ts";

/** The field metadata that marks a type as a guess. */
export const INFERRED = "lakegate.inferred";

/** An expression, and its type or the fact that it is JSON text from `json.ts`. */
export interface Input {
  readonly sql: string;
  readonly type: DataType | "json";
  readonly nullable?: boolean;
}

export interface Conversion {
  readonly value: string;
  /**
   * Given an expression for the converted value, one that is NULL if all is well, else `<problem's index>:<text>`.
   * Absent if nothing can go wrong.
   */
  readonly fault?: ((value: string) => string) | undefined;
}

export interface Problem {
  readonly path: string;
  describe(text: string): { reason: string; value?: string };
}

export interface Context extends ScalarRules {
  readonly path: string;
  readonly label: string;
  readonly ignoreUnknown: boolean;
  /** Grows by one for each way in which a value can fail. */
  readonly problems: Problem[];
}

const STRING: DataType = { kind: "string" };

export function enter(context: Context, member: Field): Context {
  const path = context.path === "" ? member.name : `${context.path}.${member.name}`;
  return { ...context, path, inferred: context.inferred || member.metadata?.[INFERRED] === true };
}

/** The input as text, with nested values as JSON. */
export function inputText({ sql, type }: Input): string {
  if (type === "json") return jsonText(sql);
  // The engine has no empty struct, so one is stored with a placeholder in it.
  if (type.kind === "struct" && type.fields.length === 0) return `CASE WHEN ${sql} IS NOT NULL THEN '{}' END`;
  return isNested(type) ? `CAST(to_json(${sql}) AS VARCHAR)` : scalarText(sql, type);
}

export function convert(input: Input, to: DataType, context: Context): Conversion {
  const { sql, type: from } = input;
  if (from === "json") return fromJson(sql, to, context);
  if (from.kind === "void") return { value: nullOf(to) };
  if (isNested(to)) return from.kind === "string" ? fromJsonText(sql, to, context) : fromNested(sql, from, to, context);
  if (isNested(from)) {
    return to.kind === "string" && context.inferred
      ? { value: inputText(input) }
      : leaf(input, nullOf(to), to, context);
  }
  if (widens(from, to))
    return { value: duckdbType(from) === duckdbType(to) ? sql : `CAST(${sql} AS ${duckdbType(to)})` };
  // A quoted empty cell is text only in a text column.
  const blankIsNull = context.origin === "text" && to.kind !== "binary";
  return leaf(
    input,
    fromScalar(sql, from, to, context),
    to,
    context,
    blankIsNull ? `${trimmed(sql)} <> ''` : undefined,
  );
}

/** A conversion that has failed wherever it gives NULL for something. */
function leaf(input: Input, value: string, to: DataType, context: Context, given?: string): Conversion {
  const from = input.type === "json" ? STRING : input.type;
  const fault = report(context, inputText(input), (text) => ({
    reason: explain(text, from, to, context),
    value: text,
  }));
  return {
    value,
    fault: (result) => `CASE WHEN ${result} IS NULL AND ${given ?? `${input.sql} IS NOT NULL`} THEN ${fault} END`,
  };
}

function report(context: Context, text: string, describe: Problem["describe"]): string {
  return `'${context.problems.push({ path: context.path, describe }) - 1}:' || ${text}`;
}

function fromJsonText(text: string, to: DataType, context: Context): Conversion {
  const json = variable();
  const { value, fault } = fromJson(json, to, { ...context, spelling: { dateOrder: context.spelling.dateOrder } });
  const parsed = `[${parseJson(context.origin === "text" ? `nullif(${text}, '')` : text)}]`;
  const over = (body: string): string => `${mapList(parsed, json, body)}[1]`;
  return { value: over(value), fault: fault && (() => over(fault(value))) };
}

function fromJson(json: string, to: DataType, context: Context): Conversion {
  const input: Input = { sql: json, type: "json" };
  if (to.kind === "string") return { value: jsonText(json) };
  if (!isNested(to)) {
    const value = bind(jsonText(json), (text) => fromText(text, to, { ...context, origin: "json" }));
    const needsString = isTemporal(to) || to.kind === "binary";
    return leaf(input, needsString ? `CASE WHEN ${isString(json)} THEN ${value} END` : value, to, context);
  }
  const opened = variable();
  const source = to.kind === "array" ? jsonElements(json) : jsonMembers(json);
  const over = (body: string): string => `${mapList(`[${source}]`, opened, body)}[1]`;
  const inner =
    to.kind === "array"
      ? toArray(opened, { type: "json" }, to, context)
      : to.kind === "map"
        ? toMap(`map_entries(${opened})`, STRING, { type: "json" }, to, context)
        : jsonToStruct(opened, to, context);
  const shape = to.kind === "struct" ? `CASE WHEN NOT ${repeatsName(opened)} THEN true END` : opened;
  const faults = firstOf([leaf(input, shape, to, context).fault?.(shape), inner.fault?.(inner.value)]);
  return { value: over(inner.value), fault: () => over(faults ?? "NULL") };
}

function fromNested(sql: string, from: DataType, to: ArrayType | MapType | StructType, context: Context): Conversion {
  let result: Conversion;
  if (from.kind === "array" && to.kind === "array") {
    result = toArray(sql, { type: from.element, nullable: from.containsNull }, to, context);
  } else if (from.kind === "map" && to.kind === "map") {
    const values = { type: from.value, nullable: from.valueContainsNull };
    result = toMap(`map_entries(${sql})`, from.key, values, to, context);
  } else if (from.kind === "struct" && to.kind === "struct") {
    result = structToStruct(sql, from, to, context);
  } else if (from.kind === "struct" && to.kind === "map") {
    return fromJsonText(inputText({ sql, type: from }), to, context);
  } else {
    return leaf({ sql, type: from }, nullOf(to), to, context);
  }
  return duckdbType(from) === duckdbType(to) && !JSON.stringify(from).includes('"kind":"void"')
    ? { ...result, value: sql }
    : result;
}

/** Converts an element, key, value or field, and gives its fault as a finished expression. */
function inside(
  input: Input,
  to: DataType,
  nullable: boolean,
  context: Context,
): { value: string; fault?: string | undefined } {
  const { value, fault } = convert(input, to, context);
  if (nullable || input.nullable === false) return { value, fault: fault?.(value) };
  const missing = report(context, "''", () => ({ reason: "may not hold a null, but has one. Fill in the value." }));
  return { value, fault: firstOf([`CASE WHEN ${input.sql} IS NULL THEN ${missing} END`, fault?.(value)]) };
}

function firstFault(list: string, item: string, fault: string): string {
  return `list_any_value(${mapList(list, item, fault)})`;
}

function toArray(list: string, elements: Omit<Input, "sql">, to: ArrayType, context: Context): Conversion {
  const item = variable();
  const { value, fault } = inside({ ...elements, sql: item }, to.element, to.containsNull, {
    ...context,
    path: `${context.path}[]`,
  });
  return {
    value: mapList(list, item, value),
    fault: fault === undefined ? undefined : () => firstFault(list, item, fault),
  };
}

function toMap(entries: string, keys: DataType, values: Omit<Input, "sql">, to: MapType, context: Context): Conversion {
  const entry = variable();
  // A key is text in JSON whatever its type, so it is read as a JSON file's string would be.
  const keyContext: Context = {
    ...context,
    path: `${context.path}.key`,
    ...(values.type === "json" && { origin: "json" }),
  };
  const key = inside({ sql: `${entry}['key']`, type: keys, nullable: false }, to.key, false, keyContext);
  const item = inside({ ...values, sql: `${entry}['value']` }, to.value, to.valueContainsNull, {
    ...context,
    path: `${context.path}.value`,
  });
  const value = `TRY(map_from_entries(${mapList(entries, entry, `{'key': ${key.value}, 'value': ${item.value}}`)}))`;
  const fault = firstOf([key.fault, item.fault]);
  if (fault === undefined) return { value };
  const repeated = report(context, "''", () => ({ reason: "has two keys that convert to the same one. Remove one." }));
  return {
    value,
    fault: (result) =>
      `coalesce(${firstFault(entries, entry, fault)}, CASE WHEN ${result} IS NULL AND ${entries} IS NOT NULL THEN ${repeated} END)`,
  };
}

function structToStruct(sql: string, from: StructType, to: StructType, context: Context): Conversion {
  for (const member of from.fields) {
    const path = `"${context.path}.${member.name}"`;
    if (findField(from.fields, member.name) !== member) {
      throw new LakegateError(
        "invalid",
        `The field ${path} appears twice in ${context.label}, ignoring case. Rename one.`,
      );
    }
    if (!context.ignoreUnknown && !findField(to.fields, member.name)) {
      throw new LakegateError(
        "invalid",
        `The field ${path} of ${context.label} is not in the schema. ${MERGE_SCHEMA_HINT}`,
      );
    }
  }
  return toStruct(sql, to, context, (name) => {
    const member = findField(from.fields, name);
    if (!member) return { sql: "NULL", type: { kind: "void" } };
    return { sql: `struct_extract(${sql}, ${quoteText(member.name)})`, type: member.type, nullable: member.nullable };
  });
}

function jsonToStruct(members: string, to: StructType, context: Context): Conversion {
  const known = toStruct(members, to, context, (name) => ({ sql: jsonMember(members, name), type: "json" }));
  if (context.ignoreUnknown) return known;
  const names = to.fields.map((member) => `lower(${quoteText(member.name)})`).join(", ");
  const stranger = `list_filter(map_keys(${members}), lambda name: lower(name) NOT IN (${names}))[1]`;
  const unknown = report(context, stranger, (name) => ({
    reason: `has a field "${name}" that is not in the schema. ${MERGE_SCHEMA_HINT}`,
  }));
  return { value: known.value, fault: (result) => `coalesce(${unknown}, ${known.fault?.(result) ?? "NULL"})` };
}

function toStruct(whole: string, to: StructType, context: Context, read: (name: string) => Input): Conversion {
  const members = to.fields.map((member) => ({
    name: quoteName(member.name),
    ...inside(read(member.name), member.type, member.nullable, enter(context, member)),
  }));
  const unlessNull = (body: string): string => `CASE WHEN ${whole} IS NOT NULL THEN ${body} END`;
  const fault = firstOf(members.map((member) => member.fault));
  return {
    value: unlessNull(`struct_pack(${members.map(({ name, value }) => `${name} := ${value}`).join(", ")})`),
    fault: fault === undefined ? undefined : () => unlessNull(fault),
  };
}
