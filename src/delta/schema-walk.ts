import type { DataType, Field, Schema } from "../schema/types.ts";

export interface FoundField {
  readonly field: Field;
  /** The names that lead to it, its own last. */
  readonly path: readonly string[];
}

/** Every field at any depth, parents first, including those of structs inside arrays and maps. */
export function allFields(schema: Schema, parent: readonly string[] = []): FoundField[] {
  return schema.flatMap((field) => {
    const path = [...parent, field.name];
    const members = typesWithin(field.type).flatMap((type) =>
      type.kind === "struct" ? allFields(type.fields, path) : [],
    );
    return [{ field, path }, ...members];
  });
}

/** A type and those of its elements, keys and values, stopping at structs. */
export function typesWithin(type: DataType): DataType[] {
  if (type.kind === "array") return [type, ...typesWithin(type.element)];
  return type.kind === "map" ? [type, ...typesWithin(type.key), ...typesWithin(type.value)] : [type];
}
