/** Decoded Avro values as the engine's columns. */

import { type Chunk, type Column, checkMapKeys, elementOf, setInteger, viewOf, widthOf } from "../../engine/column.ts";
import type { DataType, Row, Schema } from "../../schema/types.ts";

export function chunkOf(rows: readonly Row[], schema: Schema): Chunk {
  return { rowCount: rows.length, columns: membersOf(rows, schema) };
}

function membersOf(records: readonly unknown[], fields: Schema): Column[] {
  return fields.map(({ name, type }) =>
    columnOf(
      records.map((record) => (record as Row | null)?.[name] ?? null),
      type,
      name,
    ),
  );
}

function columnOf(values: readonly unknown[], type: DataType, name: string): Column {
  const present = Uint8Array.from(values, (value) => (value === null ? 0 : 1));
  if (type.kind === "struct") return { layout: "struct", present, members: membersOf(values, type.fields) };
  if (type.kind === "string" || type.kind === "binary") {
    return { layout: "variable", present, items: values.map((value) => (value ?? undefined) as string | undefined) };
  }
  if (type.kind === "array" || type.kind === "map") {
    const lists = values.map((value) => (value ?? []) as unknown[]);
    const offsets = new Int32Array(lists.length + 1);
    for (const [index, list] of lists.entries()) offsets[index + 1] = (offsets[index] ?? 0) + list.length;
    const column = { layout: "list", present, offsets, child: columnOf(lists.flat(), elementOf(type), name) } as const;
    if (type.kind === "map") checkMapKeys(column, name);
    return column;
  }
  const width = widthOf(type);
  const bytes = new Uint8Array(values.length * width);
  const view = viewOf(bytes);
  for (const [index, value] of values.entries()) {
    if (value === null) continue;
    if (type.kind === "boolean") bytes[index] = Number(value);
    else if (type.kind === "float") view.setFloat32(index * width, value as number, true);
    else if (type.kind === "double") view.setFloat64(index * width, value as number, true);
    else setInteger(view, index, width, BigInt(value as number | bigint));
  }
  return { layout: "fixed", present, bytes };
}
