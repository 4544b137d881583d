/** Every function and operator whose meaning is known. Anything else is refused. */

import type { DataType } from "../../schema/types.ts";
import type { Expression } from "../tree.ts";
import { AGGREGATES, WINDOWS } from "./aggregates.ts";
import { ARITHMETIC } from "./arithmetic.ts";
import { ARRAYS, HIGHER_ORDER } from "./arrays.ts";
import { CHECKING } from "./checking.ts";
import { DATES } from "./dates.ts";
import { JSON_FUNCTIONS } from "./json.ts";
import { CONDITIONALS, PREDICATES } from "./logic.ts";
import { MAPS_AND_STRUCTS } from "./maps.ts";
import { CONVERSIONS, NUMBERS } from "./numbers.ts";
import { PATTERNS } from "./patterns.ts";
import { type Declaration, type Declarations, signed } from "./signature.ts";
import { STRINGS } from "./strings.ts";

export interface FunctionEntry {
  readonly name: string;
  /** Its heading in the manual. */
  readonly family: string;
  readonly role: "scalar" | "aggregate" | "window";
  readonly varies: boolean;
  readonly lambdaTypes: ((before: readonly Expression[]) => DataType[]) | undefined;
  resolve(args: readonly Expression[]): Expression;
}

const FAMILIES: Record<string, Declarations> = {
  Conditional: { ...PREDICATES, ...CONDITIONALS },
  Conversion: CONVERSIONS,
  Number: { ...ARITHMETIC, ...NUMBERS },
  String: STRINGS,
  Pattern: PATTERNS,
  "Date and time": DATES,
  Array: ARRAYS,
  "Map and struct": MAPS_AND_STRUCTS,
  "Higher-order": HIGHER_ORDER,
  JSON: JSON_FUNCTIONS,
  Aggregate: AGGREGATES,
  Window: WINDOWS,
  "Lakegate's own": CHECKING,
};

export const FUNCTIONS: ReadonlyMap<string, FunctionEntry> = new Map(
  Object.entries(FAMILIES).flatMap(([family, declarations]) =>
    Object.entries(declarations).flatMap(([key, declared]) => {
      const names = key.split(", ");
      const [name = key] = names;
      const {
        resolve,
        varies = false,
        lambdaTypes,
      }: Declaration = typeof declared === "object" ? declared : { resolve: declared };
      const resolver = typeof resolve === "string" ? signed(resolve) : resolve;
      const role = declarations === AGGREGATES ? "aggregate" : declarations === WINDOWS ? "window" : "scalar";
      const entry: FunctionEntry = { name, family, role, varies, lambdaTypes, resolve: (args) => resolver(args, name) };
      return names.map((each) => [each, entry] as const);
    }),
  ),
);

/** A call of a scalar function, typed as if the user had written it. */
export function applyFunction(name: string, ...args: Expression[]): Expression {
  const entry = FUNCTIONS.get(name);
  if (!entry) throw new RangeError(`There is no function ${name}.`);
  return entry.resolve(args);
}
