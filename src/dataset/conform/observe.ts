/** The type that holds every value of a column of text or JSON. Every row is looked at. */

import type { Session } from "../../engine/duckdb/session.ts";
import { LakegateError } from "../../errors.ts";
import { type DataType, field } from "../../schema/types.ts";
import { quoteText } from "../../sql/duckdb/text.ts";
import { MAX_COLUMNS, type SourcePart, type Spelling } from "../source.ts";
import { foldNames, isString, jsonElements, jsonMember, jsonMembers, jsonText } from "./json.ts";
import { keepsDigits, LOCAL_NUMBER, PLAIN_NUMBER, usualNumber, withDecimalPoint } from "./numbers.ts";
import { bind, matches, trimmed } from "./sql.ts";
import { anyTime, usualTime } from "./times.ts";

const MAX_DEPTH = 16;

/** What one value can be. A column's kinds are these, or-ed together. */
const KIND = {
  long: 1,
  double: 2,
  longOnly: 4,
  decimal: 8,
  notFinite: 16,
  boolean: 32,
  date: 64,
  timestamp: 128,
  string: 256,
  array: 512,
  object: 1024,
};
const NUMBERS = KIND.long | KIND.double | KIND.longOnly | KIND.decimal;

export interface Observed {
  readonly path: string;
  readonly sql: string;
  readonly json: boolean;
}

/** `from` is a SELECT statement that the columns' expressions read. Columns of only nulls come back as void. */
export async function observe(
  session: Session,
  part: SourcePart,
  from: string,
  columns: readonly Observed[],
  depth = 0,
): Promise<DataType[]> {
  if (columns.length === 0) return [];
  if (depth > MAX_DEPTH) {
    const message = `"${columns[0]?.path}" in ${part.label} is nested more than ${MAX_DEPTH} deep. Declare the column as a string in the schema.`;
    throw new LakegateError("invalid", message);
  }
  const spelling = part.spelling ?? {};
  const values = `SELECT ${columns.map(({ sql }, index) => `${sql} AS v${index}`).join(", ")} FROM (${from})`;
  const kindsOf = columns.map(
    ({ json }, index) => `bit_or(${json ? jsonKind(`v${index}`) : textKind(`v${index}`, spelling)})`,
  );
  const found = await firstRow(session, `SELECT ${kindsOf.join(", ")} FROM (${values})`);

  const types: DataType[] = [];
  for (const [index, { path, sql, json }] of columns.entries()) {
    const kinds = found[index] ?? 0;
    const own = `SELECT ${sql} AS v FROM (${from})`;
    if (kinds === KIND.array) {
      const elements = `SELECT unnest(${jsonElements("v")}) AS v FROM (${own})`;
      const [element] = await observe(session, part, elements, [{ path: `${path}[]`, sql: "v", json }], depth + 1);
      types.push({ kind: "array", element: element as DataType, containsNull: true });
    } else if (kinds === KIND.object) {
      const objects = `SELECT ${jsonMembers("v")} AS v FROM (${own})`;
      const names = await memberNames(
        session,
        `SELECT map_keys(v) AS names FROM (${objects})`,
        `"${path}" in ${part.label}`,
      );
      const members = names.map((name) => ({ path: `${path}.${name}`, sql: jsonMember("v", name), json }));
      const inner = await observe(session, part, `SELECT ${foldNames("v")} AS v FROM (${objects})`, members, depth + 1);
      types.push({ kind: "struct", fields: names.map((name, place) => field(name, inner[place] as DataType)) });
    } else {
      const number = json ? jsonText("v") : withDecimalPoint(trimmed("v"), spelling);
      types.push(scalarType(kinds) ?? (await decimalType(session, `SELECT ${number} AS v FROM (${own})`)));
    }
  }
  return types;
}

/** The names in a column `names` of lists, in order of first appearance, once each ignoring case. */
export async function memberNames(session: Session, lists: string, owner: string): Promise<string[]> {
  const result = await session.run(
    `SELECT arg_min(name, place) FROM (
       SELECT name, row_number() OVER () AS place FROM (SELECT unnest(names) AS name FROM (${lists})))
     GROUP BY lower(name) ORDER BY min(place) LIMIT ${MAX_COLUMNS + 1}`,
  );
  const names = (await result.getRows()).map(([name]) => String(name));
  if (names.length > MAX_COLUMNS) {
    const message = `${owner} has more than ${MAX_COLUMNS} different names. Hold such data in a column declared as a map.`;
    throw new LakegateError("invalid", message);
  }
  if (names.includes("")) throw new LakegateError("invalid", `${owner} has a member with an empty name. Name it.`);
  return names;
}

async function firstRow(session: Session, statement: string): Promise<number[]> {
  const [row = []] = await (await session.run(statement)).getRows();
  return row.map(Number);
}

