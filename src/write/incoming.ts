/** A write's input, conformed to the table and fit to be merged. */

import type { Column, KeyColumns } from "../contract/columns.ts";
import type { Batch } from "../dataset/conform/index.ts";
import { ROW, type SourcePart } from "../dataset/source.ts";
import { readIntegerColumns } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { Operation } from "../plugin/index.ts";
import { backquote } from "../schema/ddl.ts";
import { field, findField, type Schema } from "../schema/types.ts";
import type { Rows } from "../validation/subject.ts";
import { conformAndGenerate } from "./generated-columns.ts";
import { DELETE_MARKER } from "./target-shape.ts";

export interface Incoming {
  readonly batch: Batch;
  /** A condition on the batch that is true, and never NULL, for a row that deletes its key. */
  readonly deletes: string;
  readonly deleteCount: number;
}

export async function conformInput(
  session: Session,
  parts: readonly SourcePart[],
  schema: Schema,
  keys: KeyColumns,
  operation: Operation,
): Promise<Incoming> {
  if (operation === "delete") {
    const roots = new Set([...keys.identity, ...keys.ordering].map(({ root }) => root));
    const batch = await conformAndGenerate(session, parts, [...roots], schema, { ignoreUnknown: true });
    assertProvided(batch, keys.identity);
    return { batch, deletes: "true", deleteCount: await inspect(session, batch, keys.key, [], "true") };
  }
  const marked = keys.key.length > 0 && parts.some(({ relation }) => findField(relation.schema, DELETE_MARKER));
  const markerColumn = marked && !findField(schema, DELETE_MARKER) ? [field(DELETE_MARKER, "boolean")] : [];
  const batch = await conformAndGenerate(session, parts, [...schema, ...markerColumn], schema);
  assertProvided(batch, [...keys.identity, ...keys.ordering]);
  const deletes = marked ? `coalesce(cast(${DELETE_MARKER} as boolean), false)` : "false";
  return { batch, deletes, deleteCount: await inspect(session, batch, keys.key, keys.ordering, deletes) };
}

/** The rows that are meant to be stored, with the table's columns. */
export function rowsToStore({ batch, deletes, deleteCount }: Incoming, schema: Schema): Rows & { count: number } {
  const sql = `select ${columnList(schema)} from batch${deleteCount > 0 ? ` where not ${deletes}` : ""}`;
  return { relation: query(sql, { batch: batch.relation }), count: batch.rowCount - deleteCount };
}

export function columnList(schema: Schema, alias?: string): string {
  return schema.map(({ name }) => (alias ? `${alias}.` : "") + backquote(name)).join(", ");
}

function assertProvided(batch: Batch, columns: readonly Column[]): void {
  const missing = batch.rowCount > 0 && columns.find(({ root }) => !batch.provided.has(root.name));
  if (!missing) return;
  throw new LakegateError(
    "invalid",
    `The input has no value in the column "${missing.name}", which the table needs to match rows by key. Add it.`,
  );
}

/** Refuses null keys and ordering values, and counts the rows that delete. */
async function inspect(
  session: Session,
  batch: Batch,
  key: readonly Column[],
  ordering: readonly Column[],
  deletes: string,
): Promise<number> {
  const required = [...key, ...ordering];
  if (required.length === 0 || batch.rowCount === 0) return 0;
  const firstNulls = required.map(({ sql }) => `coalesce(min(if(${sql} is null, ${ROW}, null)), -1)`);
  const summary: Relation = query(`select count_if(${deletes}), ${firstNulls.join(", ")} from batch`, {
    batch: batch.relation,
  });
  const [deleteCount = 0, ...rows] = (await readIntegerColumns(session, summary)).map(([value]) => value as number);
  const index = rows.findIndex((row) => row >= 0);
  if (index < 0) return deleteCount;
  throw new LakegateError(
    "invalid",
    `The ${index < key.length ? "key" : "ordering"} column "${required[index]?.name}" is null in ` +
      `${batch.describeRow(rows[index] as number)}. Give it a value, or leave the row out.`,
  );
}
