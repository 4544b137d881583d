/** The one way that a run is made: for new files, for files that were missed, and to fold small runs into one. */

import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { crc32 } from "node:zlib";
import { FILE, POSITION, scanTable } from "../dataset/delta-scan.ts";
import type { TableState } from "../delta/snapshot.ts";
import { storedRowCount } from "../delta/stats.ts";
import { type Chunk, viewOf } from "../engine/column.ts";
import { readChunks, streamChunks } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query } from "../engine/relation.ts";
import { onDisk } from "../store/disk.ts";
import type { Store } from "../store/store.ts";
import { EntryLayout } from "./entries.ts";
import { type IndexSpec, indexedValues, withDigests } from "./index-spec.ts";
import { bucketBitsFor, bucketOf, encodeDirectory, IN_MEMORY_BYTES, type Run } from "./run.ts";

export interface RunTarget {
  /** The run's path in the store. */
  readonly path: string;
  /** Where to write it. */
  readonly folder: string;
  /** Data files that are still staged. */
  readonly local: ReadonlyMap<string, string> | undefined;
}

export interface BuiltRun {
  readonly run: Run;
  readonly localPath: string;
  /** False only if no two entries have one value. */
  readonly mayRepeat: boolean;
}

export function layoutOf({ carried }: IndexSpec): EntryLayout {
  return new EntryLayout([...carried.values()].map(({ type }) => type));
}

/** Indexes all of `table.files`, which must state their row counts. */
export async function buildRun(
  session: Session,
  store: Store,
  table: TableState,
  spec: IndexSpec,
  { path, folder, local }: RunTarget,
): Promise<BuiltRun> {
  const files = table.files.map(({ deletionVector: _, ...whole }) => whole);
  const entries = files.reduce((total, file) => total + (storedRowCount(file) ?? 0), 0);
  const rows = query(
    `select ${indexedValues(spec, "t")}, t.${FILE} as file, t.${POSITION} as position from covered t`,
    {
      covered: scanTable(store, { ...table, files }, { positions: true, local }),
    },
  );
  const sorted = await withDigests(session, spec, rows, ["file", "position", ...spec.carried.keys()], "sorted");
  const chunks = (entries > 100_000 ? streamChunks : readChunks)(session, sorted);

  const encoder = new RunEncoder(
    layoutOf(spec),
    entries,
    files.map((file) => file.path),
  );
  const localPath = join(folder, basename(path));
  await onDisk(`write ${localPath}`, () => writeFile(localPath, encoder.blocks(chunks)));
  return { run: encoder.run(path), localPath, mayRepeat: encoder.mayRepeat };
}

class RunEncoder {
  mayRepeat = false;
  readonly #layout: EntryLayout;
  readonly #entries: number;
  readonly #directory: Pick<Run, "bucketBits" | "offsets" | "checksums" | "covers">;
  /** The bucket being filled. */
  #bucket = 0;
  /** The last entry's `high`, as two words. */
  #last = [-1, -1];
  #directoryAt = 0;
  #size = 0;
  #lastBlock: Buffer = Buffer.alloc(0);

  constructor(layout: EntryLayout, entries: number, covers: readonly string[]) {
    const bucketBits = bucketBitsFor(entries);
    const buckets = 2 ** bucketBits;
    this.#layout = layout;
    this.#entries = entries;
    this.#directory = {
      bucketBits,
      covers,
      offsets: new Float64Array(buckets + 1),
      checksums: new Uint32Array(buckets),
    };
  }

  /** The file's bytes. A run that is small enough to keep in memory comes as one block. */
  async *blocks(chunks: AsyncIterable<Chunk>): AsyncGenerator<Buffer> {
    let pending: Buffer[] = [];
    for await (const chunk of chunks) {
      pending.push(this.#add(chunk));
      if (this.#directoryAt - this.#size <= IN_MEMORY_BYTES) continue;
      yield this.#block(pending);
      pending = [];
    }
    this.#directory.offsets.fill(this.#directoryAt, this.#bucket + 1);
    yield this.#block([...pending, encodeDirectory(this.#directory)]);
  }

  run(path: string): Run {
    const file = { path, size: this.#size, entries: this.#entries, directoryAt: this.#directoryAt };
    return { ...this.#directory, file, buckets: file.size <= IN_MEMORY_BYTES ? viewOf(this.#lastBlock) : undefined };
  }

  #block(parts: readonly Buffer[]): Buffer {
    this.#lastBlock = Buffer.concat(parts);
    this.#size += this.#lastBlock.length;
    return this.#lastBlock;
  }

  #add({ rowCount, columns }: Chunk): Buffer {
    const { bucketBits, offsets, checksums } = this.#directory;
    const { bytes, starts } = this.#layout.encode(rowCount, columns);
    const view = viewOf(bytes);
    let summedTo = 0;
    const sumTo = (end: number): void => {
      if (end > summedTo) checksums[this.#bucket] = crc32(bytes.subarray(summedTo, end), checksums[this.#bucket]);
      summedTo = end;
    };
    let [lastLower, lastUpper] = this.#last as [number, number];
    for (let row = 0; row < rowCount; row++) {
      const start = starts[row] as number;
      const lower = view.getInt32(start, true);
      const upper = view.getInt32(start + 4, true);
      if (upper === lastUpper && lower === lastLower) this.mayRepeat = true;
      lastLower = lower;
      lastUpper = upper;
      const bucket = bucketOf(upper, bucketBits);
      if (bucket === this.#bucket) continue;
      sumTo(start);
      offsets.fill(this.#directoryAt + start, this.#bucket + 1, bucket + 1);
      this.#bucket = bucket;
    }
    sumTo(bytes.length);
    this.#last = [lastLower, lastUpper];
    this.#directoryAt += bytes.length;
    return bytes;
  }
}
