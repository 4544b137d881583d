/** Gives a term its meaning and its type. */

import { formatType } from "../../schema/ddl.ts";
import { invalid, nearNames, nth, unsupported } from "../errors.ts";
import { member } from "../functions/access.ts";
import { explicitCast } from "../functions/cast.ts";
import { castTo, commonType } from "../functions/coercion.ts";
import { FUNCTIONS, type FunctionEntry } from "../functions/index.ts";
import { sizeOf } from "../functions/share.ts";
import { apply, type CallTerm, type Term } from "../parse/syntax.ts";
import { contains, type Expression, literal, type Variable } from "../tree.ts";
import { BOOLEAN, STRING } from "../types.ts";
import { resolveAggregate } from "./aggregate.ts";
import { GENERATORS } from "./generator.ts";
import { castInterval, type Interval, intervalOf, intervalOperation, isInterval } from "./interval.ts";
import { resolveQuery } from "./query.ts";
import { expandStar, type Item, lookUp, missingColumn, type Scope } from "./scope.ts";

const MAX_NODES = 200_000;
const WITHOUT_PARENTHESES = new Set(["current_date", "current_timestamp"]);

export function resolve(term: Term, scope: Scope): Expression {
  return plain(resolveValue(term, scope));
}

/** Resolves a term for a clause that looks at one row at a time. */
export function resolveRowwise(term: Term, scope: Scope, clause: string): Expression {
  const expression = resolve(term, scope);
  refuseIn(clause, expression, "aggregate", "window");
  return expression;
}

export function refuseIn(
  clause: string,
  expression: Expression,
  ...kinds: ("aggregate" | "window" | "subquery")[]
): void {
  const kind = kinds.find((each) => contains(expression, (part) => part.kind === each));
  if (!kind) return;
  const what = { aggregate: "An aggregate function", window: "A window function", subquery: "A sub-query" }[kind];
  throw invalid(`${what} cannot be used in ${clause}. Compute it in an inner SELECT.`);
}

export function condition(expression: Expression, clause: string): Expression {
  if (expression.type.kind === "boolean" || expression.type.kind === "void") return castTo(expression, BOOLEAN);
  throw invalid(`${clause} needs a boolean, but was given ${formatType(expression.type)}.`);
}

/** The named values that an item of a select list, or an argument of `struct`, stands for. */
export function resolveItems(term: Term, scope: Scope, fallbackName: string): Item[] {
  if (term.kind === "star") return expandStar(term.qualifier, term.except, scope);
  if (term.kind === "alias") {
    if (term.names.length > 1) throw invalid("Only a function such as explode can be given several names.");
    return [{ name: nth(term.names, 0), expression: resolve(term.term, scope) }];
  }
  const expression = resolve(term, scope);
  const named = expression.kind === "column" || expression.kind === "member";
  const spelt = term.kind === "name" ? term.parts.at(-1) : term.kind === "member" ? term.name : undefined;
  return [{ name: spelt === undefined ? fallbackName : named ? expression.name : spelt, expression }];
}

function plain(value: Expression | Interval): Expression {
  if (isInterval(value)) {
    throw unsupported("an interval as a value", "Add it to a date, compare it with another interval, or use datediff.");
  }
  // Aliases that build on each other can double the tree at each step.
  if (sizeOf(value) > MAX_NODES) throw invalid(`An expression has more than ${MAX_NODES} parts. Simplify it.`);
  return value;
}

function resolveValue(term: Term, scope: Scope): Expression | Interval {
  switch (term.kind) {
    case "literal":
      return term;
    case "interval":
      return intervalOf(term);
    case "name":
      return resolveName(term.parts, scope);
    case "member":
      return member(resolve(term.base, scope), term.name);
    case "cast": {
      const operand = resolveValue(term.operand, scope);
      return isInterval(operand) ? castInterval(operand, term.type) : explicitCast(operand, term.type, term.tried);
    }
    case "subquery":
      return resolveSubquery(term, scope);
    case "call":
      return resolveCall(term, scope);
    default:
      throw invalid(`${{ star: "*", alias: "AS", lambda: "A lambda (->)" }[term.kind]} cannot be used here.`);
  }
}

