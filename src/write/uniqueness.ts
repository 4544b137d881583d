/** Whether a write keeps some columns unique, told from the batch and an index on them. */

import { isDeepStrictEqual } from "node:util";
import type { Contract } from "../contract/contract.ts";
import { readIntegerColumns } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import { findRows, type IndexedTable } from "../keys/find-rows.ts";
import { indexedValues } from "../keys/index-spec.ts";
import { type Change, readPositions } from "./change.ts";
import { holdsKey, indexingOf } from "./indexing.ts";
import type { Staged } from "./stage.ts";

interface StagedChange extends IndexedTable {
  readonly session: Session;
  readonly contract: Contract;
  readonly change: Change;
  readonly staged: Staged;
}

export async function keepsUnique(write: StagedChange, names: readonly string[]): Promise<boolean> {
  const { session, table, change, staged } = write;
  const { key, unique } = indexingOf(write.contract, table);
  if (change.written.count === 0 || holdsKey(names, key)) return true;
  const spec = unique.find(({ columns }) =>
    isDeepStrictEqual(
      columns.map(({ name }) => name),
      names,
    ),
  );
  if (!spec) return false;

  const present = spec.columns.map(({ sql }) => `w.${sql} is not null`).join(" and ");
  const values = query(`select ${indexedValues(spec, "w")} from written w where ${present}`, {
    written: change.written.relation,
  });
  const columns = values.schema.map(({ name }) => name).join(", ");
  const [[repeats], { rows: holders }] = await Promise.all([
    readIntegerColumns(session, query(`select count(*) - count(distinct ${columns}) from given`, { given: values })),
    findRows(session, write, spec, { relation: values, count: change.written.count }),
  ]);
  if (repeats?.[0] !== 0) return false;

  // A stored row may hold a written value only if this write removes it.
  for (const [file, positions] of holders ? await readPositions(session, table, holders) : []) {
    const removed = new Set(staged.removed.get(file));
    if (!staged.dropped.includes(file) && !positions.every((position) => removed.has(position))) return false;
  }
  return true;
}
