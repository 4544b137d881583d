import { invalid, nth } from "../errors.ts";
import { call, type Expression, literal } from "../tree.ts";
import { BOOLEAN, VOID } from "../types.ts";
import { castTo, comparisonType, orderable, unify } from "./coercion.ts";
import { share } from "./share.ts";
import { accept, type Declarations, taking } from "./signature.ts";

function compare(operator: string, left: Expression, right: Expression): Expression {
  const type = comparisonType(operator, orderable(operator, left), right);
  return call(operator, [castTo(left, type), castTo(right, type)], BOOLEAN);
}

const comparison = taking("any any", compare);

/** Conditions and results in pairs, then the default. */
function choose(name: string, args: readonly Expression[]): Expression {
  const isTest = (index: number) => index % 2 === 0 && index < args.length - 1;
  if (args.length < 3 || args.length % 2 === 0) throw invalid(`${name} needs a result for each condition.`);
  const results = unify(
    name,
    args.filter((_, index) => !isTest(index)),
  );
  const typed = args.map((arg, index) =>
    isTest(index) ? nth(accept(name, [arg], "boolean"), 0) : nth(results, Math.floor(index / 2)),
  );
  return call("case", typed, nth(results, 0).type);
}

function alike(name: string, args: readonly Expression[], throughText = true): Expression {
  const values = unify(name, args, throughText);
  return call(name, values, nth(values, 0).type);
}

function nullIf(value: Expression, other: Expression): Expression {
  return share(value, (shared) => choose("nullif", [compare("=", shared, other), literal(null, VOID), shared]));
}

const ZERO = literal(0n, { kind: "integer" });

export const PREDICATES: Declarations = {
  and: "boolean boolean* -> boolean",
  or: "boolean boolean* -> boolean",
  not: "boolean -> boolean",
  "=, ==": comparison,
  "!=, <>": comparison,
  "<": comparison,
  "<=": comparison,
  ">": comparison,
  ">=": comparison,
  "<=>, equal_null": comparison,
  between: taking("any any any", (_, value, low, high) =>
    share(value, (shared) => call("and", [compare(">=", shared, low), compare("<=", shared, high)], BOOLEAN)),
  ),
  in: (args, name) => call(name, unify("IN", accept(name, args, "orderable any any*")), BOOLEAN),
  isnull: "any -> boolean",
  isnotnull: "any -> boolean",
};

export const CONDITIONALS: Declarations = {
  case: (args) => choose("CASE", args),
  "case of": (args) =>
    share(nth(accept("CASE", args, "any any any any*"), 0), (subject) =>
      choose(
        "CASE",
        args
          .slice(1)
          .map((arg, index) => (index % 2 === 0 && index < args.length - 2 ? compare("=", subject, arg) : arg)),
      ),
    ),
  if: taking("boolean any any", (name, ...args) => choose(name, args)),
  "coalesce, nvl, ifnull": taking("any any*", (name, ...args) => alike(name, args)),
  nvl2: taking("any any any", (name, value, ...results) =>
    choose(name, [call("isnotnull", [value], BOOLEAN), ...results]),
  ),
  nullif: taking("any any", (_, value, other) => nullIf(value, other)),
  nullifzero: taking("any", (_, value) => nullIf(value, ZERO)),
  zeroifnull: taking("any", (_, value) => alike("coalesce", [value, ZERO])),
  greatest: taking("orderable orderable orderable*", (name, ...args) => alike(name, args, false)),
  least: taking("orderable orderable orderable*", (name, ...args) => alike(name, args, false)),
};
