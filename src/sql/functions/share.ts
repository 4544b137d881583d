import { call, contains, type Expression, type Variable } from "../tree.ts";

/** Copying an expression this small costs less than naming it, and leaves it in sight of a file skipper. */
const COPYABLE_NODES = 8;
const sizes = new WeakMap<Expression, number>();

/** How many nodes the expression has when every shared part is written out. */
export function sizeOf(expression: Expression): number {
  const size = sizes.get(expression) ?? expression.args.reduce((sum, arg) => sum + sizeOf(arg), 1);
  sizes.set(expression, size);
  return size;
}

export function isRandom(expression: Expression): boolean {
  return contains(expression, (part) => part.kind === "call" && ["rand", "uuid"].includes(part.name));
}

/**
 * Builds an expression that uses a value several times, but computes it once. The result may be a call of `let`,
 * whose arguments are the value and a lambda of it.
 */
export function share(value: Expression, build: (value: Expression) => Expression): Expression {
  const isSubquery = (part: Expression) => part.kind === "subquery";
  if (sizeOf(value) <= COPYABLE_NODES && !isRandom(value) && !contains(value, isSubquery)) return build(value);
  // No name that a user can write is empty.
  const variable: Variable = { kind: "variable", type: value.type, args: [], name: "" };
  const body = build(variable);
  return call("let", [value, { kind: "lambda", type: body.type, args: [body], parameters: [""] }], body.type);
}
