/** One try at a write: merged with one version, staged, and checked against it. */

import type { Action } from "../delta/actions.ts";
import { shapeActions } from "../delta/metadata.ts";
import { tombstoneRetention } from "../delta/retention.ts";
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
import { admitPartial } from "./admit-partial.ts";
import { type Change, type CountedRows, deleteWhere, onlyWrite } from "./change.ts";
import { stageChangeFeed } from "./change-feed.ts";
import { regenerate } from "./generated-columns.ts";
import { type HeadStart, takeHeadStart } from "./head-start.ts";
import { type Incoming, rowsToStore, withoutRows } from "./incoming.ts";
import { indexingOf, refreshIndexes } from "./indexing.ts";
import { mergeByKey } from "./merge.ts";
import { Monitors } from "./monitoring.ts";
import { scannedOn } from "./placement.ts";
import type { Admission, Attempt, Prepared } from "./prepare.ts";
import type { Progress } from "./request.ts";
import { type DataFiles, type Staging, stageChange } from "./stage.ts";
import { addTombstones, liveTombstones, type Tombstones } from "./tombstones.ts";
import { type CountedTransition, transitionOf } from "./transition.ts";

export interface Candidate {
  readonly prepared: Prepared;
  readonly admission: Admission;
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

interface Groundwork {
  readonly prepared: Prepared;
  readonly previous: Candidate | undefined;
  readonly source: IndexedTable;
  readonly headStart: HeadStart | undefined;
  readonly monitors: Monitors;
}

export async function buildCandidate(
  attempt: Attempt,
  instant: Instant,
  head: Head,
  prepared: Prepared,
  previous: Candidate | undefined,
): Promise<Candidate> {
  const table: TableState = { ...prepared.shape, files: head.snapshot?.files ?? [] };
  const source = { store: attempt.writer.timeline.store, table, indexes: head.state.indexes };
  const headStart = previous ? undefined : await takeHeadStart(attempt, instant, prepared, source);
  const monitors = new Monitors(attempt, instant, head, prepared);
  try {
    return await mergeAndCheck(attempt, instant, head, { prepared, previous, source, headStart, monitors });
  } finally {
    // Nothing may still be writing to the staging folder when the attempt removes it.
    await Promise.all([headStart?.indexed, monitors.idle()]);
  }
}

async function mergeAndCheck(
  attempt: Attempt,
  instant: Instant,
  head: Head,
  { prepared, previous, source, headStart, monitors }: Groundwork,
): Promise<Candidate> {
  const { session, writer, request } = attempt;
  const { operation, options } = request;
  const { store, clock } = writer.timeline;
  const { shape, keys, plan, judging } = prepared;
  const progress = (step: Progress["step"]): void => {
    request.trace?.step(step);
    options.onProgress?.({ step, rows: prepared.incoming?.batch.rowCount });
  };
  const { table } = source;
  const replace = operation === "overwrite" ? (options.replace ?? "table") : undefined;
  const tombstones = { store, keys, files: replace === "table" ? [] : head.state.tombstones, now: clock.now() };

  progress("merging");
  const merge = async (given: Incoming | undefined): Promise<Change> => {
    const stale = given && (await request.replay?.superseded(head, prepared, given));
    const incoming = given && stale ? await withoutRows(session, given, keys, stale) : given;
    const merged = await changeOf(attempt, prepared, incoming, source, tombstones, headStart);
    const winners = merged.winners ?? incoming?.batch.relation;
    return regenerate({ ...merged, winners }, attempt.parts, options.partial, { schema: shape.schema, keys });
  };
  const { admission, change } = prepared.admission
    ? { admission: prepared.admission, change: await merge(prepared.admission.accepted) }
    : await admitPartial(prepared, prepared.incoming as Incoming, merge);

  progress("writing");
  const reusable =
    previous?.admission === admission && !request.replay && (await writeSameRows(session, previous.change, change));
  const early = headStart?.fits(change) ? await headStart.files : undefined;
  const newFiles = await instant.newFiles();
  const staging: Staging = {
    session,
    store,
    table,
    change,
    replace,
    newFiles,
    reusable: reusable ? previous.writtenFiles : early,
  };
  const monitoring = monitors.judge(change.written);
  const staged = await stageChange(staging);
  const remembered =
    change.tombstones &&
    (await addTombstones(
      session,
      tombstones,
      change.tombstones,
      tombstones.now + tombstoneRetention(shape.metadata),
      newFiles,
    ));
  const local = new Map(staged.uploads.map(({ path, localPath }) => [path, localPath]));

  progress("checking");
  const sides = await transitionOf(staging, staged, {
    operation,
    keys,
    local,
    contract: prepared.contract,
    indexes: head.state.indexes,
  });
  const rowsOf = (incoming: Incoming | undefined): CountedRows | undefined =>
    incoming && operation !== "delete" ? rowsToStore(incoming, shape.schema) : undefined;
  const transition = {
    ...scannedOn(writer.cluster, sides),
    input: rowsOf(prepared.incoming),
    accepted: rowsOf(admission.accepted),
  };
  const feed = await stageChangeFeed(staging, staged, transition, keys);
  const stored = shape.schema === head.snapshot?.schema ? head.state.metrics : {};
  const { results, metrics } = await (request.replay?.runTableChecks ?? runTableChecks)(
    judging,
    plan,
    transition,
    stored,
  );
  const monitored = await monitoring;
  const duplicates = options.onDuplicate === "skip" ? [] : await refuseDuplicates(prepared, change);

  const extras = attempt.extras.reduce((total, { text }) => total + text.rowCount, 0);
  const { dropped = 0, quarantined = 0 } = admission.offenders ?? {};
  const { written, removed } = transition;
  return {
    prepared,
    admission,
    change,
    writtenFiles: staged.writtenFiles,
    transition,
    local,
    rows: {
      input: (prepared.incoming?.batch.rowCount ?? 0) + extras,
      inserted: written.count - change.updated,
      updated: change.updated,
      deleted: removed.count - change.updated,
      skipped: (admission.accepted?.batch.rowCount ?? 0) - written.count - change.deletedKeys,
      dropped,
      quarantined: quarantined + extras,
    },
    checks: inPlanOrder(plan, [...duplicates, ...admission.results, ...results, ...monitored.results]),
    uploads: [
      ...staged.uploads,
      ...feed.uploads,
      ...(remembered?.uploads ?? []),
      ...(monitored.profiles?.uploads ?? []),
    ],
    actions: [...shapeActions(head.snapshot, shape), ...staged.actions, ...feed.actions],
    async index() {
      // Usually the head start has left nothing to do, but the merge may since have found a run damaged.
      const ready = early && (await headStart?.indexed);
      const after = { store, table: { ...table, files: staged.files }, indexes: (ready ?? head.state).indexes };
      const rest = await refreshIndexes(session, after, prepared.contract, newFiles, local);
      const kept = new Set(Object.values(rest.indexes).flatMap((runs) => runs.map(({ path }) => path)));
      return { ...rest, uploads: [...(ready?.uploads ?? []).filter(({ path }) => kept.has(path)), ...rest.uploads] };
    },
    state: {
      ...head.state,
      metrics,
      ...(monitored.profiles && { profiles: monitored.profiles.files }),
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
  { contract, keys }: Prepared,
  incoming: Incoming | undefined,
  source: IndexedTable,
  tombstones: Tombstones,
  headStart: HeadStart | undefined,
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
    replacesAll: operation === "overwrite" && options.replace !== "partitions",
    keysAreDistinct: headStart?.keysAreDistinct ?? false,
    entries: headStart?.entries,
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
  const sample = await sampleOf(judging, relation);
  return [
    resultOf("unique key", { evaluation: "batch", expected: 0, actual: count, failedRows: count, sample, message }),
  ];
}
