import { jsonValueOf } from "../../src/engine/json.ts";

const typeName = ({ kind, element, precision, scale }) =>
  element ? `array<${typeName(element)}>` : precision ? `decimal(${precision},${scale})` : kind;

/** For each column: its type, then its values as JSON data. */
export async function typedValues(dataset) {
  const rows = await dataset.toArray();
  const schema = await dataset.schema();
  return schema.map(({ name, type }) => [typeName(type), ...rows.map((row) => jsonValueOf(row[name], type))]);
}
