/** Finding the stored rows that have given values: through an index, by a join, or some files each way. */

import { scanTable } from "../dataset/delta-scan.ts";
import type { AddFile } from "../delta/actions.ts";
import type { TableState } from "../delta/snapshot.ts";
import type { HeldRelation, Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import type { Store } from "../store/store.ts";
import type { CarriedState } from "../timeline/record.ts";
import { coverageOf, type LiveRun, rowsIn } from "./coverage.ts";
import { layoutOf } from "./entries.ts";
import type { Searched } from "./hits.ts";
import { type IndexSpec, indexedValuesAndPlace } from "./index-spec.ts";
import { lookUp } from "./look-up.ts";
import { type Arrivals, type Meeting, meet } from "./meet.ts";
import { loadWhole } from "./run.ts";

/** One version of a table, with whatever indexes it has. */
export interface IndexedTable {
  readonly store: Store;
  readonly table: TableState;
  readonly indexes: CarriedState["indexes"];
}

/** Microseconds, as measured on a local disk. Only their ratios matter. */
const COST = { joinedRow: 0.04, joinedFile: 150, wantedKey: 1.5, bucketInMemory: 0.05, bucketOnDisk: 4 };

/**
 * The live rows whose indexed columns equal the k0, k1… of a wanted row: those columns, the carried ones, `file`, an
 * index into `table.files`, and `position` in that file. Undefined if there is none.
 */
export async function findRows(
  session: Session,
  source: IndexedTable,
  spec: IndexSpec,
  wanted: { readonly relation: Relation; readonly count: number },
): Promise<HeldRelation | undefined> {
  const { store, table, indexes } = source;
  const coverage = await coverageOf(store, table.files, indexes[spec.signature] ?? [], session.signal);
  const runs = !session.cluster && indexIsCheaper(coverage.runs, wanted.count) ? coverage.runs : [];
  const indexed =
    runs.length > 0 ? await lookUp(session, searchOf(session, source, spec, runs), spec, wanted.relation) : undefined;
  const rest = indexed ? coverage.uncovered : table.files;
  const found = rest.length > 0 ? await session.hold(joined(source, rest, spec, wanted.relation, indexed)) : indexed;
  return found?.rowCount ? found : undefined;
}

/** The same for a batch whose entries are at hand. Undefined if the index does not cover the table. */
export async function meetRows(
  session: Session,
  source: IndexedTable,
  spec: IndexSpec,
  arrivals: Arrivals,
): Promise<Meeting | undefined> {
  const { store, table, indexes } = source;
  const { signal } = session;
  const { runs, uncovered } = await coverageOf(store, table.files, indexes[spec.signature] ?? [], signal);
  // Sorted keys read no bucket twice, and all of a run costs less to read than its files do to join.
  if (uncovered.length > 0) return undefined;
  const read = await Promise.all(
    runs.map(async (live) => ({ ...live, run: await loadWhole(store, live.run, arrivals.count, signal) })),
  );
  return meet(session, searchOf(session, source, spec, read), spec, arrivals);
}

function searchOf(
  { signal }: Session,
  { store, table }: IndexedTable,
  spec: IndexSpec,
  runs: readonly LiveRun[],
): Searched {
  return { store, files: table.files, runs, layout: layoutOf(spec), signal };
}

function indexIsCheaper(runs: readonly LiveRun[], keys: number): boolean {
  let saving = -keys * COST.wantedKey;
  for (const { run, files } of runs) {
    saving += rowsIn(files) * COST.joinedRow + files.length * COST.joinedFile;
    saving -= keys * (run.buckets ? COST.bucketInMemory : COST.bucketOnDisk);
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
