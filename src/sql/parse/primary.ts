/** The operands of an expression: literals, names, calls and the forms that have keywords of their own. */

import { invalid, unsupported } from "../errors.ts";
import { literal } from "../tree.ts";
import { BINARY, BOOLEAN, STRING, VOID } from "../types.ts";
import type { Cursor } from "./cursor.ts";
import { dataType } from "./data-type.ts";
import { expression, operation } from "./expression.ts";
import { intervalLiteral, numberLiteral, TIME_UNITS } from "./literals.ts";
import { query, seesQuery } from "./query.ts";
import { apply, type CallTerm, type Term } from "./syntax.ts";
import { sortKeys, windowSpec } from "./window.ts";

const RESERVED = new Set(["select", "from", "where", "and", "or", "when", "then", "else"]);
const TYPED_LITERALS = new Set(["date", "timestamp", "timestamp_ltz", "timestamp_ntz"]);
const TAKING_A_UNIT = new Map([
  ["timestampadd", "timestampadd"],
  ["dateadd", "timestampadd"],
  ["date_add", "timestampadd"],
  ["timestampdiff", "timestampdiff"],
  ["datediff", "timestampdiff"],
  ["date_diff", "timestampdiff"],
]);
/** Keywords that stand in for the commas of a call. */
const SEPARATORS = new Map([
  ["substring", ["from", "for"]],
  ["substr", ["from", "for"]],
  ["overlay", ["placing", "from", "for"]],
]);

export function primary(cursor: Cursor): Term {
  const { kind, key } = cursor.peek();
  if (kind === "number") return numberLiteral(cursor.next().value);
  if (kind === "string") {
    let text = "";
    while (cursor.peek().kind === "string") text += cursor.string();
    return literal(text, STRING);
  }
  if (key === "(") return cursor.parenthesized(() => group(cursor));
  if (key === "*") return star(cursor, []);
  if (!cursor.seesName() || RESERVED.has(key)) cursor.fail("an expression");
  return keywordForm(cursor) ?? (cursor.peek(1).key === "(" ? functionCall(cursor) : nameOrStar(cursor));
}

function group(cursor: Cursor): Term {
  if (seesQuery(cursor)) return { kind: "subquery", form: "scalar", args: [], query: query(cursor) };
  const args = cursor.list(() => argument(cursor));
  const [only] = args;
  return only && args.length === 1 ? only : { kind: "call", name: "struct", args };
}

function keywordForm(cursor: Cursor): Term | undefined {
  const [{ key }, following] = [cursor.peek(), cursor.peek(1)];
  if (cursor.accept("null")) return literal(null, VOID);
  if (cursor.acceptAny("true", "false")) return literal(key === "true", BOOLEAN);
  if (cursor.accept("case")) return caseForm(cursor);
  if (TYPED_LITERALS.has(key) && following.kind === "string") {
    const type = dataType(cursor);
    return apply("typed literal", { kind: "cast", type, operand: literal(cursor.string(), STRING), tried: false });
  }
  if (following.kind === "string" && cursor.accept("x")) {
    const digits = cursor.string();
    if (!/^[\da-f]*$/i.test(digits)) throw invalid("A binary literal X'…' holds only hexadecimal digits.");
    return literal(digits.length % 2 ? `0${digits}` : digits, BINARY);
  }
  const signed =
    (following.key === "-" || following.key === "+") && TIME_UNITS.has(cursor.peek(3).key.replace(/s$/, ""));
  if ((signed || following.kind === "string" || following.kind === "number") && cursor.accept("interval")) {
    return intervalLiteral(cursor);
  }
  if (following.key !== "(") return undefined;
  if (seesQuery(cursor, 2) && cursor.accept("exists")) {
    return { kind: "subquery", form: "exists", args: [], query: cursor.parenthesized(() => query(cursor)) };
  }
  if (!cursor.acceptAny("cast", "try_cast")) return undefined;
  return cursor.parenthesized(() => {
    const operand = expression(cursor);
    cursor.expect("as");
    return { kind: "cast", operand, type: dataType(cursor), tried: key === "try_cast" };
  });
}

function caseForm(cursor: Cursor): Term {
  const args = cursor.sees("when") ? [] : [expression(cursor)];
  const name = args.length === 0 ? "case" : "case of";
  do {
    cursor.expect("when");
    args.push(expression(cursor));
    cursor.expect("then");
    args.push(expression(cursor));
  } while (cursor.sees("when"));
  args.push(cursor.accept("else") ? expression(cursor) : literal(null, VOID));
  cursor.expect("end");
  return { kind: "call", name, args };
}

