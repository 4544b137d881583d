import { formatType } from "../../schema/ddl.ts";
import { type DataType, isNested, isNumeric } from "../../schema/types.ts";
import { invalid, unsupported } from "../errors.ts";
import { parseJsonPath } from "../host/json-path.ts";
import { parseSchema, parseType } from "../parse/data-type.ts";
import { call } from "../tree.ts";
import { innerTypes, STRING } from "../types.ts";
import { constant, type Declarations, taking } from "./signature.ts";

function refuseTypes(name: string, type: DataType, allowed: (type: DataType) => boolean): void {
  const fits = type.kind === "map" ? type.key.kind === "string" : isNested(type) || allowed(type);
  if (!fits) throw unsupported(`${name} of ${formatType(type)}`, "Use a string there, and cast it.");
  for (const inner of innerTypes(type)) refuseTypes(name, inner, allowed);
}

export const JSON_FUNCTIONS: Declarations = {
  get_json_object: taking("string string", (name, json, path) => {
    const written = constant(path);
    if (typeof written === "string") parseJsonPath(written);
    return call(name, [json, path], STRING);
  }),
  json_array_length: "string -> int",
  json_object_keys: "string -> array<string>",
  from_json: taking("string string!", (name, json, schema) => {
    const ddl = String(constant(schema));
    const type: DataType = /^\s*(struct|array|map)\s*</i.test(ddl)
      ? parseType(ddl)
      : { kind: "struct", fields: parseSchema(ddl) };
    refuseTypes(name, type, (inner) => ["string", "boolean", "integer", "long", "double"].includes(inner.kind));
    return call(name, [json], type);
  }),
  to_json: taking("any", (name, value) => {
    if (!isNested(value.type)) throw invalid(`${name} takes a struct, an array or a map.`);
    refuseTypes(
      name,
      value.type,
      (inner) => isNumeric(inner) || ["string", "boolean", "date", "timestamp", "void"].includes(inner.kind),
    );
    return call(name, [value], STRING);
  }),
};
