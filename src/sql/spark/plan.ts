/**
 * A typed query as one Spark SELECT statement, for a session with `SPARK_SETTINGS`. None of the user's text is copied:
 * literals and names are quoted afresh, and all else comes from the tree.
 */

import { orderClause } from "../clauses.ts";
import { nth } from "../errors.ts";
import { sparkName } from "../text.ts";
import type { Column, Expression, JoinType, Plan, TypedQuery } from "../tree.ts";
import { columnName, emitExpression, type Scope } from "./expression.ts";
import { as } from "./text.ts";

const JOINS: Record<JoinType, string> = {
  inner: "JOIN",
  left: "LEFT JOIN",
  right: "RIGHT JOIN",
  full: "FULL JOIN",
  semi: "LEFT SEMI JOIN",
  anti: "LEFT ANTI JOIN",
};
/** Spark takes no larger LIMIT. */
const MOST_ROWS = 2n ** 31n - 1n;

/** `sources` has a SELECT statement for each view that the query reads. */
export function emitSpark(query: TypedQuery, sources: Readonly<Record<string, string>>): string {
  let names = 0;
  const scope: Scope = {
    subquery: (plan) => emitPlan(plan, sources, scope),
    fresh: () => `v${names++}`,
    variables: new Map(),
  };
  const definitions = [...query.definitions].map(
    ([number, plan]) => `${definitionName(number)} AS (${scope.subquery(plan)})`,
  );
  const results = query.plan.columns.map(
    (column, index) => `${columnName(column)} AS ${sparkName(nth(query.schema, index).name)}`,
  );
  const select = `${selecting(results)} FROM (${scope.subquery(query.plan)})`;
  return definitions.length > 0 ? `WITH ${definitions.join(", ")} ${select}` : select;
}

const definitionName = (number: number) => `lakegate_with_${number}`;
const selecting = (items: readonly string[]) => `SELECT ${items.join(", ") || "1"}`;
const naming = (columns: readonly Column[], sqls: readonly string[]) =>
  selecting(columns.map((column, index) => `${sqls[index]} AS ${columnName(column)}`));

/** Each step is a SELECT of its own, whose columns are named by their ids. Spark's optimizer joins the steps up. */
function emitPlan(plan: Plan, sources: Readonly<Record<string, string>>, scope: Scope): string {
  const { columns } = plan;
  const kept = selecting(columns.map(columnName));
  const rows = (input: Plan) => `(${scope.subquery(input)})`;
  const emit = (expression: Expression) => emitExpression(expression, scope);
  // Where Spark infers another type than the tree has, the tree's is the one that readers expect.
  const typed = (expression: Expression) =>
    expression.args.length > 0 && expression.kind !== "cast" ? as(emit(expression), expression.type) : emit(expression);
  switch (plan.kind) {
    case "view": {
      const names = columns.map(({ name }) => sparkName(name));
      return `${naming(columns, names)} FROM (${sources[plan.name]})`;
    }
    case "defined":
      return `${kept} FROM ${definitionName(plan.definition)}`;
    case "values": {
      if (columns.length === 0) return plan.rows.length === 1 ? kept : `${kept} FROM range(${plan.rows.length})`;
      // Spark's VALUES takes only what it can compute while it plans.
      const structs = plan.rows.map((row) => `struct(${row.map((cell, at) => `${typed(cell)} AS f${at}`).join(", ")})`);
      return `SELECT inline(array(${structs.join(", ")})) AS (${columns.map(columnName).join(", ")})`;
    }
    case "filter":
      return `${kept} FROM ${rows(plan.input)} WHERE ${emit(plan.condition)}`;
    case "project":
      return `${naming(columns, plan.expressions.map(typed))} FROM ${rows(plan.input)}`;
    case "aggregate": {
      if (columns.length === 0) return `SELECT count(*) FROM ${rows(plan.input)}`;
      const groupBy = plan.groups.length > 0 ? ` GROUP BY ${plan.groups.map((_, index) => index + 1).join(", ")}` : "";
      return `${naming(columns, [...plan.groups, ...plan.aggregates].map(typed))} FROM ${rows(plan.input)}${groupBy}`;
    }
    case "join":
      return `${kept} FROM ${rows(plan.left)} ${JOINS[plan.type]} ${rows(plan.right)} ON ${emit(plan.condition)}`;
    case "explode": {
      const made = `${scope.fresh()} AS ${columns.slice(-2).map(columnName).join(", ")}`;
      return `${kept} FROM ${rows(plan.input)} LATERAL VIEW ${plan.outer ? "OUTER " : ""}posexplode(${emit(plan.array)}) ${made}`;
    }
    case "set":
      return plan.inputs
        .map((input) => `(${naming(columns, input.columns.map(columnName))} FROM ${rows(input)})`)
        .join(` ${plan.operator.toUpperCase()}${plan.all ? " ALL" : ""} `);
    case "distinct":
      return `SELECT DISTINCT * FROM ${rows(plan.input)}`;
    case "sort":
      return `${kept} FROM ${rows(plan.input)} ${orderClause(plan.keys.map(typed), plan.order)}`;
    case "limit": {
      const limit = plan.count === undefined || plan.count > MOST_ROWS ? "ALL" : plan.count;
      return `${kept} FROM ${rows(plan.input)} LIMIT ${limit}${plan.offset > 0n ? ` OFFSET ${plan.offset}` : ""}`;
    }
  }
}
