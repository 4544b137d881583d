/** Partial updates: a key's new row is its stored row with each newer incoming row laid over it, oldest first. */

import { FILE, POSITION, scanTable } from "../dataset/delta-scan.ts";
import { ROW } from "../dataset/source.ts";
import { query, type Relation } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import { backquote } from "../schema/ddl.ts";
import { type Field, findField } from "../schema/types.ts";
import { type Change, type Positions, SUBJECT } from "./change.ts";
import { columnList } from "./incoming.ts";
import type { Merge } from "./merge.ts";

export async function mergePartialRows(
  merge: Merge,
  versions: Relation,
  removed: Positions,
): Promise<Pick<Change, "written" | "overlaid">> {
  const { session, store, table, incoming } = merge;
  // Versions count down to the first that is a stored row or a delete. Anything older is stale.
  const floors = query(
    `select *, min(if(arrival is null or deletes, place, null)) over (partition by winner) as floor_place
     from versions where winner is not null`,
    { versions },
  );
  const isLayer = "v.floor_place is null or v.place < v.floor_place";
  const tags = "v.winner as __lakegate_winner, v.place as __lakegate_place";
  const sql = `
    with layers as (
      select ${columnList(table.schema, "b")}, ${tags}
      from floors v join batch b on b.${ROW} = v.arrival where ${isLayer}
      union all
      select ${columnList(table.schema, "s")}, ${tags}
      from floors v join stored s on s.${FILE} = v.file and s.${POSITION} = v.position where v.place = v.floor_place
    )
    select ${table.schema.map(overlay(merge)).join(", ")}, __lakegate_winner as ${ROW}
    from layers group by __lakegate_winner`;
  const stored = scanTable(store, table, { positions: true, only: removed });
  const rows = await session.hold(query(sql, { floors, batch: incoming.batch.relation, stored }));
  const sources = query(`select arrival as ${ROW}, winner as ${SUBJECT} from floors v where ${isLayer}`, { floors });
  return {
    written: {
      relation: query(`select ${columnList(table.schema)} from merged`, { merged: rows }),
      count: rows.rowCount,
    },
    overlaid: { rows, sources },
  };
}

function overlay({ partial, table, keys }: Merge): (column: Field) => string {
  const listed = (Array.isArray(partial) ? partial : []).map((name: string) => {
    const column = findField(table.schema, name);
    if (column) return column;
    throw new LakegateError("invalid", `\`partial\` names "${name}", which is not a top-level column of the table.`);
  });
  const changing = new Set([...listed, ...keys.ordering.map(({ root }) => root)].map(({ name }) => name));
  return ({ name }) => {
    const column = backquote(name);
    if (partial === true) return `min_by(${column}, if(${column} is null, null, __lakegate_place)) as ${column}`;
    return `${changing.has(name) ? "min_by" : "max_by"}(${column}, __lakegate_place) as ${column}`;
  };
}
