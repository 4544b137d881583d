/** `.hoodie/hoodie.properties`. */

import { getProperties } from "properties-file";
import type { Store } from "../../store/store.ts";
import { COMPACT, damaged, decoding, unsupported } from "./errors.ts";
import { readWhole } from "./folder.ts";

const PROPERTIES = ".hoodie/hoodie.properties";

export interface HudiConfig {
  readonly version: number;
  readonly mergeOnRead: boolean;
  readonly key: readonly string[];
  readonly ordering: readonly string[];
  readonly partitionFields: readonly string[];
  /** Every setting that has a value. */
  readonly properties: ReadonlyMap<string, string>;
}

export async function readConfig(store: Store, signal: AbortSignal | undefined): Promise<HudiConfig> {
  const properties = await readProperties(store, signal);
  const table = (name: string): string | undefined => properties.get(`hoodie.table.${name}`);
  const list = (text = ""): string[] => text.split(",").flatMap((name) => name.trim() || []);
  const version = Number(table("version"));
  if (![6, 8, 9].includes(version)) {
    throw unsupported(`table version ${table("version")}`, "Use Hudi to bring it to version 6, 8 or 9.");
  }
  const expect = (key: string, ...values: string[]): void => {
    const value = properties.get(key);
    if (value !== undefined && !values.includes(value.toUpperCase())) throw unsupported(`${key}=${value}`);
  };
  expect("hoodie.table.type", "COPY_ON_WRITE", "MERGE_ON_READ");
  expect("hoodie.table.base.file.format", "PARQUET");
  expect("hoodie.table.format", "NATIVE");
  expect("hoodie.timeline.layout.version", version === 6 ? "1" : "2");
  expect("hoodie.datasource.write.drop.partition.columns", "FALSE");
  if (properties.has("hoodie.bootstrap.base.path")) throw unsupported("bootstrapped files");
  return {
    version,
    mergeOnRead: table("type")?.toUpperCase() === "MERGE_ON_READ",
    key: list(table("recordkey.fields")),
    ordering:
      properties.get("hoodie.record.merge.mode") === "COMMIT_TIME_ORDERING"
        ? []
        : list(table("ordering.fields") ?? table("precombine.field")),
    partitionFields: list(table("partition.fields")),
    properties,
  };
}

/** Hudi keeps a backup while it rewrites the file. */
async function readProperties(store: Store, signal: AbortSignal | undefined): Promise<Map<string, string>> {
  const present = (await store.list(".hoodie", { signal })).map(({ path }) => path);
  for (const path of [PROPERTIES, `${PROPERTIES}.backup`].filter((name) => present.includes(name))) {
    const text = (await readWhole(store, path, signal)).toString();
    const entries = Object.entries(decoding(path, () => getProperties(text)));
    const properties = new Map(entries.filter(([, value]) => value !== ""));
    if (["version", "name", "checksum"].every((name) => properties.has(`hoodie.table.${name}`))) return properties;
    // Older tables have no checksum, and are refused for their version.
    if (Number(properties.get("hoodie.table.version")) < 6) return properties;
  }
  throw damaged(PROPERTIES, "is missing or cut short");
}

/**
 * Whether the ordering also protects a base file's row from the log. It does not under the default payload of Hudi 0.x,
 * which orders only the log's own records. Throws if the records merge in any other way.
 */
export function ordersAgainstBase({ properties, version }: HudiConfig): boolean {
  const custom = [...properties].find(
    ([key, value]) =>
      key.startsWith("hoodie.record.merge.property.") ||
      (key === "hoodie.table.partial.update.mode" && value !== "NONE") ||
      (key === "hoodie.record.merge.mode" && !/^(EVENT|COMMIT)_TIME_ORDERING$/.test(value)) ||
      (key === "hoodie.compaction.record.merger.strategy" && value !== "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5"),
  );
  if (custom) throw unsupported(`log files that merge by ${custom.join("=")}`, COMPACT);
  const payload = properties.get("hoodie.compaction.payload.class");
  const known =
    /^org\.apache\.hudi\.common\.model\.(DefaultHoodieRecord|EventTimeAvro|OverwriteWithLatestAvro)Payload$/;
  if (payload !== undefined && !known.test(payload)) throw unsupported(`log files that merge by ${payload}`, COMPACT);
  if (version > 6 && properties.has("hoodie.record.merge.mode")) return true;
  return payload !== undefined && !payload.includes("OverwriteWithLatest");
}
