/** Hudi's keys for what a table is and how rows merge into it. */

import type { TableOptions, WriteDefaults } from "../table/options.ts";
import { refusal, type Settings } from "./settings.ts";

const WRITE = "hoodie.datasource.write";

export function tableOptions(settings: Settings): TableOptions {
  const key = settings.list([`${WRITE}.recordkey.field`, "hoodie.table.recordkey.fields"])?.value;
  const { ordering, partial } = mergeRule(settings);
  const global = hasGlobalIndex(settings);
  return {
    name: settings.text(["hoodie.table.name", `${WRITE}.table.name`])?.value,
    tableType: settings.choice([`${WRITE}.table.type`, `${WRITE}.storage.type`, "hoodie.table.type"], {
      COPY_ON_WRITE: "copy-on-write",
      MERGE_ON_READ: "merge-on-read",
    } as const)?.value,
    key,
    keyScope: global ? "table" : undefined,
    // Hudi keeps equal keys in different partitions apart, and its users' data relies on that.
    defaultKeyScope: key && !global ? "partition" : undefined,
    ordering,
    partitionBy: partitionColumns(settings),
    write: { ...writeDefaults(settings, key !== undefined), partial },
  };
}

function partitionColumns(settings: Settings): string[] | undefined {
  const fields = settings.list([`${WRITE}.partitionpath.field`, "hoodie.table.partition.fields"]);
  const byClass = settings.choice([`${WRITE}.keygenerator.class`, "hoodie.table.keygenerator.class"], {
    SimpleKeyGenerator: true,
    SimpleAvroKeyGenerator: true,
    ComplexKeyGenerator: true,
    ComplexAvroKeyGenerator: true,
    CustomKeyGenerator: true,
    CustomAvroKeyGenerator: true,
    NonpartitionedKeyGenerator: false,
    NonpartitionedAvroKeyGenerator: false,
  });
  const byType = settings.choice([`${WRITE}.keygenerator.type`, "hoodie.table.keygenerator.type"], {
    SIMPLE: true,
    COMPLEX: true,
    CUSTOM: true,
    NON_PARTITION: false,
  });
  if ((byClass ?? byType)?.value === false) return [];
  return fields?.value.map((field) => {
    const column = field.replace(/:simple$/i, "");
    if (column.includes(":")) {
      throw refusal(fields.key, "a partition is a column's own value, so add the formatted time as a column");
    }
    return column;
  });
}

function hasGlobalIndex(settings: Settings): boolean {
  const moves = {
    simple: settings.flag("hoodie.simple.index.update.partition.path"),
    bloom: settings.flag("hoodie.bloom.index.update.partition.path"),
    record: settings.flag("hoodie.record.index.update.partition.path"),
  };
  const index = settings.choice("hoodie.index.type", {
    SIMPLE: "local",
    BLOOM: "local",
    BUCKET: "local",
    RECORD_LEVEL_INDEX: "local",
    GLOBAL_SIMPLE: "simple",
    GLOBAL_BLOOM: "bloom",
    RECORD_INDEX: "record",
    GLOBAL_RECORD_LEVEL_INDEX: "record",
  } as const)?.value;
  if (index === undefined || index === "local") return false;

  const move = moves[index];
  const rule = "a row whose partition value changes always moves to that partition";
  if (move?.value === false) throw refusal(move.key, `${rule}, so set it to true`);
  if (!move && index === "record") settings.notice(`Unlike with Hudi's record index, ${rule}.`);
  return true;
}

function mergeRule(settings: Settings): { ordering: string[] | undefined; partial: true | undefined } {
  const ordering = settings.list([
    "hoodie.table.ordering.fields",
    "hoodie.table.precombine.field",
    `${WRITE}.precombine.field`,
    "hoodie.payload.ordering.field",
  ]);
  const mode = settings.choice(["hoodie.write.record.merge.mode", "hoodie.record.merge.mode"], {
    EVENT_TIME_ORDERING: "event",
    COMMIT_TIME_ORDERING: "commit",
    CUSTOM: "payload",
  } as const);
  const payload = settings.choice([`${WRITE}.payload.class`, "hoodie.compaction.payload.class"], {
    DefaultHoodieRecordPayload: { ordered: true, partial: false },
    EventTimeAvroPayload: { ordered: true, partial: false },
    PartialUpdateAvroPayload: { ordered: true, partial: true },
    OverwriteWithLatestAvroPayload: { ordered: false, partial: false },
    OverwriteNonDefaultsWithLatestAvroPayload: { ordered: false, partial: true },
  });
  const partialMode = settings.choice("hoodie.table.partial.update.mode", { IGNORE_DEFAULTS: true, NONE: false });
  const partial = payload?.value.partial || partialMode?.value || undefined;

  if (mode?.value === "payload" && !payload) throw refusal(mode.key, "custom mergers are Java code");
  if (mode?.value === "commit") {
    if (ordering) settings.notice(`Ignored ${ordering.key}: under COMMIT_TIME_ORDERING the last row written wins.`);
    return { ordering: [], partial };
  }
  if (payload?.value.ordered === false) {
    if (!ordering) return { ordering: [], partial };
    throw refusal(
      payload.key,
      `that payload orders rows within a batch only. Remove it for the highest ordering value to win, or remove ${ordering.key} for the last row written to win`,
    );
  }
  return { ordering: ordering?.value, partial };
}

function writeDefaults(settings: Settings, keyed: boolean): WriteDefaults {
  const operation = settings.choice<WriteDefaults>(`${WRITE}.operation`, {
    upsert: { operation: "upsert" },
    insert: { operation: "insert" },
    bulk_insert: { operation: "insert" },
    delete: { operation: "delete" },
    insert_overwrite: { operation: "overwrite", replace: "partitions" },
    insert_overwrite_table: { operation: "overwrite", replace: "table" },
  })?.value;
  const policy = settings.choice("hoodie.datasource.insert.dup.policy", {
    drop: "skip",
    fail: "fail",
    none: undefined,
  } as const);
  const drops = settings.flag(`${WRITE}.insert.drop.duplicates`)?.value;
  const combinesUpserts = settings.flag("hoodie.combine.before.upsert");
  const combinesInserts = settings.flag("hoodie.combine.before.insert");

  const unique = "a table holds one row for each key";
  if (combinesUpserts?.value === false) throw refusal(combinesUpserts.key, unique);
  if (keyed && operation?.operation === "insert") {
    if (policy && !policy.value) throw refusal(policy.key, `${unique}, so use drop or fail, or remove the record key`);
    if (combinesInserts?.value) throw refusal(combinesInserts.key, "only upsert merges the rows of one key");
  }
  return {
    ...operation,
    onDuplicate: policy?.value ?? (drops ? "skip" : undefined),
    mergeSchema: settings.flag(`${WRITE}.reconcile.schema`)?.value,
  };
}
