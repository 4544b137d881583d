import { isIntegral } from "../../../schema/types.ts";
import { INTEGER_BITS, LONG } from "../../types.ts";
import { narrowed } from "../cast.ts";
import { as, chosen, type Form, type Forms, host, type Site } from "../template.ts";
import { duckdbType } from "../text.ts";
import { decimalTemplate } from "./decimals.ts";

function operator(template: string, forIntegers = template): Form {
  return chosen(({ node: { name, type }, typeOf }) => {
    const [left, right] = [typeOf(0), typeOf(1)];
    if (type.kind === "decimal" && left.kind === "decimal" && right.kind === "decimal")
      return decimalTemplate(name, left, right, type);
    return isIntegral(type) ? forIntegers : template;
  });
}

/** The smallest integer over -1 overflows in DuckDB, though the remainder is plainly zero. */
const INTEGER_REMAINDER = "($0 % CASE WHEN $1 = -1 THEN -$1 WHEN $1 <> 0 THEN $1 END)";
const REMAINDER = "($0 % nullif($1, 0))";
const positive = (remainder: string) =>
  `CASE WHEN ${remainder} < 0 THEN (${remainder} + $1) % $1 ELSE ${remainder} END`;

const tried = (symbol: string) =>
  chosen(({ node }) => `TRY_CAST(CAST($0 AS HUGEINT) ${symbol} $1 AS ${duckdbType(node.type)})`);

/** Shifts work on the bits, so losing some is no overflow. */
function shift(template: (unsigned: string, distance: string) => string): Form {
  return chosen(({ node: { type } }: Site) => {
    const bits = BigInt(INTEGER_BITS[type.kind] ?? 0);
    const [size, half] = [2n ** bits, 2n ** (bits - 1n)];
    const shifted = template(`(CAST($0 AS HUGEINT) & ${size - 1n})`, `($1 & ${bits - 1n})`);
    return as(`xor(${shifted} & ${size - 1n}, ${half}) - ${half}`, type);
  });
}

export const ARITHMETIC: Forms = {
  // By name, because DuckDB rewrites `x * 2 > 0` as `x > 0` and would hide an overflow.
  "+": operator("($0 + $1)", "add($0, $1)"),
  "-": operator("($0 - $1)", "subtract($0, $1)"),
  "*": operator("($0 * $1)", "multiply($0, $1)"),
  "/": operator("($0 / nullif($1, 0))"),
  "%": operator(REMAINDER, INTEGER_REMAINDER),
  pmod: operator(positive(REMAINDER), positive(INTEGER_REMAINDER)),
  div: chosen(({ typeOf }) =>
    typeOf(0).kind === "decimal"
      ? narrowed(host("calculate", "'div'", "$0", "$1", "0"), LONG)
      : "($0 // nullif($1, 0))",
  ),
  "try +": tried("+"),
  "try -": tried("-"),
  "try *": tried("*"),
  negative: "(- $0)",
  "&": "($0 & $1)",
  "|": "($0 | $1)",
  "^": "xor($0, $1)",
  "~": "(~ $0)",
  shiftleft: shift((value, distance) => `(${value} * (CAST(1 AS HUGEINT) << ${distance}))`),
  shiftright: shift((_, distance) => `CAST($0 >> ${distance} AS HUGEINT)`),
  shiftrightunsigned: shift((value, distance) => `(${value} >> ${distance})`),
};
