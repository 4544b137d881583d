import { formatType } from "../../../schema/ddl.ts";
import type { DataType } from "../../../schema/types.ts";
import { nth } from "../../errors.ts";
import { arrayOf, holdsMap, INTEGER, structOf } from "../../types.ts";
import { elementName, rebuildStruct } from "../nested.ts";
import { as, type Forms, host, hostList } from "../template.ts";
import { duckdbType, quoteText } from "../text.ts";
import { toJson } from "../to-text.ts";

/** The type as DuckDB's `from_json` wants it described, with each map as a list of entries. */
function shapeOf(type: DataType): string {
  if (type.kind === "array") return `[${shapeOf(type.element)}]`;
  if (type.kind === "map")
    return shapeOf(
      arrayOf(
        structOf([
          { name: "key", type: type.key },
          { name: "value", type: type.value },
        ]),
      ),
    );
  if (type.kind === "struct")
    return `{${type.fields.map((member) => `${JSON.stringify(member.name)}:${shapeOf(member.type)}`)}}`;
  return `"${duckdbType(type)}"`;
}

function withMaps(sql: string, type: DataType): string {
  const element = elementName(type);
  if (!holdsMap(type)) return sql;
  if (type.kind === "array") return `list_transform(${sql}, lambda ${element}: ${withMaps(element, type.element)})`;
  if (type.kind === "map") {
    return `map_from_entries(list_transform(${sql}, lambda ${element}: row(${element}.key, ${withMaps(`${element}.value`, type.value)})))`;
  }
  return type.kind === "struct"
    ? rebuildStruct(sql, type, type, (member, index) => withMaps(member, nth(type.fields, index).type))
    : sql;
}

export const JSON_FORMS: Forms = {
  get_json_object: host("get_json_object", "$0", "$1"),
  json_array_length: as(host("json_array_length", "$0"), INTEGER),
  json_object_keys: hostList("json_object_keys", "$0"),
  from_json: ({ node: { type }, args }) => {
    const conformed = host("from_json", nth(args, 0), quoteText(formatType(type)));
    return as(withMaps(`from_json(${conformed}, ${quoteText(shapeOf(type))})`, type), type);
  },
  to_json: ({ args, typeOf }) => toJson(nth(args, 0), typeOf(0)),
};
