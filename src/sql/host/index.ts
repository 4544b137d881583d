/**
 * What an engine cannot do as Spark does, done in JavaScript. Emitted SQL sends only the rows that need it here, through
 * one function that takes an operation's name and its arguments as text.
 */

import { invalid } from "../errors.ts";
import { parseType } from "../parse/data-type.ts";
import { likeToRegex } from "../regex/like.ts";
import { formatDate, formatTimestamp, readDate, readTimestamp } from "./calendar.ts";
import { conformJson, getJsonObject, jsonArrayLength, jsonObjectKeys, quoteJson } from "./json.ts";
import { isJson, matchesJsonSchema } from "./json-schema.ts";
import { extractAll, firstMatch, replaceAll, split } from "./matching.ts";
import { calculate, formatNumber, javaDouble, round, tinyDecimal } from "./numbers.ts";
import { remembered } from "./remembered.ts";
import { isDatetime, matchesStrftime } from "./strftime.ts";
import { initcap, levenshtein, soundex, substringIndex } from "./strings.ts";
import { type Offsets, toUtc, zoneOffsets } from "./zones.ts";

export const HOST_FUNCTION = "lakegate_host";

const typeOf = remembered(parseType);

function zone(name: string): Offsets {
  const offsets = zoneOffsets(name);
  if (!offsets) throw invalid("A time zone is not known. Write one like Europe/Paris or +02:00.");
  return offsets;
}

const OPERATIONS = {
  read_date: readDate,
  read_timestamp: (text, zoned) => readTimestamp(text, zoned === "true"),
  write_date: (days) => formatDate(Number(days)),
  write_timestamp: (micros) => formatTimestamp(BigInt(micros)).replace(/\.?0{0,6}$/, ""),
  from_utc: (micros, name) => BigInt(micros) + zone(name)(BigInt(micros)),
  to_utc: (micros, name) => toUtc(BigInt(micros), zone(name)),
  write_double: (text) => javaDouble(Number(text.replace("inf", "Infinity"))),
  write_tiny_decimal: tinyDecimal,
  round: (text, places, halfEven) => round(text, Number(places), halfEven === "true"),
  calculate: (operator, left, right, places) => calculate(operator, left, right, Number(places)),
  format_number: (text, places, isDouble) => formatNumber(text, Number(places), isDouble === "true"),
  upper: (text) => text.toUpperCase(),
  lower: (text) => text.toLowerCase(),
  initcap,
  soundex,
  levenshtein,
  substring_index: (text, delimiter, count) => substringIndex(text, delimiter, Number(count)),
  like: (text, pattern, escaper) => firstMatch(text, likeToRegex(pattern, escaper)) > 0,
  rlike: (text, pattern) => firstMatch(text, pattern) > 0,
  regexp_instr: firstMatch,
  regexp_extract: (text, pattern, group) => extractAll(text, pattern, Number(group))[0] ?? "",
  regexp_extract_all: (text, pattern, group) => extractAll(text, pattern, Number(group)),
  regexp_replace: replaceAll,
  split: (text, pattern, limit) => split(text, pattern, Number(limit)),
  get_json_object: getJsonObject,
  json_array_length: jsonArrayLength,
  json_object_keys: jsonObjectKeys,
  from_json: (text, ddl) => conformJson(text, typeOf(ddl)),
  quote_json: quoteJson,
  is_json: isJson,
  matches_json_schema: matchesJsonSchema,
  is_datetime: isDatetime,
  matches_strftime: matchesStrftime,
} satisfies Record<string, Operation>;

type Operation = (...args: string[]) => string | number | bigint | boolean | string[] | null;

export type HostOperation = keyof typeof OPERATIONS;

/** A list comes back as JSON. */
export function runOnHost(operation: string, args: readonly string[]): string | null {
  const operations: Record<string, Operation> = OPERATIONS;
  const run = Object.hasOwn(operations, operation) ? operations[operation] : undefined;
  if (!run) throw invalid(`${HOST_FUNCTION} has no operation of that name.`);
  const result = run(...args);
  return result === null ? null : Array.isArray(result) ? JSON.stringify(result) : String(result);
}
