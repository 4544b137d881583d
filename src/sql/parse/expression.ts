/** Operators, by precedence climbing. */

import { unsupported } from "../errors.ts";
import { literal } from "../tree.ts";
import { BOOLEAN, STRING } from "../types.ts";
import type { Cursor } from "./cursor.ts";
import { dataType } from "./data-type.ts";
import { numberLiteral } from "./literals.ts";
import { primary } from "./primary.ts";
import { query, seesQuery } from "./query.ts";
import { apply, type Term } from "./syntax.ts";

const LEVELS = [
  ["=", "==", "!=", "<>", "<", "<=", ">", ">=", "<=>"],
  ["|"],
  ["^"],
  ["&"],
  ["<<", ">>", ">>>"],
  ["+", "-", "||"],
  ["*", "/", "%", "div"],
];
const BINDING_POWER = new Map(LEVELS.flatMap((level, index) => level.map((key) => [key, index + 1] as const)));
const PREDICATES = new Set(["between", "in", "like", "ilike", "rlike", "regexp"]);

export function expression(cursor: Cursor): Term {
  return cursor.nested(() => chain(cursor, "or", () => chain(cursor, "and", () => negation(cursor))));
}

/** One node for the whole chain, so that a thousand ORs are not a thousand levels. */
function chain(cursor: Cursor, keyword: string, operand: () => Term): Term {
  const first = operand();
  const args = [first];
  while (cursor.accept(keyword)) args.push(operand());
  return args.length === 1 ? first : { kind: "call", name: keyword, args };
}

function negation(cursor: Cursor): Term {
  if (cursor.acceptAny("not", "!")) return negate(cursor.nested(() => negation(cursor)));
  const value = operation(cursor);
  if (cursor.accept("is")) return cursor.accept("not") ? negate(isTest(cursor, value)) : isTest(cursor, value);
  if (cursor.sees("not") && PREDICATES.has(cursor.peek(1).key)) {
    cursor.next();
    return negate(predicate(cursor, value));
  }
  return PREDICATES.has(cursor.peek().key) ? predicate(cursor, value) : value;
}

/** Spark moves NOT inwards before it plans an IN sub-query, and NULLs make the place where it lands matter. */
function negate(term: Term): Term {
  if (term.kind === "subquery" && term.form === "in") return { ...term, form: "not in" };
  if (term.kind === "subquery" && term.form === "not in") return { ...term, form: "in" };
  if (term.kind === "call" && term.name === "isnull" && !term.over) return { ...term, name: "isnotnull" };
  if (term.kind === "call" && hasMembershipTest(term)) {
    return { ...term, name: term.name === "and" ? "or" : "and", args: term.args.map(negate) };
  }
  return apply("not", term);
}

function hasMembershipTest(term: Term): boolean {
  if (term.kind === "subquery") return term.args.length > 0;
  return term.kind === "call" && (term.name === "and" || term.name === "or") && term.args.some(hasMembershipTest);
}

function isTest(cursor: Cursor, value: Term): Term {
  if (cursor.acceptAny("null", "unknown")) return apply("isnull", value);
  if (cursor.accept("distinct", "from")) return apply("not", apply("<=>", value, operation(cursor)));
  const truth = cursor.acceptAny("true", "false") ?? cursor.fail("NULL, TRUE, FALSE or DISTINCT FROM");
  return apply("<=>", value, literal(truth === "true", BOOLEAN));
}

function predicate(cursor: Cursor, value: Term): Term {
  const { key } = cursor.next();
  const items = () => cursor.parenthesized(() => cursor.list(() => expression(cursor)));
  if (key === "between") {
    const low = operation(cursor);
    cursor.expect("and");
    return apply("between", value, low, operation(cursor));
  }
  if (key === "in") {
    if (!seesQuery(cursor, 1)) return { kind: "call", name: "in", args: [value, ...items()] };
    const args = value.kind === "call" && value.name === "struct" ? value.args : [value];
    return { kind: "subquery", form: "in", args, query: cursor.parenthesized(() => query(cursor)) };
  }
  if (key === "rlike" || key === "regexp") return apply("rlike", value, operation(cursor));
  const quantifier = cursor.peek(1).key === "(" && cursor.acceptAny("any", "some", "all");
  if (quantifier)
    return { kind: "call", name: `${key} ${quantifier === "all" ? "all" : "any"}`, args: [value, ...items()] };
  const pattern = operation(cursor);
  return apply(key, value, pattern, ...(cursor.accept("escape") ? [literal(cursor.string(), STRING)] : []));
}

/** An expression with no AND, OR, NOT or predicate at its top. */
export function operation(cursor: Cursor, above = 0): Term {
  return cursor.nested(() => {
    let left = unary(cursor);
    for (;;) {
      const [operator, width] = peekOperator(cursor);
      const power = BINDING_POWER.get(operator) ?? 0;
      if (power <= above) return left;
      cursor.index += width;
      cursor.deepen();
      left = apply(operator, left, operation(cursor, power));
    }
  });
}

/** The lexer leaves `>>` as two tokens, because it also closes `array<array<int>>`. */
function peekOperator(cursor: Cursor): [operator: string, tokens: number] {
  const { key, start } = cursor.peek();
  if (key !== "<" && key !== ">") return [key, 1];
  let width = 1;
  while (width < 3 && cursor.peek(width).key === key && cursor.peek(width).start === start + width) width++;
  return [key.repeat(width), width];
}

function unary(cursor: Cursor): Term {
  if (cursor.sees("-") && cursor.peek(1).kind === "number") {
    cursor.next();
    return postfix(cursor, numberLiteral(`-${cursor.next().value}`));
  }
  const sign = cursor.acceptAny("-", "+", "~");
  if (!sign) return postfix(cursor, primary(cursor));
  cursor.deepen();
  return apply({ "-": "negative", "+": "positive", "~": "~" }[sign], unary(cursor));
}

function postfix(cursor: Cursor, base: Term): Term {
  if (cursor.sees("collate")) throw unsupported("COLLATE", "Compare lower(…) of both sides.");
  const key = cursor.acceptAny("[", ".", "::");
  if (!key) return base;
  cursor.deepen();
  if (key === ".") return postfix(cursor, { kind: "member", base, name: cursor.name() });
  if (key === "::") return postfix(cursor, { kind: "cast", operand: base, type: dataType(cursor), tried: false });
  const index = expression(cursor);
  cursor.expect("]");
  return postfix(cursor, apply("[]", base, index));
}
