import { type FileMetaData, parquetMetadata, parquetReadObjects, parquetSchema } from "hyparquet";
import { pacer } from "../../engine/pace.ts";
import { isObject } from "../../schema/json-shape.ts";
import type { JsonObject } from "../actions.ts";
import { assertSoundLengths } from "../parquet-lengths.ts";
import { passesChecksum } from "./checksum.ts";
import { KINDS_KEY } from "./layout.ts";
import { statsAsJson } from "./parsed-stats.ts";

export const ROWS_AT_ONCE = 1000;

/** The rows of a Parquet checkpoint, in the form that they have in a JSON commit, some at a time. */
export async function* readParquetRecords(bytes: Uint8Array): AsyncGenerator<JsonObject[]> {
  const isIntact = passesChecksum(bytes);
  if (isIntact === false) throw new Error("its checksum is wrong");
  const pace = pacer();
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const statsSchema = parquetSchema(metadata)
    .children.find(({ element }) => element.name === "add")
    ?.children.find(({ element }) => element.name === "stats_parsed");
  const codecs = needsCodecs(metadata) ? { compressors: (await import("hyparquet-compressors")).compressors } : {};

  const kinds: string[][] = JSON.parse(
    metadata.key_value_metadata?.find(({ key }) => key === KINDS_KEY)?.value ?? "[]",
  );

  let rowStart = 0;
  for (const [index, group] of metadata.row_groups.entries()) {
    await pace();
    const rowEnd = rowStart + Number(group.num_rows);
    const columns = kinds[index];
    if (!isIntact) assertSoundLengths({ file, metadata: { ...metadata, row_groups: [group] }, ...codecs });
    const rows = await parquetReadObjects({ file, metadata, rowStart, rowEnd, columns, ...codecs });
    for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
      await pace();
      yield rows.slice(start, start + ROWS_AT_ONCE).map((row) => {
        const { add } = row;
        if (isObject(add) && statsSchema && isObject(add.stats_parsed)) {
          add.stats ??= statsAsJson(add.stats_parsed, statsSchema);
        }
        if (columns && !columns.some((kind) => row[kind])) throw new Error("its footer does not match its rows");
        return asJson(row);
      });
    }
    rowStart = rowEnd;
  }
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
