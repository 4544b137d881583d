/** One SELECT, clause by clause. */

import { invalid, nth, unsupported } from "../errors.ts";
import { orderable } from "../functions/coercion.ts";
import { isRandom } from "../functions/share.ts";
import type { Select, SortKey, Term } from "../parse/syntax.ts";
import { type Column, contains, type Expression, fingerprint, type Plan } from "../tree.ts";
import { Grouping } from "./aggregate.ts";
import { condition, refuseIn, resolve, resolveItems, resolveRowwise } from "./expression.ts";
import { generate, isGenerator } from "./generator.ts";
import { project, sorted } from "./query.ts";
import type { Compilation, Item, Scope, Surroundings } from "./scope.ts";
import { resolveSource } from "./source.ts";

const hasAggregate = (expression: Expression) => contains(expression, ({ kind }) => kind === "aggregate");

export function resolveSelect(select: Select, around: Surroundings, orderBy: readonly SortKey[]): Plan {
  const { compilation } = around;
  const source = resolveSource(select.from, around);
  const scope: Scope = { ...around, entries: source.entries, windows: select.windows };
  const where = select.where && condition(resolveRowwise(select.where, scope, "WHERE"), "WHERE");
  const { input, items } = selectList(select, filtered(source.plan, where), scope);
  const values = items.map(({ expression }) => expression);
  const groups = groupsOf(select, values, { ...scope, aliases: items });
  const ungrouped = (column: Column) => !groups?.some((group) => group.kind === "column" && group.id === column.id);
  const having =
    select.having && condition(resolve(select.having, { ...scope, aliases: items, aliasHides: ungrouped }), "HAVING");
  if (having) refuseIn("HAVING", having, "window");
  const keys = orderBy.map(
    ({ term }) => byPosition(term, values) ?? resolve(term, { ...scope, aliases: items, aliasHides: () => true }),
  );
  if (!groups && !having && ![...values, ...keys].some(hasAggregate)) {
    return finish(compilation, input, items, keys, orderBy, select.distinct);
  }
  if (input.kind === "explode" && input !== source.plan)
    throw unsupported("explode in a grouped select list", "Use LATERAL VIEW.");
  const grouping = new Grouping(compilation, input, groups ?? []);
  const liftedItems = items.map(({ name, expression }) => ({ name, expression: grouping.lift(expression) }));
  const liftedKeys = keys.map((key) => grouping.lift(key));
  const liftedHaving = having && grouping.lift(having);
  return finish(
    compilation,
    filtered(grouping.plan(), liftedHaving),
    liftedItems,
    liftedKeys,
    orderBy,
    select.distinct,
  );
}

function filtered(input: Plan, test: Expression | undefined): Plan {
  return test ? { kind: "filter", input, condition: test, columns: input.columns } : input;
}

function selectList(select: Select, rows: Plan, scope: Scope): { input: Plan; items: Item[] } {
  let input = rows;
  const items: Item[] = [];
  const aliases: Item[] = [];
  for (const { term, text } of select.items) {
    const inner = term.kind === "alias" ? term.term : term;
    if (isGenerator(inner)) {
      const generated = generate(input, inner, false, term.kind === "alias" ? term.names : [], scope);
      input = generated.plan;
      items.push(...generated.items);
      continue;
    }
    const resolved = resolveItems(term, { ...scope, aliases }, text);
    items.push(...resolved);
    // A later item gets a copy of the expression, and a copy of a random value would be another value.
    if (term.kind === "alias") aliases.push(...resolved.filter(({ expression }) => !isRandom(expression)));
  }
  if (items.length === 0) throw invalid("The select list leaves no column.");
  return { input, items };
}

function groupsOf({ groupBy }: Select, values: readonly Expression[], scope: Scope): Expression[] | undefined {
  if (groupBy === "all")
    return values.filter((value) => !hasAggregate(value) && contains(value, ({ kind }) => kind === "column"));
  return groupBy?.map((term) => byPosition(term, values) ?? resolve(term, scope));
}

/** In GROUP BY and ORDER BY, a whole number stands for that item of the select list. */
export function byPosition(term: Term, values: readonly Expression[]): Expression | undefined {
  if (term.kind !== "literal" || term.type.kind !== "integer") return undefined;
  const value = values[Number(term.value) - 1];
  if (!value) throw invalid(`There is no item ${term.value} in a select list of ${values.length}.`);
  return value;
}

/** Computes the items, with any sort keys that are not among them, then removes duplicates and sorts. */
function finish(
  compilation: Compilation,
  input: Plan,
  items: Item[],
  keys: Expression[],
  orderBy: readonly SortKey[],
  distinct: boolean,
): Plan {
  const prints = keys.length > 0 ? items.map(({ expression }) => fingerprint(expression)) : [];
  const extra = distinct ? [] : keys.filter((key) => !prints.includes(fingerprint(key)));
  let plan = project(compilation, input, [...items, ...extra.map((expression) => ({ name: "key", expression }))]);
  const { columns } = plan;
  if (distinct) {
    for (const column of columns) orderable("DISTINCT", column);
    plan = { kind: "distinct", input: plan, columns };
  }
  if (keys.length === 0) return plan;
  prints.push(...extra.map(fingerprint));
  const fromItems = (key: Expression): Expression => {
    const column = columns[prints.indexOf(fingerprint(key))];
    if (column) return column;
    if (key.kind === "column" || key.kind === "window")
      throw invalid("With DISTINCT, ORDER BY can use only what is in the select list.");
    return { ...key, args: key.args.map(fromItems) };
  };
  const shown = items.map(({ name }, index) => ({ name, expression: nth(columns, index) }));
  return project(compilation, sorted(plan, keys.map(fromItems), orderBy), shown);
}
