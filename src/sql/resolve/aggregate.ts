/** Aggregate and window functions, and the grouping of a SELECT. */

import { isNumeric } from "../../schema/types.ts";
import { invalid, nth } from "../errors.ts";
import { orderable } from "../functions/coercion.ts";
import type { FunctionEntry } from "../functions/index.ts";
import type { CallTerm, WindowSpec } from "../parse/syntax.ts";
import { type Call, type Column, type Expression, fingerprint, type Plan } from "../tree.ts";
import { condition, refuseIn, resolve, resolveItems, resolveRowwise } from "./expression.ts";
import type { Compilation, Scope } from "./scope.ts";

const SKIPPING_NULLS = new Set(["first", "last", "lag", "lead", "nth_value"]);

export function resolveAggregate(term: CallTerm, entry: FunctionEntry, outside: Scope): Expression {
  const scope = { ...outside, aliasHides: undefined };
  const [first] = term.args;
  const everyRow = entry.name === "count" && !term.distinct && first?.kind === "star" && first.qualifier.length === 0;
  if (entry.name === "count" && !first) throw invalid("count needs an argument. Write count(*).");
  const given = everyRow
    ? []
    : term.args.flatMap((arg) => resolveItems(arg, scope, "").map(({ expression }) => expression));
  const typed = entry.resolve(given);
  if (typed.kind !== "call") throw new TypeError(`${entry.name} did not resolve to a call.`);
  if (term.ignoreNulls && !SKIPPING_NULLS.has(typed.name)) throw invalid(`${term.name} does not take IGNORE NULLS.`);
  const flagged = (typed.name === "first" || typed.name === "last") && typed.args[1];
  const ignoreNulls = Boolean(term.ignoreNulls || (flagged && flagged.kind === "literal" && flagged.value));
  const called = flagged ? { ...typed, args: typed.args.slice(0, 1) } : typed;
  if (term.over) return resolveWindow(term, called, ignoreNulls, entry, scope);
  if (entry.role === "window") throw invalid(`${term.name} is a window function. Add OVER (…).`);
  for (const arg of called.args) refuseIn(`the argument of ${term.name}`, arg, "aggregate", "window");
  const filter = term.filter ? [condition(resolveRowwise(term.filter, scope, "FILTER"), "FILTER")] : [];
  const args = [...called.args, ...filter];
  return {
    ...called,
    kind: "aggregate",
    args,
    distinct: Boolean(term.distinct),
    filtered: filter.length > 0,
    ignoreNulls,
  };
}

function resolveWindow(
  term: CallTerm,
  called: Call,
  ignoreNulls: boolean,
  entry: FunctionEntry,
  scope: Scope,
): Expression {
  if (term.distinct || term.filter) throw invalid("A window function takes neither DISTINCT nor FILTER.");
  const spec: WindowSpec | undefined =
    typeof term.over === "string" ? scope.windows?.get(term.over.toLowerCase()) : term.over;
  if (!spec) throw invalid(`There is no window ${term.over}. Define it in a WINDOW clause.`);
  if (entry.role === "window" && spec.orderBy.length === 0)
    throw invalid(`${term.name} needs an ORDER BY in its OVER (…).`);
  const keys = [...spec.partitionBy, ...spec.orderBy.map((key) => key.term)].map((key) =>
    orderable("OVER", resolve(key, scope)),
  );
  const args = [...called.args, ...keys];
  for (const arg of args) refuseIn("a window function", arg, "window");
  const { frame } = spec;
  if (frame?.unit === "range" && [frame.start, frame.end].some((bound) => bound !== 0 && Number.isFinite(bound))) {
    const type = spec.orderBy.length === 1 ? keys.at(-1)?.type : undefined;
    if (!type || !(isNumeric(type) || type.kind === "date"))
      throw invalid("A RANGE with a distance needs an ORDER BY of one number or date.");
  }
  if (
    frame &&
    entry.role === "window" &&
    called.name !== "nth_value" &&
    (frame.unit !== "rows" || Number.isFinite(frame.start) || frame.end !== 0)
  ) {
    throw invalid(`${term.name} takes no window frame.`);
  }
  const order = spec.orderBy.map(({ descending, nullsFirst }) => ({ descending, nullsFirst }));
  return { ...called, kind: "window", args, arity: called.args.length, ignoreNulls, order, frame };
}

/** Splits expressions over grouped rows into what is computed for each group and what is computed from that. */
export class Grouping {
  readonly #compilation: Compilation;
  readonly #input: Plan;
  readonly #inputIds: ReadonlySet<number>;
  readonly #groups = new Map<string, { expression: Expression; column: Column }>();
  readonly #aggregates = new Map<string, { expression: Expression; column: Column }>();

  constructor(compilation: Compilation, input: Plan, groups: readonly Expression[]) {
    this.#compilation = compilation;
    this.#input = input;
    this.#inputIds = new Set(input.columns.map(({ id }) => id));
    for (const expression of groups) {
      refuseIn("GROUP BY", orderable("GROUP BY", expression), "aggregate", "window");
      // A grouped column stays itself, so that a correlated sub-query can still refer to it.
      const own = expression.kind === "column" && this.#inputIds.has(expression.id);
      this.#groups.set(fingerprint(expression), {
        expression,
        column: own ? expression : compilation.column("group", expression.type),
      });
    }
  }

  /** The same expression, in terms of the columns of `plan()`. */
  lift(expression: Expression): Expression {
    if (expression.kind === "literal") return expression;
    if (expression.kind === "aggregate") {
      const key = fingerprint(expression);
      const known = this.#aggregates.get(key) ?? {
        expression,
        column: this.#compilation.column(expression.name, expression.type),
      };
      this.#aggregates.set(key, known);
      return known.column;
    }
    const group = this.#groups.size > 0 ? this.#groups.get(fingerprint(expression)) : undefined;
    if (group) return group.column;
    if (expression.kind === "column" && this.#inputIds.has(expression.id)) {
      throw invalid(
        `The column ${expression.name} is neither in GROUP BY nor inside an aggregate function such as max.`,
      );
    }
    return { ...expression, args: expression.args.map((arg) => this.lift(arg)) };
  }

  plan(): Plan {
    const parts = [[...this.#groups.values()], [...this.#aggregates.values()]];
    const expressions = parts.map((part) => part.map(({ expression }) => expression));
    const columns = parts.flat().map(({ column }) => column);
    return {
      kind: "aggregate",
      input: this.#input,
      groups: nth(expressions, 0),
      aggregates: nth(expressions, 1),
      columns,
    };
  }
}
