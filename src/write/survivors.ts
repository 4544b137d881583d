import { FILE, POSITION, scanTable } from "../dataset/delta-scan.ts";
import type { TableState } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import type { Store } from "../store/store.ts";
import { type CountedRows, countPositions, type Positions } from "./change.ts";
import { countFileRows } from "./file-rows.ts";
import { columnList } from "./incoming.ts";

/** The rows that stay in files that lose some, for a table that rewrites such files. Undefined if none stays. */
export async function survivorsOf(
  session: Session,
  store: Store,
  table: TableState,
  removed: Positions,
): Promise<CountedRows | undefined> {
  if (removed.size === 0) return undefined;
  const touched = { ...table, files: [...removed.keys()] };
  const count = (await countFileRows(session, store, touched)) - countPositions(removed);
  if (count === 0) return undefined;
  const sql = `
    select ${columnList(table.schema, "t")}
    from touched t left anti join removed r on t.${FILE} = r.${FILE} and t.${POSITION} = r.${POSITION}`;
  const relation = query(sql, {
    touched: scanTable(store, touched, { positions: true }),
    removed: scanTable(store, touched, { positions: true, only: removed }),
  });
  return { relation, count };
}
