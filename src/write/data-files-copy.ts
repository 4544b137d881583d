/** The COPY statement that writes a table's Parquet files, and what DuckDB answers to it. */

import type { DuckDBMaterializedResult } from "@duckdb/node-api";
import { storable, storedFields, storedValue } from "../dataset/delta-scan-columns.ts";
import { fieldId, nestedFieldId, physicalName } from "../delta/column-mapping.ts";
import { partitionFields } from "../delta/partition-values.ts";
import type { TableShape } from "../delta/snapshot.ts";
import type { ColumnSummary } from "../delta/stats-encoding.ts";
import { rowsInResult } from "../engine/duckdb/results.ts";
import type { HeldEntries } from "../keys/build-run.ts";
import type { DataType, Field, Schema } from "../schema/types.ts";
import { duckdbType, quoteName, quoteText } from "../sql/duckdb/text.ts";

export interface WrittenFile {
  /** The name to publish it under, if that is not its own. */
  readonly name?: string;
  readonly localPath: string;
  readonly rowCount: number;
  readonly size: number;
  readonly held?: HeldEntries;
  /** A partition column's value, as text, by its physical name. */
  partitionText(name: string): string | null;
  /** By physical names, from the column down. */
  summary(path: readonly string[]): ColumnSummary | undefined;
}

/** A file ends at about 1.2 million rows, or at 320 MB before compression, which is near 128 MB on disk. */
const GROUP_SIZE = "ROW_GROUP_SIZE 122880, ROW_GROUP_SIZE_BYTES '32MB'";
/** A partition's row groups are cut from the rows that the engine has gathered for it, and so are not as full. */
const [GROUPS_PER_FILE, GROUPS_PER_PARTITION_FILE] = [10, 12];

export function copyStatement(source: string, table: TableShape, folder: string, prefix: string): string {
  const columns = storable(table.schema);
  const stored = storedFields(table.schema, table);
  const values = stored.map(({ name, type }, index) => {
    const column = columns[index] as Field;
    const value = `${quoteName(column.name)}::${duckdbType(column.type)}`;
    return `${storedValue(`(${value})`, column.type, type)} AS ${quoteName(name)}`;
  });
  const options = [
    "FORMAT parquet, COMPRESSION snappy, PARQUET_VERSION V1, RETURN_STATS",
    // Other files in the folder stay.
    `OVERWRITE_OR_IGNORE, FILENAME_PATTERN ${quoteText(`${prefix}-{i}`)}`,
    GROUP_SIZE,
    `ROW_GROUPS_PER_FILE ${table.partitionColumns.length > 0 ? GROUPS_PER_PARTITION_FILE : GROUPS_PER_FILE}`,
    // Giving up early on a dictionary for columns of mostly distinct values saves a fifth of a large write.
    "DICTIONARY_SIZE_LIMIT 2048",
  ];
  const ids = fieldIds(stored, table);
  if (ids.length > 0) options.push(`FIELD_IDS {${ids.join(", ")}}`);
  const partitionBy = partitionFields(table).map((column) => quoteName(physicalName(column, table)));
  if (partitionBy.length > 0) {
    options.push(`PARTITION_BY (${partitionBy.join(", ")}), WRITE_PARTITION_COLUMNS, HIVE_FILE_PATTERN false`);
  } else options.push("WRITE_EMPTY_FILE false");
  return `COPY (SELECT ${values.join(", ")} FROM (${source})) TO ${quoteText(folder)} (${options.join(", ")})`;
}

type Facts = ReadonlyMap<string, string>;

export function* copiedFiles(result: DuckDBMaterializedResult): Generator<WrittenFile> {
  for (const [localPath, rowCount, size, _footerSize, statistics, partitionKeys] of rowsInResult(result)) {
    yield {
      localPath: String(localPath),
      rowCount: Number(rowCount),
      size: Number(size),
      partitionText: (name) => (partitionKeys as Facts | null)?.get(name) ?? null,
      summary: (path) => toSummary((statistics as Map<string, Facts> | null)?.get(path.map(quoteName).join("."))),
    };
  }
}

function toSummary(facts: Facts | undefined): ColumnSummary | undefined {
  if (!facts) return undefined;
  return {
    min: facts.get("min"),
    max: facts.get("max"),
    nullCount: facts.get("null_count"),
    hasNaN: facts.get("has_nan") === "true",
  };
}

function fieldIds(fields: Schema, table: TableShape): string[] {
  return fields.flatMap((field) => idEntry(field.name, fieldId(field, table), innerIds(field, field.type, [], table)));
}

function innerIds(owner: Field, type: DataType, steps: readonly string[], table: TableShape): string[] {
  const part = (step: string, inner: DataType): string[] =>
    idEntry(step, nestedFieldId(owner, [...steps, step]), innerIds(owner, inner, [...steps, step], table));
  if (type.kind === "array") return part("element", type.element);
  if (type.kind === "map") return [...part("key", type.key), ...part("value", type.value)];
  return type.kind === "struct" ? fieldIds(type.fields, table) : [];
}

function idEntry(name: string, id: number | undefined, inner: readonly string[]): string[] {
  if (inner.length === 0) return id === undefined ? [] : [`${quoteText(name)}: ${id}`];
  const members = id === undefined ? inner : [`__duckdb_field_id: ${id}`, ...inner];
  return [`${quoteText(name)}: {${members.join(", ")}}`];
}
