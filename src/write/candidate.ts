/** One try at a write: merged with one version, staged, and checked against it. */

import type { Action } from "../delta/actions.ts";
import { shapeActions } from "../delta/metadata.ts";
import { deletedFileRetention } from "../delta/retention.ts";
import type { TableState } from "../delta/snapshot.ts";
import { readIntegerColumns } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import type { IndexedTable } from "../keys/find-rows.ts";
import type { CheckResult, RowCounts } from "../plugin/index.ts";
import type { Upload } from "../store/store.ts";
import type { Instant } from "../timeline/instant.ts";
import type { CarriedState } from "../timeline/record.ts";
import type { Head } from "../timeline/timeline.ts";
import { countOf, resultOf } from "../validation/results.ts";
import { sampleOf } from "../validation/samples.ts";
import { inPlanOrder, runTableChecks } from "../validation/table-checks.ts";
import { type Change, deleteWhere, onlyWrite } from "./change.ts";
import { stageChangeFeed } from "./change-feed.ts";
import { regenerate } from "./generated-columns.ts";
import { rowsToStore } from "./incoming.ts";
import { indexingOf, refreshIndexes } from "./indexing.ts";
import { mergeByKey } from "./merge.ts";
import { type Attempt, judgeRows, type Prepared } from "./prepare.ts";
import type { Progress } from "./request.ts";
import { type DataFiles, type Staging, stageChange } from "./stage.ts";
import { addTombstones, liveTombstones, type Tombstones } from "./tombstones.ts";
import { type CountedTransition, transitionOf } from "./transition.ts";

export interface Candidate {
  readonly prepared: Prepared;
  readonly change: Change;
  readonly writtenFiles: DataFiles | undefined;
  readonly transition: CountedTransition;
  /** Where the staged files are. Emptied once they are in the store. */
  readonly local: Map<string, string>;
  readonly rows: RowCounts;
  readonly checks: readonly CheckResult[];
  readonly uploads: readonly Upload[];
  readonly actions: readonly Action[];
  readonly state: CarriedState;
  /** Indexes the staged files. Only a write that is about to be published needs it. */
  index(): ReturnType<typeof refreshIndexes>;
}

export async function buildCandidate(
  attempt: Attempt,
  instant: Instant,
  head: Head,
  prepared: Prepared,
  previous: Candidate | undefined,
): Promise<Candidate> {
  const { session, writer, request } = attempt;
  const { operation, options } = request;
  const { store, clock } = writer.timeline;
  const { shape, keys, plan, judging } = prepared;
  const progress = (step: Progress["step"]): void =>
    options.onProgress?.({ step, rows: prepared.incoming?.batch.rowCount });
  const table: TableState = { ...shape, files: head.snapshot?.files ?? [] };
  const replace = operation === "overwrite" ? (options.replace ?? "table") : undefined;
  const tombstones = { store, keys, files: replace === "table" ? [] : head.state.tombstones, now: clock.now() };

  progress("merging");
  const merged = await changeOf(attempt, prepared, { store, table, indexes: head.state.indexes }, tombstones);
  const change = regenerate(merged, attempt.parts, options.partial, { schema: shape.schema, keys });

  progress("writing");
  const reusable =
    previous?.prepared === prepared && !options.partial && (await writeSameRows(session, previous.change, change));
  const newFiles = await instant.newFiles();
  const staging: Staging = {
    session,
    store,
    table,
    change,
    replace,
    newFiles,
    reusable: reusable ? previous.writtenFiles : undefined,
  };
  const staged = await stageChange(staging);
  const remembered =
    change.tombstones &&
    (await addTombstones(
      session,
      tombstones,
      change.tombstones,
      tombstones.now + deletedFileRetention(shape.metadata),
      newFiles,
    ));
  const local = new Map(staged.uploads.map(({ path, localPath }) => [path, localPath]));

  progress("checking");
  const transition = await transitionOf(staging, staged, {
    operation,
    keys,
    local,
    contract: prepared.contract,
    indexes: head.state.indexes,
  });
  const feed = await stageChangeFeed(staging, staged, transition, keys);
  const stored = shape.schema === head.snapshot?.schema ? head.state.metrics : {};
  const { results, metrics } = await runTableChecks(judging, plan, transition, stored);
  const rowResults = prepared.rowResults ?? (await judgeRows(prepared, change.written));
  const duplicates = options.onDuplicate === "skip" ? [] : await refuseDuplicates(prepared, change);

  const input = prepared.incoming?.batch.rowCount ?? 0;
  const { written, removed } = transition;
  return {
    prepared,
    change,
    writtenFiles: staged.writtenFiles,
    transition,
    local,
    rows: {
      input,
      inserted: written.count - change.updated,
      updated: change.updated,
      deleted: removed.count - change.updated,
      skipped: input - written.count - change.deletedKeys,
      dropped: 0,
      quarantined: 0,
    },
    checks: inPlanOrder(plan, [...duplicates, ...rowResults, ...results]),
    uploads: [...staged.uploads, ...feed.uploads, ...(remembered?.uploads ?? [])],
    actions: [...shapeActions(head.snapshot, shape), ...staged.actions, ...feed.actions],
    index: () => {
      const after = { store, table: { ...table, files: staged.files }, indexes: head.state.indexes };
      return refreshIndexes(session, after, prepared.contract, newFiles, local);
    },
    state: {
      ...head.state,
      metrics,
      tombstones: remembered?.files ?? tombstones.files.filter(({ expires }) => expires > tombstones.now),
    },
  };
}

/** False for a write that would leave the rows and the tombstones as they are. */
export function changesTable({ transition, change }: Candidate): boolean {
  return transition.written.count + transition.removed.count > 0 || change.tombstones !== undefined;
}

async function changeOf(
  { session, request }: Attempt,
  { contract, keys, incoming }: Prepared,
  source: IndexedTable,
  tombstones: Tombstones,
): Promise<Change> {
  const { store, table } = source;
  const { operation, input, options } = request;
  if (!incoming) return deleteWhere(session, store, table, input as string);
  const index = indexingOf(contract, table).key;
  if (!index) return onlyWrite(rowsToStore(incoming, table.schema));
  const { partial } = options;
  return mergeByKey({
    ...source,
    session,
    index,
    keys,
    incoming,
    operation,
    partial,
    tombstones: liveTombstones(tombstones),
  });
}

async function writeSameRows(session: Session, earlier: Change, later: Change): Promise<boolean> {
  if (earlier.written.count !== later.written.count) return false;
  if (!earlier.writtenInput || !later.writtenInput) return true;
  const views = { earlier: earlier.writtenInput, later: later.writtenInput };
  const sql = "select count(*) from later l left anti join earlier e on l.arrival = e.arrival";
  return (await readIntegerColumns(session, query(sql, views)))[0]?.[0] === 0;
}

async function refuseDuplicates({ judging }: Prepared, { duplicates }: Change): Promise<CheckResult[]> {
  if (!duplicates) return [];
  const { count, relation } = duplicates;
  const message =
    `expected only new keys, but ${countOf(count, "row")} had a key that is already stored or is given twice. ` +
    'Upsert instead, or skip them with onDuplicate: "skip" (--on-duplicate skip)';
  const sample = await sampleOf(judging, relation, true);
  return [
    resultOf("unique key", { evaluation: "batch", expected: 0, actual: count, failedRows: count, sample, message }),
  ];
}
