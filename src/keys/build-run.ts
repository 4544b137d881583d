/** The one way that a run is made: for new files, for files that were missed, and to fold small runs into one. */

import { basename, join } from "node:path";
import { scanTable } from "../dataset/delta-scan.ts";
import type { AddFile } from "../delta/actions.ts";
import type { TableState } from "../delta/snapshot.ts";
import { GrowingBytes } from "../engine/bytes.ts";
import { CHUNK_ROWS } from "../engine/column.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import { onDisk, syncFile, writePieces } from "../store/disk.ts";
import type { Store } from "../store/store.ts";
import { rowsIn } from "./coverage.ts";
import { layoutOf } from "./entries.ts";
import type { EntrySorter } from "./entry-sorter.ts";
import { type IndexSpec, indexedValuesAndPlace } from "./index-spec.ts";
import { type NarrowRows, readEntries, sortEntries } from "./read-entries.ts";
import type { Run } from "./run.ts";
import { RunEncoder } from "./run-encoder.ts";

/** The entries of some new files, one of which this is about, while the session that wrote them is open. */
export interface HeldEntries {
  /** By an index's signature. */
  readonly sorters: ReadonlyMap<string, EntrySorter>;
  readonly place: number;
  readonly fileCount: number;
}

export interface RunTarget {
  /** The run's path in the store. */
  readonly path: string;
  /** Where to write it. */
  readonly folder: string;
  /** Data files that are still staged. */
  readonly local: ReadonlyMap<string, string> | undefined;
  /** Those of them that need not be read. */
  readonly held: ReadonlyMap<string, HeldEntries | undefined> | undefined;
}

export interface BuiltRun {
  readonly run: Run;
  readonly localPath: string;
  /** False only if no two entries have one value. */
  readonly mayRepeat: boolean;
}

const BLOCKS_PER_SYNC = 8;

/** Indexes all of `table.files`, which must state their row counts. */
export async function buildRun(
  session: Session,
  store: Store,
  table: TableState,
  spec: IndexSpec,
  { path, folder, local, held }: RunTarget,
): Promise<BuiltRun> {
  const covers = table.files.map((file) => file.path);
  const count = rowsIn(table.files);
  const fromFiles = (): NarrowRows => {
    const files = table.files.map(({ deletionVector: _, ...whole }) => whole);
    const covered = scanTable(store, { ...table, files }, { positions: true, local });
    const relation = query(`select ${indexedValuesAndPlace(spec, "t")} from covered t`, { covered });
    return { relation, count, carried: [...spec.carried.keys()], arePlaced: true };
  };
  const sorter = sorterOf(spec, table.files, held) ?? (await sortEntries(session, spec, fromFiles()));
  const entries = sorter.canSort ? sorter.sorted() : sortedByEngine(session, spec, fromFiles());
  const encoder = new RunEncoder(layoutOf(spec), count, covers);
  const localPath = join(folder, basename(path));
  await writeBlocks(localPath, encoder.blocks(entries));
  return { run: encoder.run(path), localPath, mayRepeat: encoder.mayRepeat };
}

/** Each block is written while the next is made, and the disk takes them meanwhile, so that publishing has little to sync. */
async function writeBlocks(path: string, blocks: AsyncIterable<Uint8Array>): Promise<void> {
  let [writing, syncing] = [Promise.resolve(), Promise.resolve()];
  let count = 0;
  try {
    for await (const block of blocks) {
      await writing;
      writing = writePieces(path, [block], count++ === 0 ? "w" : "a");
      if (count % BLOCKS_PER_SYNC === 0) syncing = syncing.then(() => onDisk(`write ${path}`, () => syncFile(path)));
      // A failure is thrown when its turn comes to be waited for.
      void Promise.allSettled([writing, syncing]);
    }
  } finally {
    await Promise.allSettled([writing, syncing]);
  }
  await Promise.all([writing, syncing]);
}

/** The engine is slower, but sorts anything. */
async function* sortedByEngine(session: Session, spec: IndexSpec, rows: NarrowRows): AsyncGenerator<Uint8Array> {
  const [layout, bytes, places] = [layoutOf(spec), new GrowingBytes(), new Int32Array(CHUNK_ROWS)];
  for await (const entries of readEntries(session, spec, rows, "sorted")) {
    const size = new Int32Array(1);
    layout.allot(entries, size, places);
    bytes.resize(size[0] as number);
    layout.encode(entries, bytes.view, places);
    yield bytes.filled();
  }
}

/** Undefined unless these are just the files that one sorter has the entries of, in its order. */
function sorterOf(spec: IndexSpec, files: readonly AddFile[], held: RunTarget["held"]): EntrySorter | undefined {
  const parts = files.map(({ path }) => held?.get(path));
  const [first] = parts;
  const isWhole =
    first?.fileCount === files.length &&
    parts.every((part, place) => part?.sorters === first.sorters && part.place === place);
  return isWhole ? first.sorters.get(spec.signature) : undefined;
}
