/**
 * The files of a batch, encoded here from one pass over its rows which also gathers their index entries. COPY spends about
 * a millisecond on each file however few its rows, and indexing then has to read them all back.
 */

import { join } from "node:path";
import { storable } from "../dataset/delta-scan-columns.ts";
import { fieldId, physicalName } from "../delta/column-mapping.ts";
import { partitionFields } from "../delta/partition-values.ts";
import type { TableShape } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { pacer } from "../engine/pace.ts";
import type { HeldEntries } from "../keys/build-run.ts";
import { layoutOf } from "../keys/entries.ts";
import { EntrySorter } from "../keys/entry-sorter.ts";
import type { IndexSpec } from "../keys/index-spec.ts";
import { encodeParquet } from "../parquet/file.ts";
import { encodePages, type Pages } from "../parquet/pages.ts";
import type { PlainValues } from "../parquet/values.ts";
import { type Field, isNested } from "../schema/types.ts";
import { mapConcurrently } from "../store/concurrency.ts";
import { DISK_CONCURRENCY, onDisk, syncFile, writePieces } from "../store/disk.ts";
import type { WrittenFile } from "./data-files-copy.ts";
import { gatherRows } from "./data-files-gather.ts";
import { summaryOf } from "./data-files-summary.ts";

export interface Encoding {
  readonly folder: string;
  readonly prefix: string;
  readonly rowCount: number;
  readonly indexes: readonly IndexSpec[];
  readonly onEntries: ((sorters: HeldEntries["sorters"]) => void) | undefined;
}

/** Past these, COPY is worth its start. It has more to make up for if an index needs the files read back. */
const MOST_UNINDEXED = { rows: 10_000, values: 500_000 };
const MOST_INDEXED = { rows: 250_000, values: 2_500_000 };
/** The disk takes a file this large while the merge goes on, and not when it is published. */
const LEAST_SYNCED_EARLY = 256 * 1024;

/** Whether it will try. It may still find the values too long, or the partitions too many. */
function suitsEncoder(table: TableShape, rowCount: number, indexes: readonly IndexSpec[]): boolean {
  const most = indexes.length > 0 ? MOST_INDEXED : MOST_UNINDEXED;
  const fields = storable(table.schema);
  return (
    rowCount <= most.rows &&
    rowCount * fields.length <= most.values &&
    fields.every(({ type }) => !isNested(type) && type.kind !== "void") &&
    partitionFields(table).every((column) => fields.includes(column) && column.type.kind !== "binary")
  );
}

/** Undefined, with nothing written, if the rows are better left to COPY. */
export async function encodeFiles(
  session: Session,
  source: string,
  table: TableShape,
  encoding: Encoding,
): Promise<WrittenFile[] | undefined> {
  const { folder, prefix, rowCount, indexes, onEntries } = encoding;
  if (!suitsEncoder(table, rowCount, indexes)) return undefined;
  const fields = storable(table.schema);
  const partitionBy = partitionFields(table);
  const sorters = new Map(
    indexes
      .filter(({ columns, carried }) => [...columns, ...carried.values()].every(({ root }) => fields.includes(root)))
      .map((spec) => [spec, new EntrySorter(session, layoutOf(spec), rowCount)]),
  );
  const partitions = await gatherRows(session, source, { fields, partitionBy, sorters, rowCount });
  if (!partitions) return undefined;

  const held = {
    sorters: new Map([...sorters].map(([spec, sorter]) => [spec.signature, sorter])),
    fileCount: partitions.length,
  };
  onEntries?.(held.sorters);
  const places = new Map(fields.map((column, place) => [physicalName(column, table), place]));
  const described = fields.map((column) => ({
    name: Buffer.from(physicalName(column, table)),
    type: column.type,
    fieldId: fieldId(column, table),
  }));
  const pace = pacer();
  // One partition is encoded at a time, so that their turns on the event loop do not add up. The rest of the work overlaps.
  let encoded: Promise<unknown> = Promise.resolve();
  const encode = async (columns: readonly PlainValues[]): Promise<Pages[]> => {
    const pages: Pages[] = [];
    for (const values of columns) {
      pages.push(encodePages(values));
      if (pace.isDue()) await pace();
    }
    return pages;
  };
  return mapConcurrently(partitions, DISK_CONCURRENCY, async ({ place, texts, columns }): Promise<WrittenFile> => {
    const turn = encoded.then(() => encode(columns));
    encoded = turn;
    const pages = await turn;
    const count = (columns[0] as PlainValues).rowCount;
    const pieces = await encodeParquet(described, pages, count);
    const localPath = join(folder, `${prefix}-${place}.parquet`);
    session.assertLive();
    await writePieces(localPath, pieces);
    const size = pieces.reduce((total, { length }) => total + length, 0);
    if (size >= LEAST_SYNCED_EARLY) await onDisk(`write ${localPath}`, () => syncFile(localPath));
    return {
      localPath,
      rowCount: count,
      size,
      held: { ...held, place },
      partitionText: (name) => texts[partitionBy.indexOf(fields[places.get(name) as number] as Field)] ?? null,
      summary([name]) {
        const index = places.get(name as string) ?? -1;
        return pages[index] && summaryOf(pages[index], (fields[index] as Field).type);
      },
    };
  });
}
