/** A tombstone remembers a deleted key and its ordering value, so that a late, older row cannot bring the key back. */

import type { KeyColumns } from "../contract/columns.ts";
import { scanTable } from "../dataset/delta-scan.ts";
import { createTable } from "../delta/metadata.ts";
import type { TableShape } from "../delta/snapshot.ts";
import { liveRowCount } from "../delta/stats.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import { narrowSchema } from "../keys/key-sql.ts";
import { field } from "../schema/types.ts";
import type { Store, Upload } from "../store/store.ts";
import type { FileSet } from "../timeline/instant.ts";
import { TOMBSTONE_FOLDER } from "../timeline/paths.ts";
import type { TombstoneFile } from "../timeline/record.ts";
import type { CountedRows } from "./change.ts";
import { writeDataFiles } from "./data-files.ts";

export interface Tombstones {
  readonly store: Store;
  readonly keys: KeyColumns;
  readonly files: readonly TombstoneFile[];
  readonly now: number;
}

/** The narrow columns and `expires`. Undefined if no file holds a live one. */
export function liveTombstones({ store, keys, files, now }: Tombstones): Relation | undefined {
  const live = files.filter(({ expires }) => expires > now);
  if (live.length === 0) return undefined;
  const adds = live.map(({ path, size }) => ({
    path,
    size,
    partitionValues: {},
    modificationTime: 0,
    dataChange: true,
  }));
  return query("select t.* from tombstones t join clock c on t.expires > c.instant", {
    tombstones: scanTable(store, { ...shapeFor(keys), files: adds }),
    clock: query(`select ${Math.floor(now)}L as instant`, {}),
  });
}

/** Writes new tombstones together with the smaller stored files, which keeps the count of files logarithmic. */
export async function addTombstones(
  session: Session,
  stored: Tombstones,
  added: CountedRows,
  expires: number,
  newFiles: FileSet,
): Promise<{ files: TombstoneFile[]; uploads: Upload[] }> {
  const kept = stored.files.filter((file) => file.expires > stored.now);
  const folded: TombstoneFile[] = [];
  let rowCount = added.count;
  for (let last = kept.at(-1); last && last.rows <= 2 * rowCount; last = kept.at(-1)) {
    folded.push(last);
    kept.pop();
    rowCount += last.rows;
  }
  const older = liveTombstones({ ...stored, files: folded });
  const sql = `select *, ${Math.floor(expires)}L as expires from added${older ? " union all select * from older" : ""}`;
  const rows = query(sql, { added: added.relation, ...(older && { older }) });
  const last = Math.max(expires, ...folded.map((file) => file.expires));
  const { files, uploads } = await writeTombstones(
    session,
    stored.keys,
    { relation: rows, count: rowCount },
    last,
    newFiles,
  );
  return { files: [...kept, ...files], uploads };
}

/** `rows` has the narrow columns and `expires`, of which `last` is the highest. */
export async function writeTombstones(
  session: Session,
  keys: KeyColumns,
  { relation, count: rowCount }: CountedRows,
  last: number,
  { id, folder, time }: FileSet,
): Promise<{ files: TombstoneFile[]; uploads: Upload[] }> {
  const written = await writeDataFiles(session, relation, shapeFor(keys), {
    folder,
    prefix: `tombstones-${id}`,
    rowCount,
    modificationTime: time,
    dataChange: true,
  });
  const uploads = written.map(({ add, localPath }) => ({ path: `${TOMBSTONE_FOLDER}/${add.path}`, localPath }));
  const files = written.map(({ add }) => ({
    path: `${TOMBSTONE_FOLDER}/${add.path}`,
    size: add.size,
    rows: liveRowCount(add) ?? rowCount,
    expires: last,
  }));
  return { files, uploads };
}

/** Tombstone files are read and written as the data files of a table that has no log. */
function shapeFor(keys: KeyColumns): TableShape {
  return createTable({
    id: "tombstones",
    name: "tombstones",
    schema: [...narrowSchema(keys), field("expires", "long")],
    partitionColumns: [],
    configuration: {},
    guarded: false,
    deletionVectors: false,
    createdTime: 0,
  });
}
