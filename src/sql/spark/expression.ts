import { overClause } from "../clauses.ts";
import { invalid, nth } from "../errors.ts";
import { isRandom } from "../functions/share.ts";
import { sparkName } from "../text.ts";
import { type Call, contains, type Expression, type Plan } from "../tree.ts";
import { emitAggregate, emitCall, emitCast } from "./functions.ts";
import { emitLiteral } from "./text.ts";

const MAX_LENGTH = 20_000_000;
/** Spark compiles a copy and computes it once, but interprets a lambda. Copies of copies double, hence a limit. */
const LONGEST_COPY = 1000;
/** Spark gives these a frame of its own, and refuses any other. */
const FRAMELESS = new Set(["row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead"]);

export interface Scope {
  subquery(plan: Plan): string;
  /** A name that nothing else in the statement has. */
  fresh(): string;
  /** The SQL of each lambda parameter that is in sight. */
  readonly variables: ReadonlyMap<string, string>;
}

export const columnName = ({ id }: { readonly id: number }): string => `c${id}`;

export function emitExpression(node: Expression, scope: Scope): string {
  const sql = node.kind === "call" && node.name === "let" ? emitLet(node, scope) : emitNode(node, scope);
  if (sql.length > MAX_LENGTH) throw invalid("An expression is too large to run. Simplify it.");
  return sql;
}

function emitNode(node: Expression, scope: Scope): string {
  if (node.kind === "lambda") {
    const names = node.parameters.map(() => scope.fresh());
    return `${names.length > 1 ? `(${names.join(", ")})` : names} -> ${emitBody(node, names, scope)}`;
  }
  const args = node.args.map((arg) => emitExpression(arg, scope));
  const shared = (build: (...values: string[]) => string) => share(node.args, args, scope, build);
  switch (node.kind) {
    case "literal":
      return emitLiteral(node);
    case "column":
      return columnName(node);
    case "variable":
      return scope.variables.get(node.name) ?? "";
    case "member":
      return `(${args[0]}).${sparkName(node.name)}`;
    case "cast":
      return emitCast({ node, args, shared });
    case "call":
      return emitCall({ node, args, shared });
    case "aggregate": {
      const filter = node.filtered ? ` FILTER (WHERE ${args.pop()})` : "";
      return emitAggregate(node, args, filter);
    }
    case "window": {
      const frame = FRAMELESS.has(node.name) ? undefined : node.frame;
      return emitAggregate(node, args.slice(0, node.arity), overClause({ ...node, frame }, args));
    }
    case "subquery": {
      const rows = `(${scope.subquery(node.plan)})`;
      if (node.form === "scalar") return rows;
      return node.form === "exists" ? `(EXISTS ${rows})` : `((${args.join(", ")}) ${node.form.toUpperCase()} ${rows})`;
    }
  }
}

function emitBody(lambda: Expression, values: readonly string[], scope: Scope): string {
  const parameters = lambda.kind === "lambda" ? lambda.parameters : [];
  const bound = parameters.map((name, index) => [name, nth(values, index)] as const);
  return emitExpression(nth(lambda.args, 0), { ...scope, variables: new Map([...scope.variables, ...bound]) });
}

function emitLet({ args }: Call, scope: Scope): string {
  const [value, lambda] = [nth(args, 0), nth(args, 1)];
  return share(args, [emitExpression(value, scope)], scope, (shared) => emitBody(lambda, [shared], scope));
}

/** Gives `build` the SQL of each value or, if it is long or random, a lambda's parameter that stands for it. */
function share(
  nodes: readonly Expression[],
  sqls: readonly string[],
  scope: Scope,
  build: (...values: string[]) => string,
): string {
  // Spark allows neither of these inside a lambda.
  const mustCopy = nodes.some((node) => contains(node, ({ kind }) => kind === "subquery" || kind === "window"));
  const names = sqls.map((sql, index) =>
    isRandom(nth(nodes, index)) || (!mustCopy && sql.length > LONGEST_COPY) ? scope.fresh() : undefined,
  );
  return names.reduce<string>(
    (body, name, index) => (name ? `transform(array(${sqls[index]}), ${name} -> ${body})[0]` : body),
    build(...sqls.map((sql, index) => names[index] ?? sql)),
  );
}
