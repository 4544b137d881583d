import { isIntegral } from "../../schema/types.ts";
import { overClause } from "../clauses.ts";
import { invalid, nth } from "../errors.ts";
import type { Call, Expression, Literal, Plan, Subquery } from "../tree.ts";
import { emitCast } from "./cast.ts";
import { emitAggregate } from "./functions/aggregates.ts";
import { FORMS } from "./functions/index.ts";
import { sortable } from "./nested.ts";
import { as, fill, instant, type Site } from "./template.ts";
import { quoteName, quoteText } from "./text.ts";

const MAX_LENGTH = 20_000_000;

/** What an expression needs of the statement around it. */
export interface Surroundings {
  column(id: number): string;
  subquery(plan: Plan): string;
  /** A name that nothing else in the statement has. */
  fresh(prefix: string): string;
}

type Variables = ReadonlyMap<string, string>;

export function emitExpression(node: Expression, around: Surroundings, variables: Variables = new Map()): string {
  const args = node.args.map((arg) => (arg.kind === "lambda" ? "" : emitExpression(arg, around, variables)));
  const sql = emitNode(node, args, around, variables);
  if (sql.length > MAX_LENGTH) throw invalid("An expression is too large to run. Simplify it.");
  return sql;
}

/** For WHERE and ON, where NULL and false are alike, so that IN with a sub-query can be planned as a join. */
export function emitCondition(node: Expression, around: Surroundings): string {
  if (node.kind === "call" && node.name === "and")
    return node.args.map((arg) => emitCondition(arg, around)).join(" AND ");
  if (node.kind !== "subquery" || node.args.length === 0) return emitExpression(node, around);
  return membership(
    node,
    node.args.map((arg) => emitExpression(arg, around)),
    around,
  );
}

function emitNode(node: Expression, args: string[], around: Surroundings, variables: Variables): string {
  switch (node.kind) {
    case "literal":
      return emitLiteral(node);
    case "column":
      return around.column(node.id);
    case "variable":
      return variables.get(node.name) ?? "";
    case "member":
      return `(${args[0]}).${quoteName(node.name)}`;
    case "cast":
      return emitCast(nth(args, 0), nth(node.args, 0).type, node.type, node.tried);
    case "aggregate": {
      const filter = node.filtered ? args.pop() : undefined;
      return emitAggregate(node, args, filter, "");
    }
    case "window": {
      const over = overClause(node, args, (sql, index) => sortable(sql, nth(node.args, index).type));
      return emitAggregate(node, args.slice(0, node.arity), undefined, over);
    }
    case "subquery":
      if (args.length > 0) return `coalesce(${membership(node, args, around)}, false)`;
      return `(${node.form === "exists" ? `EXISTS (${around.subquery(node.plan)})` : around.subquery(node.plan)})`;
    case "call":
      return emitCall(node, args, around, variables);
    case "lambda":
      throw invalid("A lambda (->) cannot be used here.");
  }
}

function emitCall(node: Call, args: string[], around: Surroundings, variables: Variables): string {
  const form = FORMS.get(node.name);
  if (form === undefined) throw new RangeError(`${node.name} has no DuckDB form.`);
  if (typeof form === "string") return fill(form, ...args);
  const site: Site = {
    node,
    args,
    typeOf: (index) => nth(node.args, index).type,
    variable: () => around.fresh("_v"),
    body(index, ...parameters) {
      const lambda = nth(node.args, index);
      const bound =
        lambda.kind === "lambda" ? lambda.parameters.map((name, at) => [name, nth(parameters, at)] as const) : [];
      return emitExpression(nth(lambda.args, 0), around, new Map([...variables, ...bound]));
    },
  };
  return form(site);
}

function emitLiteral({ value, type }: Literal): string {
  if (value === null) return as("NULL", type);
  if (type.kind === "boolean") return String(value);
  if (type.kind === "string") return quoteText(String(value));
  if (type.kind === "binary") return `unhex('${value}')`;
  if (type.kind === "timestamp") return instant(`CAST('${value}' AS TIMESTAMP)`);
  if (type.kind === "integer" && Number(value) >= 0) return String(value);
  return as(isIntegral(type) ? String(value) : `'${Object.is(value, -0) ? "-0" : value}'`, type);
}

function membership({ form, plan }: Subquery, args: readonly string[], around: Surroundings): string {
  return `((${args.join(", ")}) ${form.toUpperCase()} (${around.subquery(plan)}))`;
}
