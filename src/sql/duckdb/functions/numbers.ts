import { isIntegral } from "../../../schema/types.ts";
import { constant } from "../../functions/signature.ts";
import { DOUBLE, LONG } from "../../types.ts";
import { emitCast, narrowed } from "../cast.ts";
import { as, chosen, type Forms, host } from "../template.ts";
import { duckdbType } from "../text.ts";

/** Spark rounds a double's shortest decimal form, so 1.005 goes up, though in binary it is a little less. */
const rounding = chosen(({ node: { name, type, args } }) => {
  const places = Number(constant(args[1]));
  const value = type.kind === "float" ? as("$0", DOUBLE) : "$0";
  const exact = host("round", value, "$1", String(name === "bround"));
  if (isIntegral(type)) return places >= 0 ? "$0" : narrowed(exact, type);
  const isPlain = name === "round" && places >= 0;
  if (type.kind === "decimal") return `TRY_CAST(${isPlain ? "$0" : exact} AS ${duckdbType(type)})`;
  if (!isPlain || places > 18) return as(exact, type);
  const scaled = `(${value} * 1e${places})`;
  // Away from a tie, binary arithmetic gives the same double, and far sooner.
  const isClear = `abs(${scaled}) < 1e12 AND abs(abs(${scaled} - trunc(${scaled})) - 0.5) > 0.001`;
  const binary = `coalesce(nullif(round(${scaled}), 0), 0) / 1e${places}`;
  const throughText = `CAST(CAST(CAST(CAST(${value} AS VARCHAR) AS DECIMAL(38,${places})) AS VARCHAR) AS ${duckdbType(type)})`;
  const slow = `CASE WHEN abs($0) BETWEEN 1e-3 AND 1e15 THEN ${throughText} ELSE ${as(exact, type)} END`;
  return type.kind === "float" ? slow : `CASE WHEN ${isClear} THEN ${binary} ELSE ${slow} END`;
});

const toWhole = chosen(({ node: { name, type } }) =>
  type.kind === "decimal" ? as(`${name}($0)`, type) : emitCast(`${name}($0)`, DOUBLE, LONG),
);

const logarithm = (name: string) => `CASE WHEN $0 > 0 THEN ${name}($0) END`;

export const NUMBERS: Forms = {
  ...Object.fromEntries(
    ["abs", "sqrt", "cbrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "degrees", "radians"].map((name) => [
      name,
      `${name}($0)`,
    ]),
  ),
  round: rounding,
  bround: rounding,
  ceil: toWhole,
  floor: toWhole,
  sign: "CASE WHEN $0 = 0 OR isnan($0) THEN $0 ELSE CAST(sign($0) AS DOUBLE) END",
  rint: "CASE WHEN abs($0 - trunc($0)) = 0.5 THEN 2 * round($0 / 2) ELSE round($0) END",
  ln: logarithm("ln"),
  log10: logarithm("log10"),
  log2: "CASE WHEN $0 > 0 THEN ln($0) / ln(2) END",
  log: "CASE WHEN $0 <= 0 OR $1 <= 0 THEN NULL WHEN $0 = 1 THEN ln($1) * CAST('inf' AS DOUBLE) ELSE ln($1) / ln($0) END",
  pow: "CASE WHEN abs($0) = 1 AND NOT isfinite($1) THEN CAST('nan' AS DOUBLE) ELSE pow($0, $1) END",
  atan2: "atan2(CASE WHEN $0 = 0 THEN 0 ELSE $0 END, CASE WHEN $1 = 0 THEN 0 ELSE $1 END)",
  isnan: "coalesce(isnan($0), false)",
  nanvl: "CASE WHEN isnan($0) THEN $1 ELSE $0 END",
  rand: "random()",
};
