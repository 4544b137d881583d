/** Text to numbers. One rule covers every type: the significant digits that were given must come back. */

import { type DataType, isIntegral } from "../../schema/types.ts";
import { duckdbType } from "../../sql/duckdb/text.ts";
import type { Spelling } from "../source.ts";
import { bind, matches, replaceAll, trimmed } from "./sql.ts";

/** Apostrophes and no-break spaces, which only ever separate thousands. */
const GROUP_MARKS = "'’\u00a0\u202f";
/** A number with nothing about it that a code or a phone number would have: no plus sign, no leading zero. */
export const PLAIN_NUMBER = String.raw`-?((0|[1-9]\d*)(\.\d+)?|\.\d+)([eE][+-]?\d{1,3})?`;
export const ANY_NUMBER = String.raw`[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?`;
/** A number in some country's spelling, such as 1,5 or 1.234,50 or 1'234. */
export const LOCAL_NUMBER = String.raw`-?((0|[1-9]\d*),\d+|[1-9]\d{0,2}(([.,${GROUP_MARKS}]\d{3})+([.,]\d+)?|( \d{3})+[.,]\d+))`;
/** 1.234: a little over one, or over a thousand. */
export const POINT_OR_GROUP = String.raw`-?[1-9]\d{0,2}\.\d{3}`;
/** What a spreadsheet leaves of a long identifier: 1.23457E+15. */
export const SHORTENED_NUMBER = String.raw`-?\d\.\d{1,5}E\+\d\d`;
const NOT_FINITE = "(?i)nan|[+-]?inf(inity)?";

export interface NumberRules {
  readonly spelling: Spelling;
  /** The column was only guessed to be a number, so 0123 may be a code that the guess got wrong. */
  readonly inferred: boolean;
}

/** The text with a decimal point and no thousands separators, or NULL where the spelling leaves its value open. */
export function withDecimalPoint(text: string, { decimalSeparator, pointMayGroup }: Spelling): string {
  if (decimalSeparator === undefined) {
    return pointMayGroup ? `CASE WHEN NOT ${matches(text, POINT_OR_GROUP)} THEN ${text} END` : text;
  }
  const group = `[${decimalSeparator === "," ? "." : ","} ${GROUP_MARKS}]`;
  const grouped = String.raw`[+-]?[1-9]\d{0,2}(${group}\d{3})+([${decimalSeparator}]\d+)?`;
  const bare = `CASE WHEN ${matches(text, grouped)} THEN ${replaceAll(text, group, "")} ELSE ${text} END`;
  // Swapping the two marks turns a stray point into a comma, which no number has.
  return decimalSeparator === "," ? `translate(${bare}, ',.', '.,')` : bare;
}

function significantDigits(text: string): string {
  return `trim(${replaceAll(text, String.raw`[eE].*|\D`, "")}, '0')`;
}

/** Whether a float or double, printed at its shortest or to as many digits as `text` has, gives those digits. */
export function keepsDigits(text: string, number: string): string {
  const wide = `CAST(${number} AS DOUBLE)`;
  return bind(significantDigits(text), (digits) => {
    const toLength = `printf('%.' || least(greatest(length(${digits}) - 1, 0), 400) || 'e', ${wide})`;
    const printed = `[CAST(${number} AS VARCHAR), CAST(${wide} AS VARCHAR), ${toLength}]`;
    return `isfinite(${number}) AND list_contains(list_transform(${printed}, lambda form: ${significantDigits("form")}), ${digits})`;
  });
}

/** The common spellings, which DuckDB's own cast cannot bend. NULL for all others. */
export function usualNumber(text: string, type: DataType, { decimalSeparator, pointMayGroup }: Spelling): string {
  const cast = `TRY_CAST(${text} AS ${duckdbType(type)})`;
  const whole = String.raw`-?(0|[1-9]\d*)`;
  const places = type.kind === "decimal" ? type.scale : isIntegral(type) ? 0 : 24;
  const allowed = decimalSeparator === "," ? 0 : Math.min(places, pointMayGroup ? 2 : places);
  const plain = matches(text, allowed === 0 ? whole : String.raw`${whole}(\.\d{1,${allowed}})?`);
  if (type.kind !== "float" && type.kind !== "double") return `CASE WHEN ${plain} THEN ${cast} END`;
  const short = `strlen(${text}) <= ${type.kind === "float" ? 7 : 15}`;
  return `CASE WHEN ${plain} AND (${short} OR CAST(${cast} AS VARCHAR) = ${text}) THEN ${cast} END`;
}

/** The number that the text spells, or NULL if it spells none that `type` holds exactly. */
export function anyNumber(text: string, type: DataType, { spelling, inferred }: NumberRules): string {
  return bind(withDecimalPoint(trimmed(text), spelling), (number) => {
    const valid = matches(number, inferred ? PLAIN_NUMBER : ANY_NUMBER);
    if (type.kind === "float" || type.kind === "double") {
      const cast = `TRY_CAST(${number} AS ${duckdbType(type)})`;
      return `CASE WHEN ${matches(number, NOT_FINITE)} OR (${valid} AND ${keepsDigits(number, cast)}) THEN ${cast} END`;
    }
    const wide = `TRY_CAST(${number} AS DECIMAL(38,${type.kind === "decimal" ? type.scale : 0}))`;
    const exact = `${significantDigits(number)} = ${significantDigits(`CAST(${wide} AS VARCHAR)`)}`;
    const intact = isIntegral(type) ? ` AND NOT ${matches(number, SHORTENED_NUMBER)}` : "";
    return `CASE WHEN ${valid}${intact} AND ${exact} THEN TRY_CAST(${wide} AS ${duckdbType(type)}) END`;
  });
}
