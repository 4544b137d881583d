/**
 * JSON text inside DuckDB. Its parser reads a number with a fraction as a double, so numbers that this would change are
 * first wrapped in strings that start with a mark: a code point that Unicode reserves for a program's own use.
 */

import { quoteText } from "../../sql/duckdb/text.ts";
import { replaceAll } from "./sql.ts";

const MARK = "\ufdd0";
const FRAGILE_NUMBER = String.raw`(^|[:,\[])\s*-?(\d+\.\d*0\s*([,\]}]|$)|[\d.]{16}|[\d.]+[eE]|0\.0000)`;
const UP_TO_A_NUMBER = String.raw`((?:"(?:[^"\\]|\\.)*"|[^"\d-]|-[IiNn])*)(-?\d[\d.eE+-]*)`;

/** Valid JSON, with its fragile numbers wrapped. */
export function keepDigits(json: string): string {
  // With one more number at the end, every match succeeds where the last one ended, so none starts inside a string.
  const wrapped = replaceAll(`${json} || ' 0'`, UP_TO_A_NUMBER, String.raw`\1"${MARK}\2"`);
  return `CASE WHEN regexp_matches(${json}, ${quoteText(FRAGILE_NUMBER)}) THEN left(${wrapped}, -5) ELSE ${json} END`;
}

/** Text that may be JSON, as JSON with no space around it. Other text becomes a JSON string. */
export function parseJson(text: string): string {
  const valid = `nullif(CAST(json(${keepDigits(text)}) AS VARCHAR), 'null')`;
  return `CASE WHEN json_valid(${text}) THEN ${valid} ELSE CAST(to_json(${text}) AS VARCHAR) END`;
}

export function isString(json: string): string {
  return `(starts_with(${json}, '"') AND NOT starts_with(${json}, '"${MARK}'))`;
}

/** A string's content, a number's digits, or anything else as JSON. */
export function jsonText(json: string): string {
  return `CASE WHEN ${isString(json)} THEN json_extract_string(${json}, '$')
    WHEN contains(${json}, '${MARK}') THEN ${replaceAll(json, `"${MARK}([^"]*)"`, String.raw`\1`)} ELSE ${json} END`;
}

/** The elements of an array, each as JSON text. NULL for anything else. */
export function jsonElements(json: string): string {
  return `CASE WHEN starts_with(${json}, '[') THEN CAST(CAST(CAST(${json} AS JSON) AS JSON[]) AS VARCHAR[]) END`;
}

/** An object as a map from name to JSON text. NULL for anything else, and for an object that repeats a name. */
export function jsonMembers(json: string): string {
  const members = `TRY_CAST(CAST(${json} AS JSON) AS MAP(VARCHAR, JSON))`;
  return `CASE WHEN starts_with(${json}, '{') THEN CAST(${members} AS MAP(VARCHAR, VARCHAR)) END`;
}

/** The member of `jsonMembers` that has this name, ignoring case. */
export function jsonMember(members: string, name: string): string {
  const names = `list_transform(map_keys(${members}), lambda name: lower(name))`;
  return `map_values(${members})[list_position(${names}, lower(${quoteText(name)}))]`;
}

/** Whether `jsonMembers` has two names that differ only in case. */
export function repeatsName(members: string): string {
  return `list_unique(list_transform(map_keys(${members}), lambda name: lower(name))) < cardinality(${members})`;
}
