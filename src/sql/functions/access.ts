/** Reaching into structs, arrays and maps. */

import { formatType } from "../../schema/ddl.ts";
import { findField } from "../../schema/types.ts";
import { invalid, nearNames, nth } from "../errors.ts";
import { call, type Expression, literal } from "../tree.ts";
import { arrayOf, STRING } from "../types.ts";
import { castTo, mismatch, widerType } from "./coercion.ts";
import { accept, constant } from "./signature.ts";

/** `base.name` */
export function member(base: Expression, name: string): Expression {
  const { type } = base;
  if (type.kind === "map") return subscript(base, literal(name, STRING));
  if (type.kind === "array" && type.element.kind === "struct") {
    const body = member({ kind: "variable", type: type.element, args: [], name: "element" }, name);
    return call(
      "transform",
      [base, { kind: "lambda", type: body.type, args: [body], parameters: ["element"] }],
      arrayOf(body.type),
    );
  }
  if (type.kind !== "struct") throw invalid(`.${name} needs a struct, but follows ${formatType(type)}.`);
  const field = findField(type.fields, name);
  if (!field)
    throw invalid(
      `The struct has no field ${name}.${nearNames(
        name,
        type.fields.map((each) => each.name),
      )}`,
    );
  return { kind: "member", type: field.type, args: [base], name: field.name };
}

/** `base[index]` */
export function subscript(base: Expression, index: Expression): Expression {
  const { type } = base;
  if (type.kind === "map") {
    if (!widerType(type.key, index.type)) throw mismatch("A map's key", type.key, index.type);
    return call("map value", [base, castTo(index, type.key)], type.value);
  }
  const name = index.type.kind === "string" && constant(index);
  if (typeof name === "string") return member(base, name);
  if (type.kind !== "array") throw invalid(`[…] needs an array or a map, but follows ${formatType(type)}.`);
  return call("get", [base, nth(accept("[…]", [index], "integral"), 0)], type.element);
}
