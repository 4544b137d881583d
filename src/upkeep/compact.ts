import { ClusterSession } from "../cluster/session.ts";
import { findColumn } from "../contract/columns.ts";
import { scanTable } from "../dataset/delta-scan.ts";
import { type AddFile, removalOf } from "../delta/actions.ts";
import { fileKey } from "../delta/paths.ts";
import type { Snapshot, TableState } from "../delta/snapshot.ts";
import { liveRowCount } from "../delta/stats.ts";
import { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { CallOptions, Store } from "../store/store.ts";
import type { FileSet, Instant } from "../timeline/instant.ts";
import { type DataFile, writeDataFiles } from "../write/data-files.ts";
import { countFileRows } from "../write/file-rows.ts";
import { refreshIndexes } from "../write/indexing.ts";
import type { Writer } from "../write/writer.ts";
import { commitUpkeep, type StoredHead, type UpkeepCommit } from "./commit.ts";
import { type Group, planCompaction } from "./compact-plan.ts";

export interface CompactOptions extends CallOptions {
  /** Rewrites every file with each partition's rows in this order, so that filters on these columns read less. */
  readonly sortBy?: string | readonly string[] | undefined;
  /** Rewrites every file, not only the small ones and those with many deleted rows. */
  readonly all?: boolean | undefined;
}

export interface CompactResult {
  /** The last version that was made. Null if there was nothing to do. */
  readonly version: number | null;
  readonly filesRemoved: number;
  readonly filesAdded: number;
  readonly rows: number;
}

interface Rewrite {
  readonly metadata: unknown;
  readonly removed: readonly AddFile[];
  readonly added: readonly DataFile[];
}

/** In full files. A cluster rewrites that many side by side. */
const CLUSTER_STEP_WEIGHT = 256;
const NOTHING: CompactResult = { version: null, filesRemoved: 0, filesAdded: 0, rows: 0 };

/** Rewrites files without changing rows. A large table takes several commits, so that writers can get in between. */
export async function compact(
  writer: Writer,
  { sortBy = [], all, signal }: CompactOptions = {},
): Promise<CompactResult> {
  const { snapshot } = await writer.timeline.head(signal);
  const order = [sortBy].flat();
  if (!snapshot) return NOTHING;
  orderBy(snapshot, order);
  if (writer.dryRun) return NOTHING;
  // Files that come later are left alone, or busy writers would keep this going for ever.
  const original = new Set(snapshot.files.map(({ path }) => path));
  const eagerness = all || order.length > 0 ? "all" : "worthwhile";
  const plan = (table: TableState): Group[] =>
    planCompaction(table, eagerness, ({ path }) => original.has(path), writer.cluster && CLUSTER_STEP_WEIGHT);

  for (let total = NOTHING; ; ) {
    const step = await compactOnce(writer, plan, order, signal);
    if (step.version === null) return total;
    total = {
      version: step.version,
      filesRemoved: total.filesRemoved + step.filesRemoved,
      filesAdded: total.filesAdded + step.filesAdded,
      rows: total.rows + step.rows,
    };
  }
}

export async function compactOnce(
  writer: Writer,
  plan: (table: TableState) => Group[],
  sortBy: readonly string[],
  signal: AbortSignal | undefined,
): Promise<CompactResult> {
  const { store } = writer.timeline;
  const { cluster } = writer;
  let rewrite: Rewrite | undefined;
  const prepare = async (head: StoredHead, instant: Instant): Promise<UpkeepCommit | undefined> => {
    const session = cluster ? new ClusterSession(signal, cluster, store, instant) : new Session(signal);
    try {
      const { snapshot } = head;
      const newFiles = await instant.newFiles();
      if (!rewrite || !stillApplies(rewrite, snapshot)) {
        const groups = plan(snapshot);
        if (groups.length === 0) return undefined;
        const added = await rewriteGroups(session, store, snapshot, { groups, sortBy, newFiles });
        rewrite = { metadata: snapshot.metadata, removed: groups.flat(), added };
      }
      return await commitOf(session, store, head, rewrite, newFiles);
    } finally {
      await session.close();
    }
  };

  const made = await commitUpkeep(writer, "compact", signal, prepare);
  if (!made || !rewrite) return NOTHING;
  const { removed, added } = rewrite;
  return {
    version: made.snapshot.version,
    filesRemoved: removed.length,
    filesAdded: added.length,
    rows: rowsIn(added),
  };
}

/** After a lost race the new files are still good, unless the winner deleted rows from those that they replace. */
function stillApplies({ metadata, removed }: Rewrite, snapshot: Snapshot): boolean {
  const live = new Set(snapshot.files.map(fileKey));
  return metadata === snapshot.metadata && removed.every((file) => live.has(fileKey(file)));
}

async function rewriteGroups(
  session: Session,
  store: Store,
  table: TableState,
  { groups, sortBy, newFiles }: { groups: readonly Group[]; sortBy: readonly string[]; newFiles: FileSet },
): Promise<DataFile[]> {
  const sorted = sortBy.length > 0;
  const written: DataFile[] = [];
  // The engine keeps the order of rows only when it is not also splitting them into partitions.
  for (const [index, files] of (sorted ? groups : [groups.flat()]).entries()) {
    const source = { ...table, files };
    const rowCount = await countFileRows(session, store, source);
    const scan = scanTable(store, source);
    const rows = sorted ? query(`select * from files order by ${orderBy(table, sortBy)}`, { files: scan }) : scan;
    const made = await writeDataFiles(session, rows, sorted ? { ...table, partitionColumns: [] } : table, {
      folder: newFiles.folder,
      prefix: `part-${newFiles.id}-${index}`,
      rowCount,
      partitionCount: groups.length,
      modificationTime: newFiles.time,
      dataChange: false,
      statsColumns: sortBy,
    });
    if (rowsIn(made) !== rowCount) {
      throw new LakegateError(
        "corrupt",
        `Compaction found ${rowsIn(made)} rows in files of ${store.location} for which the log counts ${rowCount}. ` +
          "Nothing was changed. Run `lakegate verify`.",
      );
    }
    const { partitionValues } = files[0] as AddFile;
    written.push(...made.map((file) => (sorted ? { ...file, add: { ...file.add, partitionValues } } : file)));
  }
  return written;
}

async function commitOf(
  session: Session,
  store: Store,
  { snapshot, state, contract }: StoredHead,
  { removed, added }: Rewrite,
  newFiles: FileSet,
): Promise<UpkeepCommit> {
  const gone = new Set(removed.map(({ path }) => path));
  const files = [...snapshot.files.filter(({ path }) => !gone.has(path)), ...added.map(({ add }) => add)];
  const uploads = added.map(({ add, localPath }) => ({ path: add.path, localPath }));
  const local = new Map(uploads.map(({ path, localPath }) => [path, localPath]));
  const after = { store, table: { ...snapshot, files }, indexes: state.indexes };
  const indexed = contract && (await refreshIndexes(session, after, contract, newFiles, local));
  return {
    state: { ...state, indexes: indexed?.indexes ?? state.indexes },
    actions: [
      ...removed.map((file) => ({ remove: removalOf(file, newFiles.time, false) })),
      ...added.map(({ add }) => ({ add })),
    ],
    uploads: [...uploads, ...(indexed?.uploads ?? [])],
  };
}

function orderBy({ schema }: TableState, columns: readonly string[]): string {
  return columns.map((name) => findColumn(schema, name, "sort").sql).join(", ");
}

function rowsIn(files: readonly DataFile[]): number {
  return files.reduce((total, { add }) => total + (liveRowCount(add) ?? 0), 0);
}
