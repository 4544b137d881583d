/** Rows to Parquet files in a local folder, each with the action that would add it to the table. */

import { basename } from "node:path";
import { ClusterSession } from "../cluster/session.ts";
import type { AddFile } from "../delta/actions.ts";
import { physicalName } from "../delta/column-mapping.ts";
import {
  assertFewPartitions,
  encodePartitionValue,
  MAX_PARTITIONS_PER_WRITE,
  partitionFields,
} from "../delta/partition-values.ts";
import type { TableShape } from "../delta/snapshot.ts";
import { encodeStats, statsFields } from "../delta/stats-encoding.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { pacer } from "../engine/pace.ts";
import type { Relation } from "../engine/relation.ts";
import type { HeldEntries } from "../keys/build-run.ts";
import type { IndexSpec } from "../keys/index-spec.ts";
import { quoteName } from "../sql/duckdb/text.ts";
import { copiedFiles, copyStatement, type WrittenFile } from "./data-files-copy.ts";
import { encodeFiles } from "./data-files-encoded.ts";

export interface DataFileOptions {
  /** It may hold other files. After a failure, what was written here is the caller's to remove. */
  readonly folder: string;
  /** Files are named `<prefix>-<n>.parquet`. Letters, digits and hyphens, never used before. */
  readonly prefix: string;
  /** The number of rows, or any number above it. */
  readonly rowCount: number;
  /** The number of partitions, or any number above it, which saves counting them. */
  readonly partitionCount?: number | undefined;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  /** Columns, or dotted paths into structs, that get statistics even if they are not among the first 32. */
  readonly statsColumns?: readonly string[] | undefined;
  /** Indexes that are about to be refreshed with these files, and that can then be spared reading them. */
  readonly indexes?: readonly IndexSpec[] | undefined;
  /** Before the files are written here, is given their entries, or nothing if those are not gathered. */
  readonly onEntries?: (sorters?: HeldEntries["sorters"]) => void;
}

export interface DataFile {
  readonly add: AddFile;
  readonly localPath: string;
  readonly held?: HeldEntries | undefined;
}

/** Writes one or more files for each partition. `rows` has the table's columns. Their order in files is not kept. */
export async function writeDataFiles(
  session: Session,
  rows: Relation,
  table: TableShape,
  {
    folder,
    prefix,
    rowCount,
    partitionCount = rowCount,
    modificationTime,
    dataChange,
    statsColumns = [],
    indexes = [],
    onEntries,
  }: DataFileOptions,
): Promise<DataFile[]> {
  if (rowCount === 0) return [];
  const writeHere = async () => {
    const source = await session.select(rows);
    const encoded = await encodeFiles(session, source, table, { folder, prefix, rowCount, indexes, onEntries });
    if (encoded) return encoded;
    onEntries?.();
    if (partitionCount > MAX_PARTITIONS_PER_WRITE) await refuseTooManyPartitions(session, source, table);
    return copiedFiles(await session.run(copyStatement(source, table, folder, prefix)));
  };
  const written: Iterable<WrittenFile> =
    session instanceof ClusterSession && session.remoteFor(rows)
      ? await (await import("../cluster/data-files.ts")).writeOnCluster(session, rows, table, { prefix, rowCount })
      : await writeHere();

  const partitionBy = partitionFields(table).map((column) => [physicalName(column, table), column] as const);
  const measured = statsFields(table, statsColumns);
  const files: DataFile[] = [];
  const pace = pacer();
  for (const file of written) {
    const { localPath, size, held } = file;
    const partitionValues = Object.fromEntries(
      partitionBy.map(([name, column]) => [name, encodePartitionValue(column, file.partitionText(name))]),
    );
    const stats = encodeStats(file.rowCount, measured, ({ path }) => file.summary(path));
    const add = { path: file.name ?? basename(localPath), partitionValues, size, modificationTime, dataChange, stats };
    files.push({ add, localPath, held });
    await pace();
  }
  return files;
}

async function refuseTooManyPartitions(session: Session, source: string, table: TableShape): Promise<void> {
  const { partitionColumns } = table;
  if (partitionColumns.length === 0) return;
  const distinct = `SELECT DISTINCT ${partitionColumns.map(quoteName).join(", ")} FROM (${source})`;
  assertFewPartitions(table, await session.runForNumber(`SELECT count(*) FROM (${distinct})`));
}
