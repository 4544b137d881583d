/** What a cell or a JSON value could be, as DuckDB SQL. Unless `thorough`, unusual spellings are left `undecided`. */

import type { Spelling } from "../source.ts";
import { isString, unquoted } from "./json.ts";
import { keepsDigits, LOCAL_NUMBER, PLAIN_NUMBER, usualNumber, withDecimalPoint } from "./numbers.ts";
import { bind, matches, trimmed } from "./sql.ts";
import { anyTime, usualTime } from "./times.ts";

/** A column's kinds are these, or-ed together. */
export const KIND = {
  long: 1,
  double: 2,
  /** A long that a double could not hold. */
  longOnly: 4,
  decimal: 8,
  notFinite: 16,
  boolean: 32,
  date: 64,
  timestamp: 128,
  string: 256,
  array: 512,
  object: 1024,
  /** The label of a spreadsheet's last row. */
  total: 2048,
  undecided: 4096,
};

export const TOTAL = "((Grand|GRAND) )?(Total|TOTAL|total)[sS]?:?";
/** Loose on purpose: it only saves trying text that is plainly neither. */
const NUMBER_OR_DATE = String.raw`[-\d\s.,'\x{2019}eE+\x{a0}\x{202f}]*|\s*(\d{1,4}[-/. ]+\w+|[A-Za-z]{3,9}\.? \d{1,2})[-/., ]+\d{1,4}([Tt, ]+\d{1,2}:.*)?\s*`;

/** The commonest numbers, which one match settles. Fifteen digits fit both a long and a double. */
const SHORT_WHOLE = String.raw`-?(?:0|[1-9]\d{0,14})`;
const SHORT_FRACTION = String.raw`-?(?:0|[1-9]\d{0,7})\.\d{1,5}`;

function shortNumberArms(text: string, decimalSeparator?: Spelling["decimalSeparator"]): string {
  const whole = `WHEN ${matches(text, SHORT_WHOLE)} THEN ${KIND.long}`;
  return decimalSeparator === "," ? whole : `${whole} WHEN ${matches(text, SHORT_FRACTION)} THEN ${KIND.double}`;
}

/** For text that matches PLAIN_NUMBER. */
function numberKind(text: string, thorough: boolean): string {
  const long = `TRY_CAST(${text} AS BIGINT)`;
  const unusual = thorough
    ? `CASE WHEN ${keepsDigits(text, `TRY_CAST(${text} AS DOUBLE)`)} THEN ${KIND.double} ELSE ${KIND.decimal} END`
    : KIND.undecided;
  return `CASE WHEN ${matches(text, String.raw`-?\d+`)} THEN
      CASE WHEN ${long} BETWEEN ${-(2 ** 53)} AND ${2 ** 53} THEN ${KIND.long}
        WHEN ${long} IS NOT NULL THEN ${KIND.longOnly} ELSE ${KIND.decimal} END
    WHEN ${usualNumber(text, { kind: "double" }, {})} IS NOT NULL THEN ${KIND.double} ELSE ${unusual} END`;
}

export function jsonKind(json: string, thorough: boolean): string {
  const number = bind(
    unquoted(json),
    (text) => `CASE WHEN ${matches(text, PLAIN_NUMBER)} THEN ${numberKind(text, thorough)} ELSE ${KIND.double} END`,
  );
  return `CASE WHEN ${json} IS NULL THEN 0 WHEN ${isString(json)} THEN ${KIND.string} ${shortNumberArms(json)}
    WHEN starts_with(${json}, '[') THEN ${KIND.array} WHEN starts_with(${json}, '{') THEN ${KIND.object}
    WHEN ${json} IN ('true', 'false') THEN ${KIND.boolean} ELSE ${number} END`;
}

export function cellKind(cell: string, { decimalSeparator }: Spelling, thorough: boolean): string {
  const plain = decimalSeparator === "," ? String.raw`-?(0|[1-9]\d*)` : PLAIN_NUMBER;
  return `CASE WHEN ${cell} IS NULL THEN 0 ${shortNumberArms(cell, decimalSeparator)}
    WHEN ${matches(cell, plain)} THEN ${numberKind(cell, thorough)}
    WHEN ${matches(cell, "(?i) *(true|false) *")} THEN ${KIND.boolean}
    WHEN ${cell} IN ('NaN', 'Infinity', '-Infinity') THEN ${KIND.notFinite}
    WHEN ${matches(cell, TOTAL)} THEN ${KIND.total}
    WHEN ${matches(cell, String.raw`\+?\d+`)} OR NOT ${matches(cell, NUMBER_OR_DATE)} THEN ${KIND.string}
    WHEN ${usualTime(cell, { kind: "timestamp" })} IS NOT NULL
      THEN CASE WHEN strlen(${cell}) = 10 THEN ${KIND.date} ELSE ${KIND.timestamp} END
    ELSE ${thorough ? bind(trimmed(cell), (text) => unusualKind(text, decimalSeparator)) : KIND.undecided} END`;
}

/** A number or date whose spelling is open counts as one, so that converting it asks for the option that settles it. */
function unusualKind(text: string, decimalSeparator: Spelling["decimalSeparator"]): string {
  const number = bind(
    withDecimalPoint(text, { decimalSeparator }),
    (bare) => `CASE WHEN ${matches(bare, PLAIN_NUMBER)} THEN ${numberKind(bare, true)} END`,
  );
  const digitsAndPoints = matches(text, String.raw`[\d.]+`);
  const open = decimalSeparator ? "false" : `${matches(text, LOCAL_NUMBER)} AND NOT ${digitsAndPoints}`;
  const readings = (["dmy", "mdy"] as const).map((dateOrder) => anyTime(text, { kind: "timestamp" }, { dateOrder }));
  return `coalesce(${number}, CASE WHEN ${text} = '' THEN 0
    WHEN ${open} THEN ${KIND.double}
    WHEN ${matches(text, String.raw`\d+`)} THEN ${KIND.string}
    WHEN coalesce(${readings.join(", ")}) IS NULL THEN ${KIND.string}
    WHEN contains(${text}, ':') THEN ${KIND.timestamp} ELSE ${KIND.date} END)`;
}
