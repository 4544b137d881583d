/** Values as Spark writes them: in a cast to string, and in `to_json`. */

import type { DataType } from "../../schema/types.ts";
import { elementName, fieldsOf } from "./nested.ts";
import { fill, host, wallClock } from "./template.ts";
import { quoteText } from "./text.ts";

const PLAIN = "CAST($0 AS VARCHAR)";
const ORDINARY_YEAR = "year($0) BETWEEN 1 AND 9999";

export function toText(sql: string, type: DataType, tried = false): string {
  const element = elementName(type);
  const shown = (inner: string, innerType: DataType) => `coalesce(${toText(inner, innerType, tried)}, 'null')`;
  switch (type.kind) {
    case "string":
      return sql;
    case "binary":
      return `decode(${sql})`;
    case "float":
    case "double":
      return fill(
        `CASE WHEN $0 = 0 OR (abs($0) >= 0.001 AND abs($0) < 1e7) THEN ${PLAIN} ELSE ${host("write_double", "$0")} END`,
        sql,
      );
    case "decimal": {
      // DuckDB leaves out the zero before the point when the type has no room for a digit there.
      const digits = type.precision === type.scale ? `replace(${PLAIN}, '.', '0.')` : PLAIN;
      if (type.scale <= 6 || tried) return fill(digits, sql);
      return fill(`CASE WHEN abs($0) < 0.000001 THEN ${host("write_tiny_decimal", "$0")} ELSE ${digits} END`, sql);
    }
    case "date":
      return fill(
        `CASE WHEN ${ORDINARY_YEAR} THEN ${PLAIN} ELSE ${host("write_date", "$0 - DATE '1970-01-01'")} END`,
        sql,
      );
    case "timestamp":
      return toText(wallClock(sql), { kind: "timestamp_ntz" });
    case "timestamp_ntz":
      return fill(`CASE WHEN ${ORDINARY_YEAR} THEN ${PLAIN} ELSE ${host("write_timestamp", "epoch_us($0)")} END`, sql);
    case "array":
      return enclosed("[]", `list_transform(${sql}, lambda ${element}: ${shown(element, type.element)})`, ", ");
    case "map": {
      const entry = `${shown(`${element}.key`, type.key)} || ' -> ' || ${shown(`${element}.value`, type.value)}`;
      return enclosed("{}", `list_transform(map_entries(${sql}), lambda ${element}: ${entry})`, ", ");
    }
    case "struct": {
      const fields = fieldsOf(type).map((member) => shown(member.sql, member.type));
      return fill(`CASE WHEN $0 IS NOT NULL THEN '{' || concat_ws(', ', ${fields}) || '}' END`, sql);
    }
    default:
      return fill(PLAIN, sql);
  }
}

/** A list of texts joined into one. Its NULLs are left out. */
export function joinList(list: string, separator: string): string {
  return fill("CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN concat_ws($1, $0) END", list, separator);
}

function enclosed([opener, closer]: string, list: string, separator: string): string {
  return `('${opener}' || ${joinList(list, `'${separator}'`)} || '${closer}')`;
}

export function toJson(sql: string, type: DataType): string {
  const element = elementName(type);
  const shown = (inner: string, innerType: DataType) => `coalesce(${toJson(inner, innerType)}, 'null')`;
  switch (type.kind) {
    case "string":
      return host("quote_json", sql);
    case "date":
      return `('"' || ${toText(sql, type)} || '"')`;
    case "timestamp":
      return `strftime(${wallClock(sql)}, '"%Y-%m-%dT%H:%M:%S.%gZ"')`;
    case "float":
    case "double":
      return `regexp_replace(${toText(sql, type)}, 'NaN|-?Infinity', '"\\0"')`;
    case "array":
      return enclosed("[]", `list_transform(${sql}, lambda ${element}: ${shown(element, type.element)})`, ",");
    case "map": {
      const entry = `${toJson(`${element}.key`, type.key)} || ':' || ${shown(`${element}.value`, type.value)}`;
      return enclosed("{}", `list_transform(map_entries(${sql}), lambda ${element}: ${entry})`, ",");
    }
    case "struct": {
      const members = fieldsOf(type).map((member, index) => `$${index + 1} || ${toJson(member.sql, member.type)}`);
      const labels = type.fields.map(({ name }) => quoteText(`${JSON.stringify(name)}:`));
      return fill(`CASE WHEN $0 IS NOT NULL THEN '{' || concat_ws(',', ${members}) || '}' END`, sql, ...labels);
    }
    default:
      return toText(sql, type);
  }
}