function resolveName(parts: readonly string[], scope: Scope): Expression {
  const found = lookUp(parts, scope);
  if (found) return found;
  const name = parts.join(".").toLowerCase();
  if (WITHOUT_PARENTHESES.has(name)) return resolve(apply(name), scope);
  throw missingColumn(parts, scope.entries);
}

function resolveSubquery({ form, args, query }: Term & { kind: "subquery" }, scope: Scope): Expression {
  const { compilation, defined } = scope;
  const inner = resolveQuery(query, { compilation, defined, outer: { ...scope, aliases: [] } });
  if (form === "exists") return { kind: "subquery", type: BOOLEAN, args: [], form, plan: inner };
  if (inner.columns.length !== Math.max(args.length, 1)) {
    throw invalid(`A sub-query gives ${inner.columns.length} columns where ${Math.max(args.length, 1)} must be given.`);
  }
  if (form === "scalar") return { kind: "subquery", type: nth(inner.columns, 0).type, args: [], form, plan: inner };
  const pairs = inner.columns.map((column, index) => {
    const value = resolve(nth(args, index), scope);
    const type = commonType("IN", [value, column]);
    return { value: castTo(value, type), candidate: castTo(column, type) };
  });
  const expressions = pairs.map(({ candidate }) => candidate);
  const columns = expressions.map(({ type }) => compilation.column("candidate", type));
  const plan = { kind: "project", input: inner, expressions, columns } as const;
  return { kind: "subquery", type: BOOLEAN, args: pairs.map(({ value }) => value), form, plan };
}

function resolveCall(term: CallTerm, scope: Scope): Expression | Interval {
  const entry = FUNCTIONS.get(term.name);
  if (!entry) throw unknownFunction(term.name);
  if (entry.role !== "scalar") return resolveAggregate(term, entry, scope);
  if (term.over || term.distinct || term.filter || term.ignoreNulls) {
    throw invalid(
      `${term.name} is not an aggregate or window function, so it takes no OVER, DISTINCT, FILTER or IGNORE NULLS.`,
    );
  }
  if (entry.varies || (entry.name === "unix_timestamp" && term.args.length === 0))
    scope.compilation.deterministic = false;
  if (entry.name === "struct") {
    const items = term.args.flatMap((arg, index) => resolveItems(arg, scope, `col${index + 1}`));
    return entry.resolve(items.flatMap(({ name, expression }) => [literal(name, STRING), expression]));
  }
  const values: (Expression | Interval)[] = [];
  for (const arg of term.args) {
    if (arg.kind === "star") values.push(...resolveItems(arg, scope, "").map(({ expression }) => expression));
    else if (arg.kind === "lambda") values.push(resolveLambda(arg, entry, values.map(plain), scope));
    else values.push(resolveValue(arg, scope));
  }
  return intervalOperation(entry.name, values) ?? entry.resolve(values.map(plain));
}

function resolveLambda(
  term: Term & { kind: "lambda" },
  entry: FunctionEntry,
  before: Expression[],
  scope: Scope,
): Expression {
  const types = entry.lambdaTypes?.(before) ?? [];
  if (term.parameters.length > types.length) {
    throw invalid(`${entry.name} takes no lambda of ${term.parameters.length} parameters here.`);
  }
  const variables = term.parameters.map(
    (name, index): Variable => ({ kind: "variable", type: nth(types, index), args: [], name }),
  );
  const body = resolve(term.body, { ...scope, variables: [...(scope.variables ?? []), ...variables] });
  refuseIn("a lambda", body, "subquery");
  return { kind: "lambda", type: body.type, args: [body], parameters: term.parameters };
}

function unknownFunction(name: string): Error {
  if (GENERATORS.includes(name)) {
    return invalid(`${name} must be a whole item of the select list, or follow LATERAL VIEW.`);
  }
  if (name === "approx_count_distinct")
    return unsupported(`${name}, whose estimate is Spark's own`, "Use count(distinct …).");
  if (name === "hash" || name === "xxhash64") return unsupported(`the function ${name}`, "Use md5 or sha2.");
  const known = [...FUNCTIONS.keys()].filter((key) => /^\w+$/.test(key));
  return unsupported(`the function ${name}`, `See docs/sql.md for those that it has.${nearNames(name, known, 2)}`);
}
