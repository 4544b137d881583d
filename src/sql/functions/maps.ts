import type { DataType } from "../../schema/types.ts";
import { invalid, nth, unsupported } from "../errors.ts";
import { call, type Expression } from "../tree.ts";
import { arrayOf, BOOLEAN, innerTypes, mapOf, structOf } from "../types.ts";
import { elementOf, higherOrder } from "./arrays.ts";
import { castTo, commonType, unify } from "./coercion.ts";
import { constant, type Declarations, type Resolver, taking } from "./signature.ts";

const keyOf = ({ type }: { type: DataType }) => nth(innerTypes(type), 0);
const mappedOf = ({ type }: { type: DataType }) => nth(innerTypes(type), 1);

function alternate(name: string, args: readonly Expression[]): [Expression[], Expression[]] {
  if (args.length % 2 !== 0) throw invalid(`${name} takes its arguments in pairs.`);
  return [args.filter((_, index) => index % 2 === 0), args.filter((_, index) => index % 2 === 1)];
}

/** In the tree a struct is a call of `struct` on its fields' values, and their names are in its type. */
const namedStruct: Resolver = (args, name) => {
  const [labels, values] = alternate(name, args);
  const names = labels.map((label) => (label.type.kind === "string" ? constant(label) : undefined));
  if (!names.every((each) => typeof each === "string"))
    throw invalid(`${name} takes each field's name as a string literal.`);
  if (
    new Set(names.map((each) => each.toLowerCase())).size !== names.length ||
    names.length === 0 ||
    names.includes("")
  ) {
    throw unsupported("a struct with no field, an unnamed one, or two of one name", "Name each with AS.");
  }
  return call("struct", values, structOf(values.map(({ type }, index) => ({ name: nth(names, index), type }))));
};

const fromArrays = (keys: Expression, values: Expression) =>
  call("map_from_arrays", [keys, values], mapOf(elementOf(keys), elementOf(values)));
const both = (inner: DataType[]) => inner;

export const MAPS_AND_STRUCTS: Declarations = {
  struct: namedStruct,
  named_struct: namedStruct,
  map: (args, name) => {
    const listed = (items: Expression[]) => call("array", unify(name, items), arrayOf(commonType(name, items)));
    const [keys, values] = alternate(name, args);
    return fromArrays(listed(keys), listed(values));
  },
  map_from_arrays: taking("array array", (_, keys, values) => fromArrays(keys, values)),
  map_from_entries: taking("array", (name, entries) => {
    const entry = { type: elementOf(entries) };
    if (entry.type.kind !== "struct" || entry.type.fields.length !== 2)
      throw invalid(`${name} takes an array of structs of two fields.`);
    return call(name, [entries], mapOf(keyOf(entry), mappedOf(entry)));
  }),
  map_keys: taking("map", (name, map) => call(name, [map], arrayOf(keyOf(map)))),
  map_values: taking("map", (name, map) => call(name, [map], arrayOf(mappedOf(map)))),
  map_entries: taking("map", (name, map) => {
    return call(
      name,
      [map],
      arrayOf(
        structOf([
          { name: "key", type: keyOf(map) },
          { name: "value", type: mappedOf(map) },
        ]),
      ),
    );
  }),
  map_contains_key: taking("map any", (_, map, key) => {
    const type = commonType("map_contains_key", [{ type: keyOf(map) }, key], false);
    return call(
      "array_contains",
      [castTo(call("map_keys", [map], arrayOf(keyOf(map))), arrayOf(type)), castTo(key, type)],
      BOOLEAN,
    );
  }),
  map_concat: taking("map map*", (name, ...maps) => call(name, unify(name, maps), commonType(name, maps))),
  map_filter: higherOrder("map", both, ({ type }) => type, BOOLEAN),
  transform_keys: higherOrder("map", both, (map, key) => mapOf(key, mappedOf(map))),
  transform_values: higherOrder("map", both, (map, value) => mapOf(keyOf(map), value)),
};
