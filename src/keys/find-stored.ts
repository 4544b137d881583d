import type { KeyColumns } from "../contract/columns.ts";
import { FILE, POSITION, scanTable } from "../dataset/delta-scan.ts";
import type { TableState } from "../delta/snapshot.ts";
import type { HeldRelation, Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import type { Store } from "../store/store.ts";
import { narrow, sameKey } from "./key-sql.ts";

/**
 * The live rows that have one of the wanted keys: their narrow columns, then `file`, an index into `table.files`, and
 * `position` in that file. Undefined if there is none.
 */
export async function findStored(
  session: Session,
  store: Store,
  table: TableState,
  keys: KeyColumns,
  wanted: Relation,
): Promise<HeldRelation | undefined> {
  if (table.files.length === 0) return undefined;
  const sql = `
    select ${narrow(keys, "s")}, s.${FILE} as file, s.${POSITION} as position
    from stored s left semi join wanted w on ${sameKey(keys, "s", "w", "wide")}`;
  const found = await session.hold(query(sql, { stored: scanTable(store, table, { positions: true }), wanted }));
  return found.rowCount > 0 ? found : undefined;
}
