/** What a Hudi table's own settings say that its copy should be. */

import type { HudiTable } from "../dataset/hudi/index.ts";
import { LakegateError } from "../errors.ts";
import { listOf } from "./definition.ts";
import type { TableOptions } from "./options.ts";

/** Key generators that make the key from its columns alone, by class or by type. */
const KEY_GENERATOR =
  /^(?:org\.apache\.hudi\.keygen\.)?(simple|complex|non_?partition|timestamp|custom)(?:ed|based)?(?:_?avro)?(?:keygenerator)?$/i;

/** What the options give wins over what the table says. */
export function importedDefinition(
  { config }: HudiTable,
  options: TableOptions,
  notice: (message: string) => void,
): TableOptions {
  const { properties, partitionFields } = config;
  const generator =
    properties.get("hoodie.table.keygenerator.class") ?? properties.get("hoodie.table.keygenerator.type") ?? "simple";
  const kind = KEY_GENERATOR.exec(generator)?.[1]?.toLowerCase();
  if (kind === undefined && options.key === undefined) {
    throw new LakegateError(
      "unsupported",
      `The Hudi table's keys are made by ${generator}, which Lakegate cannot run. Name the key's columns (--key).`,
    );
  }

  const isPlain = (name: string): boolean =>
    /:simple$/i.test(name) || (!name.includes(":") && kind !== undefined && kind !== "timestamp" && kind !== "custom");
  const fields = kind?.startsWith("non") ? [] : partitionFields;
  const computed = fields.filter((name) => !isPlain(name));
  if (computed.length > 0 && options.partitionBy === undefined) {
    notice(
      `Hudi's key generator may compute its folders from ${computed.join(", ")}, so the new table is not partitioned by that. To choose, give the partition columns (--partition-by).`,
    );
  }
  const partitionBy = listOf(options.partitionBy) ?? fields.filter(isPlain).map((name) => name.replace(/:.*/, ""));
  const key = listOf(options.key) ?? config.key;
  const global = /^(GLOBAL_.*|RECORD_INDEX)$/.test(properties.get("hoodie.index.type") ?? "");
  return {
    ...options,
    name: options.name ?? properties.get("hoodie.table.name"),
    key,
    keyScope: options.keyScope ?? (global || partitionBy.length === 0 ? "table" : "partition"),
    ordering: options.ordering ?? (key.length > 0 ? config.ordering : []),
    partitionBy,
    tableType: options.tableType ?? (config.mergeOnRead ? "merge-on-read" : "copy-on-write"),
  };
}
