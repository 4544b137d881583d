/** `explode` and its relatives, which turn one row into several. */

import { invalid, nth } from "../errors.ts";
import { member } from "../functions/access.ts";
import { applyFunction } from "../functions/index.ts";
import type { CallTerm, Term } from "../parse/syntax.ts";
import type { Plan } from "../tree.ts";
import { INTEGER } from "../types.ts";
import { resolveRowwise } from "./expression.ts";
import type { Item, Scope } from "./scope.ts";

export const GENERATORS = ["explode", "explode_outer", "inline", "inline_outer", "posexplode", "posexplode_outer"];

export function isGenerator(term: Term): term is CallTerm {
  return term.kind === "call" && GENERATORS.includes(term.name);
}

export function generate(
  input: Plan,
  { name, args }: CallTerm,
  outer: boolean,
  names: readonly string[],
  scope: Scope,
): { plan: Plan; items: Item[] } {
  const [given, ...others] = args.map((arg) => resolveRowwise(arg, scope, name));
  const isMap = given?.type.kind === "map";
  const array = given && isMap ? applyFunction("map_entries", given) : given;
  if (array?.type.kind !== "array" || others.length > 0) throw invalid(`${name} takes one array or map.`);
  const position = scope.compilation.column("pos", INTEGER);
  const element = scope.compilation.column("col", array.type.element);
  const spreads = isMap || name.startsWith("inline");
  if (spreads && element.type.kind !== "struct") throw invalid(`${name} takes an array of structs.`);
  const fields = spreads && element.type.kind === "struct" ? element.type.fields : undefined;
  const items: Item[] = [
    ...(name.startsWith("pos") ? [{ name: "pos", expression: position }] : []),
    ...(fields?.map((field) => ({ name: field.name, expression: member(element, field.name) })) ?? [
      { name: "col", expression: element },
    ]),
  ];
  if (names.length > 0 && names.length !== items.length)
    throw invalid(`${name} gives ${items.length} columns here, but ${names.length} are named.`);
  return {
    plan: {
      kind: "explode",
      input,
      array,
      outer: outer || name.endsWith("_outer"),
      columns: [...input.columns, position, element],
    },
    items: names.length > 0 ? items.map((item, index) => ({ ...item, name: nth(names, index) })) : items,
  };
}
