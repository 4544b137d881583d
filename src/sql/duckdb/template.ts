/** The pieces from which each function's DuckDB form is put together. */

import type { DataType } from "../../schema/types.ts";
import { nth, RAISED_PREFIX } from "../errors.ts";
import { HOST_FUNCTION, type HostOperation } from "../host/index.ts";
import type { Call } from "../tree.ts";
import { duckdbType, quoteText } from "./text.ts";

/** A call that is being emitted. */
export interface Site {
  readonly node: Call;
  /** The SQL of each argument. That of a lambda is empty. */
  readonly args: readonly string[];
  typeOf(index: number): DataType;
  /** The body of the lambda at this position, with this SQL in place of its parameters. */
  body(index: number, ...parameters: string[]): string;
  /** A name for a lambda's parameter that hides no other. */
  variable(): string;
}

/** A template for `fill`, or a function that gives finished SQL. Either is safe as the operand of any operator. */
export type Form = string | ((site: Site) => string);
export type Forms = Readonly<Record<string, Form>>;

const PLACEHOLDER = /\$(\d+)/g;
/** A column, a variable or a literal. */
const ATOM = /^(?:\w+(?:\.\w+|\."[^"]*")?|\(-\d+\)|'[^']*(?:''[^']*)*'|CAST\((?:'[^']*'|-?\w+) AS [\w(,)]+\))$/;
const LONGEST_ATOM = 2000;

function isAtom(sql: string): boolean {
  return sql.length <= LONGEST_ATOM && ATOM.test(sql);
}

/**
 * Puts arguments in place of `$0`, `$1` and so on. If the template would repeat one, or move it into a lambda or a TRY,
 * they are computed once and passed in by `invoke`, so nested calls grow the text by addition only. Users' text must
 * come as an argument, and never in the template.
 */
export function fill(template: string, ...args: readonly string[]): string {
  const uses = [...template.matchAll(PLACEHOLDER)].map(([, index]) => Number(index));
  const costly = uses.filter((index) => !isAtom(nth(args, index)));
  const distinct = [...new Set(costly)];
  const bound = distinct.length < costly.length || /\blambda\b|\bTRY\(/.test(template) ? distinct : [];
  const body = template.replace(PLACEHOLDER, (_, index) =>
    bound.includes(Number(index)) ? `_${index}` : nth(args, Number(index)),
  );
  if (bound.length === 0) return body;
  return `invoke(lambda ${bound.map((index) => `_${index}`).join(", ")}: ${body}, ${bound.map((index) => args[index]).join(", ")})`;
}

/** A form whose template depends on the call. */
export function chosen(template: (site: Site) => string): Form {
  return (site) => fill(template(site), ...site.args);
}

export function as(sql: string, type: DataType): string {
  return `CAST(${sql} AS ${duckdbType(type)})`;
}

export function raise(message: string): string {
  return `error(${quoteText(RAISED_PREFIX + message)})`;
}

/** A call of one of the operations in `host/`. It gives text, or NULL if any argument is NULL. */
export function host(operation: HostOperation, ...args: readonly string[]): string {
  return `${HOST_FUNCTION}('${operation}', ${args.map((arg) => `CAST(${arg} AS VARCHAR)`).join(", ")})`;
}

export function hostList(operation: HostOperation, ...args: readonly string[]): string {
  return `CAST(from_json(${host(operation, ...args)}, '["VARCHAR"]') AS VARCHAR[])`;
}

/** A template that is NULL if any of its first `count` arguments is. */
export function strict(count: number, template: string): string {
  const tests = Array.from({ length: count }, (_, index) => `$${index} IS NOT NULL`);
  return `CASE WHEN ${tests.join(" AND ")} THEN ${template} END`;
}

/** A timestamp as its time in UTC with no zone. DuckDB's functions on zoned ones are far slower, and unsafe before 1582. */
export function wallClock(instant: string): string {
  return `make_timestamp(epoch_us(${instant}))`;
}

export function instant(wall: string): string {
  return `make_timestamptz(epoch_us(${wall}))`;
}
