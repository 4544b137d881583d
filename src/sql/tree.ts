/**
 * The typed tree. Names are resolved and every coercion is written out as a cast, so an emitter or a planner needs
 * to know only what each node means in Spark with ANSI mode off.
 */

import type { DataType, Schema } from "../schema/types.ts";

export interface TypedQuery {
  readonly schema: Schema;
  /** Only the views that are really read, under the names that the caller gave them. */
  readonly reads: ReadonlyMap<string, ViewUse>;
  /** False if the answer depends on the clock or on chance. */
  readonly deterministic: boolean;
  /** Its columns match `schema` by position. */
  readonly plan: Plan;
  /** The WITH queries that are used, by number. Each reads only earlier ones. */
  readonly definitions: ReadonlyMap<number, Plan>;
}

export interface ViewUse {
  /** As the view's schema spells them. */
  readonly columns: ReadonlySet<string>;
  /** Rows for which this is not true play no part in the answer. Its columns are the view's, by name. */
  readonly filter?: Expression | undefined;
}

export type Expression = Literal | Column | Member | Cast | Call | Aggregate | Window | Subquery | Lambda | Variable;

interface Node<Kind extends string> {
  readonly kind: Kind;
  readonly type: DataType;
  /** Every child expression, so that a walk needs no knowledge of the kind. */
  readonly args: readonly Expression[];
}

export interface Literal extends Node<"literal"> {
  /**
   * Whole numbers are bigints, and floats and doubles numbers. Text holds a decimal (`-1.50`), a date (`2024-02-29`),
   * a timestamp in UTC (`2024-02-29 13:00:00.000000`) or binary in hexadecimal.
   */
  readonly value: null | boolean | bigint | number | string;
}

export interface Column extends Node<"column"> {
  /** Unique within the query. */
  readonly id: number;
  readonly name: string;
}

/** A field of the struct `args[0]`, named as its type spells it. */
export interface Member extends Node<"member"> {
  readonly name: string;
}

export interface Cast extends Node<"cast"> {
  /** `try_cast`: it reads text by the stricter ANSI rules, and gives NULL for whatever does not fit. */
  readonly tried: boolean;
}

/**
 * A function or operator, under its first name in `functions/`. Operators are `and` and `or` (any number of
 * arguments), `not`, `=`, `!=`, `<`, `<=`, `>`, `>=`, `<=>`, `in` (the value, then the list), `isnull`, `isnotnull`,
 * and `case` (condition and result in pairs, then the default). Both sides of a comparison have the same type.
 */
export interface Call extends Node<"call"> {
  readonly name: string;
}

/** `count` with no arguments is `count(*)`. */
export interface Aggregate extends Node<"aggregate"> {
  readonly name: string;
  readonly distinct: boolean;
  /** If so, the last of `args` is the condition of `FILTER (WHERE …)`. */
  readonly filtered: boolean;
  readonly ignoreNulls: boolean;
}

/** `args` holds the function's arguments, then the partitioning expressions, then one for each of `order`. */
export interface Window extends Node<"window"> {
  readonly name: string;
  readonly arity: number;
  readonly ignoreNulls: boolean;
  readonly order: readonly Direction[];
  readonly frame: Frame | undefined;
}

export interface Direction {
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** Bounds are offsets from the current row: negative precedes it, and an infinity is unbounded. */
export interface Frame {
  readonly unit: "rows" | "range";
  readonly start: number;
  readonly end: number;
}

/** For `in` and `not in`, `args` are the values looked for. As in Spark, those two give false in place of NULL. */
export interface Subquery extends Node<"subquery"> {
  readonly form: "scalar" | "exists" | "in" | "not in";
  readonly plan: Plan;
}

/** Its body is `args[0]`, whose type it has. */
export interface Lambda extends Node<"lambda"> {
  readonly parameters: readonly string[];
}

export interface Variable extends Node<"variable"> {
  readonly name: string;
}

export type JoinType = "inner" | "left" | "right" | "full" | "semi" | "anti";

export type Plan = { readonly columns: readonly Column[] } & (
  | { readonly kind: "view"; readonly name: string }
  /** The rows of one of the query's `definitions`. */
  | { readonly kind: "defined"; readonly definition: number }
  | { readonly kind: "values"; readonly rows: readonly (readonly Expression[])[] }
  | { readonly kind: "filter"; readonly input: Plan; readonly condition: Expression }
  /** One expression for each column. Windows occur only here. */
  | { readonly kind: "project"; readonly input: Plan; readonly expressions: readonly Expression[] }
  /** Its columns are the groups, then the aggregates. Aggregates occur only here. */
  | {
      readonly kind: "aggregate";
      readonly input: Plan;
      readonly groups: readonly Expression[];
      readonly aggregates: readonly Expression[];
    }
  | {
      readonly kind: "join";
      readonly type: JoinType;
      readonly left: Plan;
      readonly right: Plan;
      readonly condition: Expression;
    }
  /** A row for each element of an array. Its columns are the input's, then the position from 0, then the element. */
  | { readonly kind: "explode"; readonly input: Plan; readonly array: Expression; readonly outer: boolean }
  | {
      readonly kind: "set";
      readonly operator: "union" | "except" | "intersect";
      readonly all: boolean;
      readonly inputs: readonly Plan[];
    }
  | { readonly kind: "distinct"; readonly input: Plan }
  | {
      readonly kind: "sort";
      readonly input: Plan;
      readonly keys: readonly Expression[];
      readonly order: readonly Direction[];
    }
  | { readonly kind: "limit"; readonly input: Plan; readonly count: bigint | undefined; readonly offset: bigint }
);

export function literal(value: Literal["value"], type: DataType): Literal {
  return { kind: "literal", type, args: [], value };
}

export function call(name: string, args: readonly Expression[], type: DataType): Call {
  return { kind: "call", type, args, name };
}

/** Whether the test holds for the expression or for any part of it. It does not look into sub-queries. */
export function contains(expression: Expression, test: (part: Expression) => boolean): boolean {
  return test(expression) || expression.args.some((arg) => contains(arg, test));
}

/** The operands of a condition's outermost ANDs. */
export function conjuncts(condition: Expression): Expression[] {
  return condition.kind === "call" && condition.name === "and" ? condition.args.flatMap(conjuncts) : [condition];
}

/** Text that is the same for two expressions of one query only if they compute the same thing. */
export function fingerprint(expression: Expression): string {
  return JSON.stringify(expression, (_key, value) =>
    typeof value === "bigint" || typeof value === "number" ? `${Object.is(value, -0) ? "-" : ""}${value}` : value,
  );
}
