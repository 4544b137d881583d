import { formatType } from "../../schema/ddl.ts";
import type { DataType } from "../../schema/types.ts";
import { invalid } from "../errors.ts";
import { parseType } from "../parse/data-type.ts";
import { call, type Expression, literal } from "../tree.ts";
import { BOOLEAN, DOUBLE, decimal, LONG, MAX_PRECISION, STRING } from "../types.ts";
import { explicitCast } from "./cast.ts";
import { castTo, commonType } from "./coercion.ts";
import { constant, type Declarations, signed, taking } from "./signature.ts";

function roundedType(type: DataType, places: number): DataType {
  if (type.kind !== "decimal") return type;
  const whole = type.precision - type.scale + 1;
  if (places < 0) return decimal(Math.min(Math.max(whole, 1 - places), MAX_PRECISION), 0);
  const scale = Math.min(type.scale, places);
  return decimal(Math.min(whole + scale, MAX_PRECISION), scale);
}

const rounding = taking("numeric int!=0", (name, value, places) => {
  const count = constant(places);
  if (count === null) return literal(null, roundedType(value.type, 0));
  if (Math.abs(Number(count)) > 37) throw invalid(`${name} takes from -37 to 37 places.`);
  return call(name, [value, places], roundedType(value.type, Number(count)));
});

const toWhole = taking("numeric", (name, value) => {
  const { type } = value;
  if (type.kind === "decimal") return type.scale === 0 ? value : call(name, [value], roundedType(type, 0));
  return type.kind === "long" ? value : call(name, [castTo(value, DOUBLE)], LONG);
});

const floating = (value: Expression) => (value.type.kind === "float" ? value : castTo(value, DOUBLE));

const REAL = "double -> double";

export const NUMBERS: Declarations = {
  abs: "numeric -> same",
  round: rounding,
  bround: rounding,
  "ceil, ceiling": toWhole,
  floor: toWhole,
  "sign, signum": REAL,
  rint: REAL,
  sqrt: REAL,
  cbrt: REAL,
  exp: REAL,
  ln: REAL,
  log: (args, name) => (args.length === 1 ? signed(REAL)(args, "ln") : signed("double double -> double")(args, name)),
  log2: REAL,
  log10: REAL,
  "pow, power": "double double -> double",
  sin: REAL,
  cos: REAL,
  tan: REAL,
  asin: REAL,
  acos: REAL,
  atan: REAL,
  atan2: "double double -> double",
  degrees: REAL,
  radians: REAL,
  pi: taking("", () => literal(Math.PI, DOUBLE)),
  e: taking("", () => literal(Math.E, DOUBLE)),
  isnan: taking("numeric", (name, value) => call(name, [floating(value)], BOOLEAN)),
  nanvl: taking("numeric numeric", (name, ...args) => {
    const type = commonType(name, args.map(floating));
    return call(
      name,
      args.map((arg) => castTo(arg, type)),
      type,
    );
  }),
  "rand, random": { resolve: "-> double", varies: true },
};

const TYPE_NAMES = "boolean tinyint smallint int bigint float double decimal string binary date timestamp".split(" ");

export const CONVERSIONS: Declarations = {
  ...Object.fromEntries(
    TYPE_NAMES.map((type) => [type, taking("any", (_, value) => explicitCast(value, parseType(type), false))]),
  ),
  typeof: taking("any", (_, { type }) => literal(formatType(type), STRING)),
  "typed literal": taking("any", (_, value) => {
    if (constant(value) === null)
      throw invalid(`A ${value.type.kind} literal is not valid. Write it like 2024-02-29 13:30:00.`);
    return value;
  }),
};
