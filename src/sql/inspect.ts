/** Questions about SQL that its grammar can answer, with no schema. */

import { quotedPath } from "../schema/ddl.ts";
import { Cursor } from "./parse/cursor.ts";
import { expression } from "./parse/expression.ts";
import { TABLE_NAME } from "./parse/lexer.ts";
import { parsed } from "./parse/parsed.ts";
import type { Term } from "./parse/syntax.ts";

/** Throws unless the text is one query. Gives the tables that it names, other than those that its WITH defines. */
export function checkSyntax(sql: string): { tables: string[] } {
  return { tables: [...new Set(parsed(sql).cursor.freeTables.map(({ name }) => name))] };
}

/** The same tables, in backquotes, which keep apart `a.b`.c and a.`b.c`. A query's views may have these as their keys. */
export function quotedTables(sql: string): string[] {
  return [...new Set(parsed(sql).cursor.freeTables.map(({ parts }) => quotedPath(parts)))];
}

/** Throws unless the text is exactly one expression. Gives it in a form that is safe to put between parentheses. */
export function assertExpression(text: string): string {
  const cursor = new Cursor(text);
  expression(cursor);
  cursor.expectEnd("expression");
  return cursor.spell(0);
}

export interface CountedRows {
  /** A query for the rows that are counted. */
  readonly rows: string;
  /** What makes a row count, if that can be told from one row of `<TABLE_NAME>` alone. */
  readonly predicate?: string;
}

/** Takes apart `select count(*) from … where …`. Any other query gives undefined. */
export function countedRows(sql: string): CountedRows | undefined {
  const { cursor, query } = parsed(sql);
  const { definitions, body, limit, offset } = query;
  if (body.kind !== "select" || !body.from || body.groupBy || body.having) return undefined;
  const [item, ...others] = body.items;
  if (!item || others.length > 0 || !countsEveryRow(item.term) || limit === 0n || offset) return undefined;
  const { marks, from } = body;
  const rows = `${cursor.spell(0, marks.start)} select * ${cursor.spell(marks.items, marks.where)}`.trim();
  if (definitions.length > 0 || from.kind !== "table" || from.name !== TABLE_NAME || from.alias?.columns.length) {
    return { rows };
  }
  const tokens = cursor.tokens.slice(marks.from + 1, marks.where);
  const alias = from.alias?.name.toLowerCase();
  const looksFurther = tokens.some(
    ({ key, value }, index) => key === "select" || (value.toLowerCase() === alias && tokens[index + 1]?.key === "."),
  );
  return looksFurther ? { rows } : { rows, predicate: cursor.spell(marks.from + 1, marks.where) || "true" };
}

function countsEveryRow(term: Term): boolean {
  if (term.kind === "alias") return countsEveryRow(term.term);
  if (term.kind !== "call" || term.name !== "count" || term.distinct || term.filter || term.over) return false;
  const [arg, ...others] = term.args;
  if (!arg || others.length > 0) return false;
  return arg.kind === "star"
    ? arg.qualifier.length + arg.except.length === 0
    : arg.kind === "literal" && arg.value !== null;
}