function nameOrStar(cursor: Cursor): Term {
  const parts = [cursor.name()];
  while (cursor.accept(".")) {
    if (cursor.sees("*")) return star(cursor, parts);
    cursor.deepen();
    parts.push(cursor.name());
  }
  if (cursor.sees("(")) throw unsupported(`the function ${parts.join(".")}`);
  return { kind: "name", parts };
}

function star(cursor: Cursor, qualifier: string[]): Term {
  cursor.expect("*");
  const excepts = cursor.peek(1).key === "(" && !seesQuery(cursor, 2) && cursor.accept("except");
  return { kind: "star", qualifier, except: excepts ? names(cursor) : [] };
}

export function names(cursor: Cursor): string[] {
  return cursor.parenthesized(() => cursor.list(() => cursor.name()));
}

function functionCall(cursor: Cursor): Term {
  const name = cursor.name().toLowerCase();
  cursor.expect("(");
  let parsed = specialArguments(cursor, name) ?? plainArguments(cursor, name);
  const nulls = () => cursor.accept("ignore", "nulls") || (cursor.accept("respect", "nulls") && false);
  const ignoredInside = nulls();
  cursor.expect(")");
  if (cursor.accept("within", "group")) parsed = withinGroup(cursor, parsed);
  const filter = cursor.accept("filter", "(", "where") ? expression(cursor) : undefined;
  if (filter) cursor.expect(")");
  const ignoreNulls = nulls() || ignoredInside;
  const over = cursor.accept("over") ? (cursor.sees("(") ? windowSpec(cursor) : cursor.name()) : undefined;
  return { ...parsed, filter, ignoreNulls, over };
}

function withinGroup(cursor: Cursor, parsed: CallTerm): CallTerm {
  const [key, ...others] = cursor.parenthesized(() => sortKeys(cursor));
  if (!key || key.descending || others.length > 0 || !/^percentile_(cont|disc)$/.test(parsed.name)) {
    throw unsupported(
      `this WITHIN GROUP of ${parsed.name}`,
      "It is for percentile_cont and percentile_disc, ascending.",
    );
  }
  return { ...parsed, args: [key.term, ...parsed.args] };
}

function plainArguments(cursor: Cursor, name: string): CallTerm {
  const distinct = cursor.accept("distinct");
  if (cursor.sees(")")) return apply(name);
  const args = [argument(cursor)];
  while (cursor.acceptAny(",", ...(SEPARATORS.get(name) ?? []))) args.push(argument(cursor));
  return { kind: "call", name, args, distinct };
}

function specialArguments(cursor: Cursor, name: string): CallTerm | undefined {
  const { key } = cursor.peek();
  if (name === "extract") {
    const part = cursor.peek().kind === "string" ? cursor.string() : cursor.name();
    cursor.expect("from");
    return apply("date_part", literal(part, STRING), operation(cursor));
  }
  const withUnit = TAKING_A_UNIT.get(name);
  if (withUnit && (TIME_UNITS.has(key) || key === "quarter") && cursor.accept(key, ",")) {
    const args = cursor.list(() => expression(cursor));
    // With two arguments, `day` is a column.
    if (args.length === 2) return apply(withUnit, literal(key, STRING), ...args);
    return apply(name, { kind: "name", parts: [key] }, ...args);
  }
  if (name === "position") {
    const needle = operation(cursor);
    if (!cursor.acceptAny("in", ",")) cursor.fail("IN");
    return apply(name, needle, ...cursor.list(() => expression(cursor)));
  }
  if (name === "trim") {
    const side = cursor.acceptAny("both", "leading", "trailing");
    const trimmer = side === "leading" ? "ltrim" : side === "trailing" ? "rtrim" : "trim";
    if (cursor.accept("from")) return apply(trimmer, expression(cursor));
    const first = expression(cursor);
    if (cursor.acceptAny("from", ",")) return apply(trimmer, first, expression(cursor));
    return side ? cursor.fail("FROM") : apply(trimmer, first);
  }
  return undefined;
}

function argument(cursor: Cursor): Term {
  if (cursor.peek(1).key === "=>") throw unsupported("named arguments", "Give them by position.");
  const parameters = lambdaParameters(cursor);
  if (parameters) return { kind: "lambda", parameters, body: expression(cursor) };
  const term = expression(cursor);
  return cursor.accept("as") ? { kind: "alias", term, names: [cursor.name()] } : term;
}

function lambdaParameters(cursor: Cursor): string[] | undefined {
  const single = cursor.seesName() && cursor.peek(1).key === "->";
  const closes = (ahead: number) => cursor.peek(ahead).key === ")" && cursor.peek(ahead + 1).key === "->";
  if (!single && !(cursor.sees("(") && [2, 4, 6].some(closes) && cursor.seesName(1))) return undefined;
  const parameters = single ? [cursor.name()] : names(cursor);
  cursor.expect("->");
  return parameters;
}
