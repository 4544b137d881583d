import { setImmediate } from "node:timers/promises";
import { type FileMetaData, parquetMetadata, parquetReadObjects, parquetSchema } from "hyparquet";
import { isObject, type JsonObject } from "../actions.ts";
import { statsAsJson } from "./parsed-stats.ts";

/** The rows of a Parquet checkpoint, in the form that they have in a JSON commit. */
export async function readParquetRecords(bytes: Uint8Array): Promise<JsonObject[]> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const statsSchema = parquetSchema(metadata)
    .children.find(({ element }) => element.name === "add")
    ?.children.find(({ element }) => element.name === "stats_parsed");
  const codecs = needsCodecs(metadata) ? { compressors: (await import("hyparquet-compressors")).compressors } : {};

  const records: JsonObject[] = [];
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    for (const row of await parquetReadObjects({ file, metadata, rowStart, rowEnd, ...codecs })) {
      const { add } = row;
      if (isObject(add) && statsSchema && isObject(add.stats_parsed)) {
        add.stats ??= statsAsJson(add.stats_parsed, statsSchema);
      }
      records.push(asJson(row));
    }
    rowStart = rowEnd;
    await setImmediate();
  }
  return records;
}

function needsCodecs({ row_groups: groups }: FileMetaData): boolean {
  return groups.some(({ columns }) =>
    columns.some(({ meta_data: chunk }) => chunk?.codec !== "SNAPPY" && chunk?.codec !== "UNCOMPRESSED"),
  );
}

/** Typed copies of statistics and partition values, which would not survive being written back as JSON. */
const TYPED_COPIES: ReadonlySet<string> = new Set(["stats_parsed", "partitionValues_parsed"]);
const MAPS: ReadonlySet<string> = new Set(["partitionValues", "tags", "configuration", "options"]);

function asJson(struct: JsonObject): JsonObject {
  const json: JsonObject = {};
  for (const name in struct) {
    const value = struct[name];
    if (value === null || value === undefined || TYPED_COPIES.has(name)) continue;
    if (typeof value === "bigint") json[name] = Number.isSafeInteger(Number(value)) ? Number(value) : value;
    else if (!isObject(value)) json[name] = value;
    else if (MAPS.has(name))
      json[name] = Object.fromEntries(Object.entries(value).map(([key, text]) => [key, text ?? null]));
    else json[name] = asJson(value);
  }
  return json;
}
