/** What an `alter` makes of a table's columns, before any row is read. */

import { INFERRED } from "../dataset/conform/index.ts";
import { MAPPING_MODE, mappingMode } from "../delta/column-mapping.ts";
import { changeTable } from "../delta/metadata.ts";
import { encodeSchema } from "../delta/schema-json.ts";
import { checkSchema, needsColumnMapping, resolvePartitionColumns } from "../delta/schema-rules.ts";
import { shapeOf, type TableShape } from "../delta/snapshot.ts";
import { LakegateError } from "../errors.ts";
import { type Field, findField, type Schema } from "../schema/types.ts";
import { parseSchema, parseType } from "../sql/index.ts";
import { renamed } from "./lineage.ts";

/** Top-level columns, by the names that they have before the change. */
export interface ColumnChanges {
  /** The new type of each, in Spark DDL. Every stored value must convert exactly. */
  readonly retype?: Readonly<Record<string, string>> | undefined;
  /** The new name of each. */
  readonly rename?: Readonly<Record<string, string>> | undefined;
  readonly drop?: string | readonly string[] | undefined;
  /** Spark DDL, such as `email string, tags array<string>`. They are null in stored rows. */
  readonly add?: string | undefined;
}

export interface AlteredShape {
  readonly shape: TableShape;
  /** Each stored column that stays, and what it becomes. */
  readonly kept: ReadonlyMap<Field, Field>;
}

export function alterShape(stored: TableShape, changes: ColumnChanges): AlteredShape {
  const dropped = byColumn(
    stored.schema,
    [changes.drop ?? []].flat().map((name) => [name, name]),
  );
  const names = byColumn(stored.schema, Object.entries(changes.rename ?? {}));
  const types = byColumn(stored.schema, Object.entries(changes.retype ?? {}));
  const added = changes.add === undefined ? [] : parseSchema(changes.add);
  for (const column of dropped.keys()) {
    if (names.has(column) || types.has(column)) throw invalid(`"${column.name}" is both changed and dropped. Do one.`);
    if (stored.partitionColumns.includes(column.name)) {
      throw invalid(`The table is partitioned by "${column.name}", so it cannot be dropped. Write to a new table.`);
    }
  }
  const required = added.find(({ nullable }) => !nullable);
  if (required) throw invalid(`The new column "${required.name}" is null in stored rows. Leave out NOT NULL.`);

  const staying = stored.schema.filter((column) => !dropped.has(column));
  const nameOf = (column: Field): string => names.get(column) ?? column.name;
  const named = staying.map((column) => ({ ...column, name: nameOf(column) }));
  if (named.length === 0) throw invalid("That would drop every stored column. Write to a new table instead.");
  checkSchema([...named, ...added]);

  // Mapping must be on before a column takes a name that files cannot hold, so that it keeps the old one in them.
  const maps = needsColumnMapping([...named, ...added], []) && mappingMode(stored) === "none";
  const base = maps ? changeTable(stored, { configuration: { [MAPPING_MODE]: "name" } }) : stored;
  const survivors = staying.map((column) => {
    const identified = findField(base.schema, column.name) as Field;
    return names.has(column) ? renamed(identified, nameOf(column)) : identified;
  });
  // `changeTable` knows a column by its name, so it is shown a table whose columns already have their new ones.
  const relabelled = shapeOf(base.protocol, {
    ...base.metadata,
    schemaString: dropped.size + names.size > 0 ? encodeSchema(survivors) : base.metadata.schemaString,
    partitionColumns: stored.partitionColumns.map((name) => nameOf(findField(stored.schema, name) as Field)),
  });
  const typed = staying.map((column, index) => retyped(relabelled.schema[index] as Field, types.get(column)));
  const shape = changeTable(relabelled, { schema: [...typed, ...added] });
  if (types.size + dropped.size > 0) resolvePartitionColumns(shape.schema, shape.partitionColumns);
  return { shape, kept: new Map(staying.map((column, index) => [column, shape.schema[index] as Field])) };
}

function retyped(column: Field, type: string | undefined): Field {
  if (type === undefined) return column;
  const { [INFERRED]: _noLongerAGuess, ...metadata } = column.metadata ?? {};
  return { ...column, type: parseType(type), metadata };
}

function byColumn(schema: Schema, entries: readonly (readonly [string, string])[]): Map<Field, string> {
  const found = new Map<Field, string>();
  for (const [name, value] of entries) {
    const column = findField(schema, name);
    if (!column) {
      const names = schema.map((other) => other.name).join(", ");
      throw invalid(`"${name}" is not among the top-level columns (${names}). To change a field, retype its struct.`);
    }
    if (found.has(column)) throw invalid(`The column "${name}" is named twice. Name it once.`);
    found.set(column, value);
  }
  return found;
}

function invalid(message: string): LakegateError {
  return new LakegateError("invalid", message);
}
