/** Following columns from one of a table's schemas to another, through renames and changes of type. */

import { findColumn, keyColumns, sensitiveColumns } from "../contract/columns.ts";
import type { Contract } from "../contract/contract.ts";
import { RESERVED_PREFIX } from "../dataset/conform/columns.ts";
import { type ConformOptions, conform } from "../dataset/conform/index.ts";
import { FIRST_NAME, firstName, idOf } from "../delta/column-identity.ts";
import { constraintsOf } from "../delta/protocol.ts";
import type { TableShape } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { RowCheck } from "../plugin/index.ts";
import { backquote, formatType } from "../schema/ddl.ts";
import { type Field, findField, type Schema, sameName } from "../schema/types.ts";
import { planChecks } from "../validation/plan.ts";

/** For each column of one schema, the column that it is in another, if it is there. */
export type Lineage = (column: Field) => Field | undefined;

export function renamed(column: Field, name: string): Field {
  if (idOf(column) !== undefined) return { ...column, name };
  return { ...column, name, metadata: { ...column.metadata, [FIRST_NAME]: firstName(column) } };
}

export function lineageInto(schema: Schema): Lineage {
  return (column) =>
    schema.find((other) => {
      const [left, right] = [idOf(column), idOf(other)];
      return left !== undefined && right !== undefined ? left === right : sameName(firstName(column), firstName(other));
    });
}

/** Rows under another schema, in which `sourceOf` finds each column. A value converts exactly, or this throws. */
export async function reshapeRows(
  session: Session,
  rows: Relation,
  schema: Schema,
  sourceOf: Lineage,
  { label, tolerate }: { readonly label: string } & Pick<ConformOptions, "tolerate">,
): Promise<Relation> {
  const pairs = schema.map((column) => ({ column, source: sourceOf(column) }));
  const converts = pairs.some(({ column, source }) => source && formatType(source.type) !== formatType(column.type));
  // Conforming refuses the names of our own bookkeeping columns, so they pass through it under others.
  const inner = (name: string): string => (converts && name.startsWith(RESERVED_PREFIX) ? `(${name})` : name);
  const values = pairs.map(({ column: { name, type }, source }) => {
    const value = source ? backquote(source.name) : `cast(null as ${formatType(type).replaceAll(" not null", "")})`;
    return `${value} as ${backquote(inner(name))}`;
  });
  const relation = query(`select ${values.join(", ")} from source`, { source: rows });
  if (!converts) return relation;
  const target = schema.map((column) => ({ ...column, name: inner(column.name) }));
  const batch = await conform(session, [{ relation, origin: "typed", label }], target, { tolerate });
  const columns = schema.map(({ name }) => `${backquote(inner(name))} as ${backquote(name)}`);
  return query(`select ${columns.join(", ")} from batch`, { batch: batch.relation });
}

/** The contract with its columns under their new names. Refuses a change that it, or a constraint, would not survive. */
export function followColumns(contract: Contract, before: Schema, after: TableShape, targetOf: Lineage): Contract {
  const follow = (name: string, role: string): string[] => {
    const { root } = findColumn(before, name, role);
    const target = targetOf(root);
    if (!target && role !== "sensitive") {
      throw new LakegateError("invalid", `The table would lose its ${role} column "${name}", which it needs.`);
    }
    if (!target) return [];
    if (target.name === root.name) return [name];
    return [findField(before, name) ? target.name : target.name + name.slice(name.indexOf("."))];
  };
  const followed: Contract = {
    ...contract,
    key: contract.key.flatMap((name) => follow(name, "key")),
    ordering: contract.ordering.flatMap((name) => follow(name, "ordering")),
    sensitive: contract.sensitive.flatMap((name) => follow(name, "sensitive")),
  };
  keyColumns(followed, after.schema, after.partitionColumns);
  sensitiveColumns(followed.sensitive, after.schema);

  const constraints = constraintsOf(after).map((constraint): RowCheck => ({ kind: "row", ...constraint }));
  const [broken] = planChecks([...constraints, ...contract.checks], after.schema).broken;
  if (!broken) return followed;
  throw new LakegateError(
    "invalid",
    `The check "${broken.name}" could not run on the columns that this would leave: ${broken.error.message} ` +
      "Remove the check first, with `lakegate contract set --remove` (table.setContract), and add it again afterwards.",
  );
}
