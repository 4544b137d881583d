/** A staged write as its checks see it. */

import type { KeyColumns } from "../contract/columns.ts";
import type { Contract } from "../contract/contract.ts";
import { scanTable } from "../dataset/delta-scan.ts";
import type { AddFile } from "../delta/actions.ts";
import { partitionLabel } from "../delta/partition-values.ts";
import { type Need, query, type Relation, type SourceRelation } from "../engine/relation.ts";
import type { IndexedTable } from "../keys/find-rows.ts";
import { narrow, sameKey } from "../keys/key-sql.ts";
import type { Operation } from "../plugin/index.ts";
import { findField } from "../schema/types.ts";
import type { Rows, Transition } from "../validation/subject.ts";
import { type CountedRows, countPositions, noRows } from "./change.ts";
import { countFileRows, fileRows } from "./file-rows.ts";
import type { Staged, Staging } from "./stage.ts";
import { keepsUnique } from "./uniqueness.ts";

export interface CountedTransition extends Transition {
  readonly written: CountedRows;
  readonly removed: CountedRows;
}

interface Circumstances {
  readonly operation: Operation;
  readonly keys: KeyColumns;
  /** Where the staged files are until they are published. */
  readonly local: ReadonlyMap<string, string>;
  readonly contract: Contract;
  readonly indexes: IndexedTable["indexes"];
}

export async function transitionOf(
  staging: Staging,
  staged: Staged,
  { operation, keys, local, contract, indexes }: Circumstances,
): Promise<CountedTransition> {
  const { store, table, change } = staging;
  const { partitionsAffected } = staged;
  const rowsOf = (files: readonly AddFile[]): Rows => fileRows(store, { ...table, files }, local);
  const isAffected = (file: AddFile): boolean => partitionsAffected.has(partitionLabel(table, file.partitionValues));
  const before = rowsOf(table.files);
  const written = change.written.count > 0 ? change.written : noRows(before.relation);
  const removed = await removedRows(staging, staged);

  const join = (rows: Relation, kind: "semi" | "anti", others: Relation): Relation =>
    query(`select r.* from source r left ${kind} join others o on ${sameKey(keys, "r", "o", "wide")}`, {
      source: rows,
      others,
    });
  return {
    operation,
    before,
    after: rowsOf(staged.files),
    written,
    removed,
    partitionsAffected,
    inAffectedPartitions: () => ({
      before: rowsOf(table.files.filter(isAffected)),
      after: rowsOf(staged.files.filter(isAffected)),
    }),
    keepsUnique: (columns) => keepsUnique({ ...staging, indexes, contract, staged }, columns),
    byKey() {
      const { storedKeys, updated } = change;
      if (!storedKeys || updated === 0)
        return { inserted: written, updated: noRows(before.relation), deleted: removed };
      const writtenKeys = query(`select ${narrow(keys, "w")} from written w`, { written: written.relation });
      return {
        inserted: { relation: join(written.relation, "anti", storedKeys), count: written.count - updated },
        updated: { relation: join(written.relation, "semi", storedKeys), count: updated },
        deleted: { relation: join(removed.relation, "anti", writtenKeys) },
      };
    },
  };
}

async function removedRows({ session, store, table, change }: Staging, staged: Staged): Promise<CountedRows> {
  const scattered = scanTable(store, { ...table, files: [...staged.removed.keys()] }, { only: staged.removed });
  const count = countPositions(staged.removed);
  if (staged.dropped.length === 0) return { relation: preferring(change.removedValues, scattered), count };
  const dropped = { ...table, files: staged.dropped };
  const views = { dropped: scanTable(store, dropped), scattered };
  return {
    relation: query("select * from dropped union all select * from scattered", views),
    count: count + (await countFileRows(session, store, dropped)),
  };
}

/** The rows of `whole`, read from `part` by any query that needs no other column. */
function preferring(part: Relation | undefined, whole: SourceRelation): Relation {
  if (!part) return whole;
  const hasAll = ({ columns }: Need): boolean =>
    !!columns && [...columns].every((name) => findField(part.schema, name));
  return { ...whole, select: (session, need) => session.select(hasAll(need) ? part : whole, need) };
}
