/** Whole queries: WITH, set operations, VALUES, ORDER BY and LIMIT. */

import { invalid, nth } from "../errors.ts";
import { castTo, commonType, orderable } from "../functions/coercion.ts";
import type { Alias, Body, Query, SortKey, Term } from "../parse/syntax.ts";
import type { Expression, Plan } from "../tree.ts";
import { resolveRowwise } from "./expression.ts";
import type { Compilation, Item, Surroundings } from "./scope.ts";
import { byPosition, resolveSelect } from "./select.ts";

export function resolveQuery(query: Query, outside: Surroundings): Plan {
  const { compilation } = outside;
  const defined = new Map(outside.defined);
  for (const { alias, query: definition } of query.definitions) {
    const plan = resolveQuery(definition, { compilation, defined, outer: undefined });
    defined.set(alias.name.toLowerCase(), compilation.definitions.push(renamed(compilation, plan, alias)) - 1);
  }
  const input = resolveBody(query.body, { ...outside, defined }, query.orderBy);
  if (query.limit === undefined && !query.offset) return input;
  return { kind: "limit", input, count: query.limit, offset: query.offset ?? 0n, columns: input.columns };
}

export function resolveBody(body: Body, around: Surroundings, orderBy: readonly SortKey[] = []): Plan {
  if (body.kind === "select") return resolveSelect(body, around, orderBy);
  const input =
    body.kind === "nested"
      ? resolveQuery(body.query, around)
      : body.kind === "set"
        ? resolveSet(body, around)
        : resolveValues(body.rows, around);
  if (orderBy.length === 0) return input;
  const scope = { ...around, entries: input.columns.map((column) => ({ column, qualifier: undefined })) };
  const keys = orderBy.map(
    ({ term }) => byPosition(term, input.columns) ?? resolveRowwise(term, scope, "this ORDER BY"),
  );
  return sorted(input, keys, orderBy);
}

export function sorted(input: Plan, keys: readonly Expression[], orderBy: readonly SortKey[]): Plan {
  const order = orderBy.map(({ descending, nullsFirst }) => ({ descending, nullsFirst }));
  return { kind: "sort", input, keys: keys.map((key) => orderable("ORDER BY", key)), order, columns: input.columns };
}

export function project(compilation: Compilation, input: Plan, items: readonly Item[]): Plan {
  const columns = items.map(({ name, expression }) => compilation.column(name, expression.type));
  return { kind: "project", input, expressions: items.map(({ expression }) => expression), columns };
}

/** The same rows under new columns, named by the alias if it lists names. */
export function renamed(compilation: Compilation, plan: Plan, alias: Alias | undefined): Plan {
  const names = alias?.columns ?? [];
  if (names.length > 0 && names.length !== plan.columns.length) {
    throw invalid(`${alias?.name} lists ${names.length} names for ${plan.columns.length} columns.`);
  }
  return project(
    compilation,
    plan,
    plan.columns.map((column, index) => ({ name: names[index] ?? column.name, expression: column })),
  );
}

/** Casts each position of every list to the type that all the lists can share there. */
function aligned(what: string, lists: readonly (readonly Expression[])[]): Expression[][] {
  const first = nth(lists, 0);
  if (lists.some((list) => list.length !== first.length))
    throw invalid(`Every part of ${what} must have the same number of columns.`);
  const types = first.map((_, index) =>
    commonType(
      what,
      lists.map((list) => nth(list, index)),
    ),
  );
  return lists.map((list) => list.map((expression, index) => castTo(expression, nth(types, index))));
}

function resolveSet({ operator, all, inputs: bodies }: Body & { kind: "set" }, around: Surroundings): Plan {
  const { compilation } = around;
  const plans = bodies.map((body) => resolveBody(body, around));
  const lists = aligned(
    operator.toUpperCase(),
    plans.map(({ columns }) => columns),
  );
  if (!all || operator !== "union") for (const column of nth(lists, 0)) orderable(operator.toUpperCase(), column);
  const names = nth(plans, 0).columns.map(({ name }) => name);
  const inputs = plans.map((plan, index) =>
    project(
      compilation,
      plan,
      nth(lists, index).map((expression, at) => ({ name: nth(names, at), expression })),
    ),
  );
  const columns = nth(inputs, 0).columns.map(({ name, type }) => compilation.column(name, type));
  return { kind: "set", operator, all, inputs, columns };
}

function resolveValues(terms: readonly (readonly Term[])[], around: Surroundings): Plan {
  const scope = { ...around, entries: [] };
  const rows = aligned(
    "VALUES",
    terms.map((row) => row.map((term) => resolveRowwise(term, scope, "VALUES"))),
  );
  return {
    kind: "values",
    rows,
    columns: nth(rows, 0).map(({ type }, index) => around.compilation.column(`col${index + 1}`, type)),
  };
}
