/** The columns that a contract names, found in a schema. */

import { generationOf } from "../delta/protocol.ts";
import { LakegateError } from "../errors.ts";
import { formatType, quotedPath } from "../schema/ddl.ts";
import { type DataType, type Field, findField, isNested, type Schema, sameName } from "../schema/types.ts";
import { compileQuery } from "../sql/index.ts";
import type { Contract } from "./contract.ts";

/** In a table with a key, a row in which this is true deletes its key. It is stored only if the schema declares it. */
export const DELETE_MARKER = "_hoodie_is_deleted";

export interface Column {
  /** As the contract spells it. */
  readonly name: string;
  /** The top-level column that is, or holds, this one. */
  readonly root: Field;
  /** A Spark SQL reference to it. */
  readonly sql: string;
  readonly type: DataType;
}

/** What tells one row's key from another's, and which of two rows with one key is newer. */
export interface KeyColumns {
  /** The declared key, which is never null. */
  readonly key: readonly Column[];
  /** The key and, where it is unique only within a partition, the partition columns, which may be null. */
  readonly identity: readonly Column[];
  readonly ordering: readonly Column[];
}

/** A name is first tried whole, since a column's own name may hold a dot. */
export function findColumn(schema: Schema, name: string, role: string): Column {
  const path: Field[] = [];
  let fields = schema;
  for (const part of findField(schema, name) ? [name] : name.split(".")) {
    const found = findField(fields, part);
    if (!found) {
      const names = schema.map((column) => column.name).join(", ");
      throw new LakegateError("invalid", `The ${role} column "${name}" is not among the columns (${names}).`);
    }
    path.push(found);
    fields = found.type.kind === "struct" ? found.type.fields : [];
  }
  const sql = quotedPath(path.map((step) => step.name));
  return { name, root: path[0] as Field, sql, type: (path.at(-1) as Field).type };
}

export function keyColumns(
  contract: Pick<Contract, "key" | "keyScope" | "ordering">,
  schema: Schema,
  partitionColumns: readonly string[],
): KeyColumns {
  const scalar = (role: string) => (name: string) => {
    const column = findColumn(schema, name, role);
    if (!isNested(column.type)) return column;
    throw new LakegateError(
      "invalid",
      `The ${role} column "${name}" is ${formatType(column.type)}. Name a single value, such as a field of a struct.`,
    );
  };
  const key = contract.key.map(scalar("key"));
  const scope = contract.keyScope === "partition" && key.length > 0 ? partitionColumns.map(scalar("partition")) : [];
  return {
    key,
    identity: [...key, ...scope.filter((column) => !key.some((part) => part.sql === column.sql))],
    ordering: contract.ordering.map(scalar("ordering")),
  };
}

export function missingKeyMessage({ name }: Column): string {
  return `The input has no value in the column "${name}", which the table needs to match rows by key. Add it.`;
}

export function nullKeyMessage(keys: KeyColumns, column: Column, row: string): string {
  const role = keys.key.includes(column) ? "key" : "ordering";
  return `The ${role} column "${column.name}" is null in ${row}. Give it a value, or leave the row out.`;
}

/** The top-level columns to mask. A misspelt name would leak the real column, so it is an error. */
export function sensitiveColumns(names: readonly string[], schema: Schema): Schema {
  return names.map((name) => findColumn(schema, name, "sensitive").root);
}

/** The log spells out every partition value. Without a schema, only the names can be compared. */
export function assertPartitionsNotSensitive(
  { sensitive }: Contract,
  partitionColumns: readonly string[],
  schema: Schema = [],
): void {
  for (const partition of sensitive.length > 0 ? partitionColumns : []) {
    const column = findField(schema, partition);
    const generation = column && generationOf(column);
    const sources = generation
      ? compileQuery(`select ${generation} from t`, { t: schema }).reads.get("t")?.columns
      : [];
    const exposed = sensitive.find((name) => [partition, ...(sources ?? [])].some((other) => sameName(name, other)));
    if (exposed === undefined) continue;
    throw new LakegateError(
      "invalid",
      `"${exposed}" cannot be sensitive in a table partitioned by "${partition}", because the log holds every partition value in the clear. Use a table that is partitioned by another column.`,
    );
  }
}