/** Undefined for numbers that neither a long nor a double holds. */
function scalarType(kinds: number): DataType | undefined {
  const only = (allowed: number): boolean => (kinds & ~allowed) === 0;
  if (kinds === 0) return { kind: "void" };
  if (kinds === KIND.boolean) return { kind: "boolean" };
  if (kinds === KIND.date) return { kind: "date" };
  if (only(KIND.date | KIND.timestamp)) return { kind: "timestamp" };

  if (only(KIND.long | KIND.longOnly)) return { kind: "long" };
  if (kinds !== KIND.notFinite && only(KIND.long | KIND.double | KIND.notFinite)) return { kind: "double" };
  return only(NUMBERS) ? undefined : { kind: "string" };
}

async function decimalType(session: Session, numbers: string): Promise<DataType> {
  const longest = (pattern: string): string => `max(length(regexp_extract(v, ${quoteText(pattern)}, 1)))`;
  const [whole = 0, scale = 0, exponent] = await firstRow(
    session,
    `SELECT ${longest(String.raw`^-?(\d*)`)}, ${longest(String.raw`\.(\d*)`)}, ${longest("([eE])")} FROM (${numbers})`,
  );
  return exponent || whole + scale > 38 ? { kind: "string" } : { kind: "decimal", precision: 38, scale };
}

/** For text that matches PLAIN_NUMBER. */
function numberKind(text: string): string {
  return `CASE WHEN ${matches(text, String.raw`-?\d+`)} THEN
      CASE WHEN TRY_CAST(${text} AS BIGINT) BETWEEN ${-(2 ** 53)} AND ${2 ** 53} THEN ${KIND.long}
        WHEN TRY_CAST(${text} AS BIGINT) IS NOT NULL THEN ${KIND.longOnly} ELSE ${KIND.decimal} END
    WHEN ${usualNumber(text, { kind: "double" }, {})} IS NOT NULL THEN ${KIND.double}
    WHEN ${keepsDigits(text, `TRY_CAST(${text} AS DOUBLE)`)} THEN ${KIND.double} ELSE ${KIND.decimal} END`;
}

function jsonKind(json: string): string {
  const number = bind(
    jsonText(json),
    (text) => `CASE WHEN ${matches(text, PLAIN_NUMBER)} THEN ${numberKind(text)} ELSE ${KIND.double} END`,
  );
  return `CASE WHEN ${json} IS NULL THEN 0 WHEN ${isString(json)} THEN ${KIND.string}
    WHEN starts_with(${json}, '[') THEN ${KIND.array} WHEN starts_with(${json}, '{') THEN ${KIND.object}
    WHEN ${json} IN ('true', 'false') THEN ${KIND.boolean} ELSE ${number} END`;
}

/** A number or date whose spelling is open counts as one, so that converting it asks for the option that settles it. */
function textKind(cell: string, spelling: Spelling): string {
  const { decimalSeparator } = spelling;
  const unusual = bind(trimmed(cell), (text) => {
    const number = bind(
      withDecimalPoint(text, { decimalSeparator }),
      (bare) => `CASE WHEN ${matches(bare, PLAIN_NUMBER)} THEN ${numberKind(bare)} END`,
    );
    const either = (["dmy", "mdy"] as const).map((dateOrder) => anyTime(text, { kind: "timestamp" }, { dateOrder }));
    return `coalesce(${number}, CASE WHEN ${text} = '' THEN 0
      WHEN ${decimalSeparator === undefined} AND ${matches(text, LOCAL_NUMBER)} AND NOT ${matches(text, String.raw`[\d.]+`)} THEN ${KIND.double}
      WHEN ${matches(text, String.raw`\d+`)} THEN ${KIND.string}
      WHEN coalesce(${either.join(", ")}) IS NULL THEN ${KIND.string}
      WHEN contains(${text}, ':') THEN ${KIND.timestamp} ELSE ${KIND.date} END)`;
  });
  const plain = decimalSeparator === "," ? String.raw`-?(0|[1-9]\d*)` : PLAIN_NUMBER;
  const numberOrDate = String.raw`[-\d\s.,'’eE+\x{a0}\x{202f}]*|\s*(\d{1,4}[-/. ]+\w+|[A-Za-z]{3,9}\.? \d{1,2})[-/., ]+\d{1,4}([Tt, ]+\d{1,2}:.*)?\s*`;
  return `CASE WHEN ${cell} IS NULL THEN 0
    WHEN ${matches(cell, plain)} THEN ${numberKind(cell)}
    WHEN ${matches(cell, "(?i) *(true|false) *")} THEN ${KIND.boolean}
    WHEN ${cell} IN ('NaN', 'Infinity', '-Infinity') THEN ${KIND.notFinite}
    WHEN NOT ${matches(cell, numberOrDate)} THEN ${KIND.string}
    WHEN ${usualTime(cell, { kind: "timestamp" })} IS NOT NULL THEN CASE WHEN strlen(${cell}) = 10 THEN ${KIND.date} ELSE ${KIND.timestamp} END
    ELSE ${unusual} END`;
}
