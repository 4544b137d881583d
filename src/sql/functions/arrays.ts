import { formatType } from "../../schema/ddl.ts";
import { type DataType, isIntegral } from "../../schema/types.ts";
import { invalid, nth, unsupported } from "../errors.ts";
import { call, type Expression } from "../tree.ts";
import { arrayOf, BOOLEAN, INTEGER, innerTypes, LONG, STRING, sameType } from "../types.ts";
import { subscript } from "./access.ts";
import { castTo, commonType, orderable, unify } from "./coercion.ts";
import { accept, type Declaration, type Declarations, type Resolver, signed, taking } from "./signature.ts";

export function elementOf({ type }: { type: DataType }): DataType {
  if (type.kind !== "array") throw invalid(`An array is needed where ${formatType(type)} was given.`);
  return type.element;
}

/** A function of an array and one more value, which meet in a common element type. */
function withElement(result?: DataType): Resolver {
  return taking("array any", (name, array, value) => {
    const type = commonType(name, [{ type: elementOf(array) }, orderable(name, value)], false);
    return call(name, [castTo(array, arrayOf(type)), castTo(value, type)], result ?? arrayOf(type));
  });
}

function ofTwoArrays(result?: DataType): Resolver {
  return taking("array array", (name, ...given) => {
    const arrays = unify(name, given, false);
    return call(name, arrays, result ?? orderable(name, nth(arrays, 0)).type);
  });
}

const ofElements = taking("array", (name, array) => call(name, [orderable(name, array)], elementOf(array)));

const elementAt = taking("any any", (name, collection, key) => {
  if (collection.type.kind === "map") return subscript(collection, key);
  return call(name, accept(name, [collection, key], "array int"), elementOf(collection));
});

export const ARRAYS: Declarations = {
  array: (args, name) => call(name, unify(name, args), arrayOf(commonType(name, args))),
  "[]": taking("any any", (_, base, index) => subscript(base, index)),
  get: taking("array int", (_, array, index) => subscript(array, index)),
  element_at: elementAt,
  try_element_at: (args) => elementAt(args, "element_at"),
  "size, cardinality": (args, name) => signed(`${args[0]?.type.kind === "map" ? "map" : "array"} -> int`)(args, name),
  array_size: "array -> int",
  array_contains: withElement(BOOLEAN),
  array_position: withElement(LONG),
  array_remove: withElement(),
  array_append: withElement(),
  array_prepend: withElement(),
  arrays_overlap: ofTwoArrays(BOOLEAN),
  array_union: ofTwoArrays(),
  array_intersect: ofTwoArrays(),
  array_except: ofTwoArrays(),
  array_distinct: "array -> same",
  array_compact: "array -> same",
  array_min: ofElements,
  array_max: ofElements,
  sort_array: "array boolean!=true -> same",
  array_sort: {
    lambdaTypes: () => {
      throw unsupported("array_sort with a comparator", "Sort an array of structs whose first field is the key.");
    },
    resolve: "array -> same",
  },
  array_join: taking("array string string?", (name, array, ...rest) =>
    call(name, [castTo(array, arrayOf(STRING)), ...rest], STRING),
  ),
  array_repeat: taking("any int", (name, value, count) => call(name, [value, count], arrayOf(value.type))),
  slice: "array int int -> same",
  flatten: taking("array", (name, arrays) => call(name, [arrays], arrayOf(elementOf({ type: elementOf(arrays) })))),
  sequence: taking("any any any?", (name, ...given) => {
    if (!given.every(({ type }) => isIntegral(type))) throw unsupported("sequence of anything but whole numbers");
    return call(name, unify(name, given), arrayOf(commonType(name, given)));
  }),
};

function parameterCount(lambda: Expression): number {
  return lambda.kind === "lambda" ? lambda.parameters.length : 0;
}

/** A function of a collection and a lambda. `body` is the type that the lambda must give, if it is not free. */
export function higherOrder(
  collection: "array" | "map",
  offered: (inner: DataType[]) => DataType[],
  result: (collection: Expression, body: DataType) => DataType,
  body?: DataType,
): Declaration {
  return {
    lambdaTypes: ([first]) => (first?.type.kind === collection ? offered(innerTypes(first.type)) : []),
    resolve: taking(`${collection} lambda`, (name, given, lambda) => {
      if (collection === "map" && parameterCount(lambda) !== 2)
        throw invalid(`${name} takes a lambda of a key and a value.`);
      if (body && !sameType(lambda.type, body)) throw invalid(`The lambda of ${name} must give ${formatType(body)}.`);
      return call(name, [given, lambda], result(given, lambda.type));
    }),
  };
}

const indexed = (inner: DataType[]) => [...inner, INTEGER];
const quantifier = higherOrder(
  "array",
  (inner) => inner,
  () => BOOLEAN,
  BOOLEAN,
);

export const HIGHER_ORDER: Declarations = {
  transform: higherOrder("array", indexed, (_, body) => arrayOf(body)),
  filter: higherOrder("array", indexed, ({ type }) => type, BOOLEAN),
  exists: quantifier,
  forall: quantifier,
  "aggregate, reduce": {
    lambdaTypes: ([array, start, merge]) => (array && start ? [start.type, ...(merge ? [] : [elementOf(array)])] : []),
    resolve: taking("array any lambda lambda?", (name, array, start, merge, finish?: Expression) => {
      if (parameterCount(merge) !== 2 || !sameType(merge.type, start.type)) {
        throw invalid(
          `${name} takes a lambda of two parameters that gives ${formatType(start.type)}, the type of its start value.`,
        );
      }
      const folded = call(name, [array, start, merge], start.type);
      return finish ? call("let", [folded, finish], finish.type) : folded;
    }),
  },
  zip_with: {
    lambdaTypes: (arrays) => arrays.map(elementOf),
    resolve: taking("array array lambda", (name, left, right, lambda) => {
      if (parameterCount(lambda) !== 2) throw invalid(`${name} takes a lambda of two parameters.`);
      return call(name, [left, right, lambda], arrayOf(lambda.type));
    }),
  },
};
