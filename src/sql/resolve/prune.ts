/** Drops the columns that nothing uses, and notes on the way what is read of each view. */

import { nth } from "../errors.ts";
import { isRandom } from "../functions/share.ts";
import {
  type Column,
  call,
  conjuncts,
  contains,
  type Expression,
  type Plan,
  type TypedQuery,
  type ViewUse,
} from "../tree.ts";
import { BOOLEAN } from "../types.ts";

export function prune(root: Plan, all: readonly Plan[]): Pick<TypedQuery, "plan" | "definitions" | "reads"> {
  const pruner = new Pruner();
  const plan = pruner.whole(root);
  const kept: [number, Plan][] = [];
  // Last first, since a definition is used only by what comes after it.
  for (let number = all.length - 1; number >= 0; number--) {
    if (pruner.definitionsUsed.has(number)) kept.unshift([number, pruner.plan(nth(all, number))]);
  }
  return { plan, definitions: new Map(kept), reads: pruner.reads };
}

/** Walks from the result towards the views, so that each column's users are seen before its maker. */
class Pruner {
  readonly reads = new Map<string, ViewUse>();
  readonly definitionsUsed = new Set<number>();
  readonly #used = new Set<number>();

  /** Prunes below a plan that keeps all of its columns. */
  whole(plan: Plan): Plan {
    for (const { id } of plan.columns) this.#used.add(id);
    return this.plan(plan);
  }

  /** `known` are conditions that every row of the plan has to pass further up. */
  plan(plan: Plan, known: readonly Expression[] = []): Plan {
    const isUsed = plan.columns.map(({ id }) => this.#used.has(id));
    const keep = <T>(items: readonly T[], skipped = 0) => items.filter((_, index) => isUsed[index + skipped]);
    const columns = keep(plan.columns);
    switch (plan.kind) {
      case "view":
        this.#read(plan.name, columns, known);
        return { ...plan, columns };
      case "defined":
        this.definitionsUsed.add(plan.definition);
        return { ...plan, columns };
      case "values":
        return { ...plan, columns, rows: plan.rows.map((row) => this.#all(keep(row))) };
      case "filter": {
        const condition = this.#expression(plan.condition);
        return { ...plan, columns, condition, input: this.plan(plan.input, [...known, ...conjuncts(condition)]) };
      }
      case "project":
        return {
          ...plan,
          columns,
          expressions: this.#all(keep(plan.expressions)),
          input: this.plan(plan.input, below(plan, known)),
        };
      case "aggregate": {
        const { length } = plan.groups;
        const [groups, aggregates] = [this.#all(plan.groups), this.#all(keep(plan.aggregates, length))];
        const kept = [...plan.columns.slice(0, length), ...keep(plan.columns.slice(length), length)];
        return { ...plan, columns: kept, groups, aggregates, input: this.plan(plan.input) };
      }
      case "join": {
        const condition = this.#expression(plan.condition);
        const left = this.plan(plan.left, plan.type === "right" || plan.type === "full" ? [] : known);
        const right = this.plan(plan.right, plan.type === "inner" || plan.type === "right" ? known : []);
        return { ...plan, columns, condition, left, right };
      }
      case "explode": {
        const kept = [...keep(plan.columns.slice(0, -2)), ...plan.columns.slice(-2)];
        return { ...plan, columns: kept, array: this.#expression(plan.array), input: this.plan(plan.input, known) };
      }
      case "set":
        if (plan.operator !== "union" || !plan.all)
          return { ...plan, inputs: plan.inputs.map((input) => this.whole(input)) };
        for (const input of plan.inputs) this.#all(keep(input.columns));
        return { ...plan, columns, inputs: plan.inputs.map((input) => this.plan(input)) };
      case "distinct":
        return { ...plan, input: this.whole(plan.input) };
      case "sort":
        return { ...plan, columns, keys: this.#all(plan.keys), input: this.plan(plan.input, known) };
      case "limit":
        return { ...plan, columns, input: this.plan(plan.input) };
    }
  }

  #all(expressions: readonly Expression[]): Expression[] {
    return expressions.map((expression) => this.#expression(expression));
  }

  #expression(expression: Expression): Expression {
    if (expression.kind === "column") this.#used.add(expression.id);
    if (expression.kind === "subquery") {
      const plan = expression.form === "exists" ? this.plan(expression.plan) : this.whole(expression.plan);
      return { ...expression, plan, args: this.#all(expression.args) };
    }
    return expression.args.length === 0 ? expression : { ...expression, args: this.#all(expression.args) };
  }

  #read(view: string, columns: readonly Column[], known: readonly Expression[]): void {
    const ids = new Set(columns.map(({ id }) => id));
    const isForeign = (part: Expression) => part.kind === "subquery" || (part.kind === "column" && !ids.has(part.id));
    const filter = joined(
      "and",
      known.filter((test) => !contains(test, isForeign) && !isRandom(test)),
    );
    const earlier = this.reads.get(view);
    this.reads.set(view, {
      columns: new Set([...(earlier?.columns ?? []), ...columns.map(({ name }) => name)]),
      filter: earlier ? earlier.filter && filter && joined("or", [earlier.filter, filter]) : filter,
    });
  }
}

function joined(operator: "and" | "or", tests: readonly Expression[]): Expression | undefined {
  return tests.length > 1 ? call(operator, tests, BOOLEAN) : tests[0];
}

/** Conditions on a projection's columns, restated on its input's where a column is only passed through. */
function below({ columns, expressions }: Plan & { kind: "project" }, known: readonly Expression[]): Expression[] {
  // A window sees the rows that a later filter drops.
  if (known.length === 0 || expressions.some((each) => contains(each, ({ kind }) => kind === "window"))) return [];
  const sources = new Map(columns.map(({ id }, index) => [id, nth(expressions, index)]));
  const restate = (part: Expression): Expression => {
    const source = part.kind === "column" ? sources.get(part.id) : undefined;
    return source?.kind === "column" ? source : { ...part, args: part.args.map(restate) };
  };
  return known.map(restate);
}
