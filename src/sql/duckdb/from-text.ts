/** Casts from text. DuckDB's own take other spellings and round where Spark cuts, so each is guarded by Spark's grammar. */

import { type DataType, isIntegral } from "../../schema/types.ts";
import { as, fill, host, instant, raise } from "./template.ts";
import { duckdbType } from "./text.ts";

const BLANKS = "[\\x00-\\x20\\x7f]*";
const SPACES = "[\\x00-\\x20]*";
const NUMBER = "[+-]?(?:\\d+\\.?\\d*|\\.\\d+)";
const DAY = "[1-9]\\d{3}-\\d\\d-\\d\\d";

const is = (pattern: string) => `regexp_full_match($0, '${pattern}')`;

export function fromText(sql: string, to: DataType, tried: boolean): string {
  return fill(template(to, tried), sql);
}

function template(to: DataType, tried: boolean): string {
  const attempt = (sql: string) => `TRY_CAST(${sql} AS ${duckdbType(to)})`;
  if (isIntegral(to)) {
    const grammar = tried ? "[+-]?\\d+" : "[+-]?(?:\\d+\\.?|\\.)\\d*";
    const wholePart = `regexp_replace($0, '(?s)${BLANKS}([+-]?)(\\d*).*', '\\10\\2')`;
    return `CASE WHEN ${is("-?\\d+")} THEN ${attempt("$0")} WHEN ${is(BLANKS + grammar + BLANKS)} THEN ${attempt(wholePart)} END`;
  }
  const scientific = `${NUMBER}(?:[eE][+-]?\\d+)?`;
  switch (to.kind) {
    case "float":
    case "double":
      return `CASE WHEN ${is("-?\\d+(?:\\.\\d+)?")} THEN ${attempt("$0")}
        WHEN ${is(`${SPACES}(?:${scientific}[dDfF]?|[+-]NaN|(?i:nan|[+-]?inf(?:inity)?))${SPACES}`)}
        THEN ${attempt(`regexp_extract($0, '${scientific}|(?i:nan|-?inf)')`)}
        WHEN ${is(`(?i)${SPACES}[+-]?0x[\\da-f.]+p[+-]?\\d+[df]?${SPACES}`)} THEN ${raise("Hexadecimal floating-point text is not supported.")} END`;
    case "decimal":
      return `CASE WHEN ${is(`-?\\d+(?:\\.\\d{0,${to.scale}})?`)} THEN ${attempt("$0")}
        WHEN ${is("-?\\d{1,18}\\.\\d{1,18}")} THEN ${attempt("TRY_CAST($0 AS DECIMAL(38,18))")}
        WHEN ${is(SPACES + scientific + SPACES)} THEN ${attempt(host("round", `regexp_extract($0, '${scientific}')`, String(to.scale), "false"))}
        WHEN ${is(SPACES + scientific.replaceAll("\\d", "\\p{Nd}") + SPACES)} THEN ${raise("Text with digits other than 0 to 9 cannot be cast to a decimal.")} END`;
    case "boolean":
      return `CASE WHEN ${is(`${BLANKS}(?i:t|true|y|yes|1)${BLANKS}`)} THEN true WHEN ${is(`${BLANKS}(?i:f|false|n|no|0)${BLANKS}`)} THEN false END`;
    case "date":
      return `CASE WHEN ${is(`${DAY}(?:[ T].*)?`)} THEN ${attempt("left($0, 10)")}
        WHEN ${is(`(?s)${BLANKS}[+-]?\\d{4}.*`)} THEN DATE '1970-01-01' + CAST(${host("read_date", "$0")} AS INTEGER) END`;
    case "timestamp":
    case "timestamp_ntz": {
      const wall = `CASE WHEN ${is(`${DAY}(?:[ T](?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(?:\\.\\d{1,6})?Z?)?`)} THEN TRY_CAST($0 AS TIMESTAMP)
        WHEN ${is(`(?s)${BLANKS}(?:[+-]?\\d{4}|T\\d|\\d\\d?:).*`)}
        THEN make_timestamp(CAST(${host("read_timestamp", "$0", String(to.kind === "timestamp"))} AS BIGINT)) END`;
      return to.kind === "timestamp" ? instant(wall) : wall;
    }
    default:
      return as("encode($0)", to);
  }
}
