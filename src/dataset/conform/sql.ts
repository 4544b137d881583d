/** Small pieces of DuckDB SQL that conversions are built from. */

import { quoteText } from "../../sql/duckdb/text.ts";

export function matches(text: string, pattern: string): string {
  return `regexp_full_match(${text}, ${quoteText(pattern)})`;
}

export function replaceAll(text: string, pattern: string, replacement: string): string {
  return `regexp_replace(${text}, ${quoteText(pattern)}, ${quoteText(replacement)}, 'g')`;
}

/** Without the spaces around it, the no-break ones of spreadsheets included. */
export function trimmed(text: string): string {
  return `trim(${text}, ' \t\r\n\u00a0')`;
}

let variablesIssued = 0;

/** A lambda's parameter, with a name that hides no other. */
export function variable(): string {
  return `__lakegate_${variablesIssued++}`;
}

export function mapList(list: string, item: string, body: string): string {
  return `list_transform(${list}, lambda ${item}: ${body})`;
}

/** Computes `value` once for a body that uses it many times. DuckDB shares no work between the arms of a CASE. */
export function bind(value: string, body: (name: string) => string, name = variable()): string {
  return `${mapList(`[${value}]`, name, body(name))}[1]`;
}

/** The first of these that is not NULL, or nothing if there are none. */
export function firstOf(expressions: readonly (string | undefined)[]): string | undefined {
  const given = expressions.filter((expression) => expression !== undefined);
  return given.length > 1 ? `coalesce(${given.join(", ")})` : given[0];
}

/** A balanced tree, because DuckDB limits a statement's depth and there may be thousands of files. */
export function unionAll(statements: readonly string[]): string {
  if (statements.length <= 1) return statements.join("");
  const half = Math.ceil(statements.length / 2);
  return `(${unionAll(statements.slice(0, half))}) UNION ALL (${unionAll(statements.slice(half))})`;
}
