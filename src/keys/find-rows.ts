/** Finding the stored rows that have given values: through an index, by a join, or some files each way. */

import { scanTable } from "../dataset/delta-scan.ts";
import type { AddFile } from "../delta/actions.ts";
import type { TableState } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import type { Store } from "../store/store.ts";
import type { CarriedState } from "../timeline/record.ts";
import { coverageOf, type LiveRun, rowsIn } from "./coverage.ts";
import { type IndexSpec, indexedValuesAndPlace } from "./index-spec.ts";
import { type Found, lookUp, type WantedRows } from "./look-up.ts";

/** One version of a table, with whatever indexes it has. */
export interface IndexedTable {
  readonly store: Store;
  readonly table: TableState;
  readonly indexes: CarriedState["indexes"];
}

/** Microseconds, as measured on a local disk. Only their ratios matter. A wanted key costs that much more than in a join. */
const COST = { joinedRow: 0.05, joinedFile: 150, wantedKey: 0.15, keyInRun: 0.03, bucketOnDisk: 4, entryOnDisk: 0.04 };

/**
 * The live rows whose indexed columns equal the k0, k1… of a wanted row: those columns, the carried ones, `file`, an
 * index into `table.files`, and `position` in that file.
 */
export async function findRows(
  session: Session,
  source: IndexedTable,
  spec: IndexSpec,
  wanted: WantedRows,
): Promise<Found> {
  const { store, table, indexes } = source;
  const { runs, uncovered } = await coverageOf(store, table.files, indexes[spec.signature] ?? [], session.signal);
  const usesIndex = !session.cluster && (wanted.entries !== undefined || indexIsCheaper(runs, wanted.count));
  const indexed = usesIndex ? await lookUp(session, { store, files: table.files, spec, runs }, wanted) : undefined;
  const rest = indexed ? uncovered : table.files;
  if (rest.length === 0) return indexed ?? { rows: undefined };
  const rows = await session.hold(joined(source, rest, spec, wanted.relation, indexed?.rows));
  return { rows: rows.rowCount > 0 ? rows : undefined };
}

function indexIsCheaper(runs: readonly LiveRun[], keys: number): boolean {
  let saving = -keys * COST.wantedKey;
  for (const { run, files } of runs) {
    saving += rowsIn(files) * COST.joinedRow + files.length * COST.joinedFile - keys * COST.keyInRun;
    if (!run.buckets) saving -= Math.min(keys * COST.bucketOnDisk, run.file.entries * COST.entryOnDisk);
  }
  return saving > 0;
}

function joined(
  { store, table }: IndexedTable,
  files: readonly AddFile[],
  spec: IndexSpec,
  wanted: Relation,
  indexed: Relation | undefined,
): Relation {
  const matches = spec.columns.map(({ sql }, index) => `s.${sql} ${index < spec.required ? "=" : "<=>"} w.k${index}`);
  const sql = `
    select ${indexedValuesAndPlace(spec, "s")}
    from stored s left semi join wanted w on ${matches.join(" and ")}
    ${indexed ? "union all select * from indexed" : ""}`;
  const stored = scanTable(store, table, { positions: true, files: new Set(files) });
  return query(sql, { stored, wanted, ...(indexed && { indexed }) });
}
