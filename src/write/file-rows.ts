import { scanTable } from "../dataset/delta-scan.ts";
import type { TableState } from "../delta/snapshot.ts";
import { liveRowCount } from "../delta/stats.ts";
import { readIntegerColumns } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import type { Store } from "../store/store.ts";
import type { Rows } from "../validation/subject.ts";

/** The live rows of a table's files, counted from their statistics if all have them. */
export function fileRows(store: Store, table: TableState, local?: ReadonlyMap<string, string>): Rows {
  const count = table.files.reduce((total, file) => total + (liveRowCount(file) ?? Number.NaN), 0);
  return { relation: scanTable(store, table, local && { local }), count: Number.isNaN(count) ? undefined : count };
}

export async function countFileRows(session: Session, store: Store, table: TableState): Promise<number> {
  const { relation, count } = fileRows(store, table);
  if (count !== undefined) return count;
  const [counts] = await readIntegerColumns(session, query("select count(*) from files", { files: relation }));
  return counts?.[0] as number;
}
