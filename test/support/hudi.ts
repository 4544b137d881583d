/** Builds small Hudi tables, with the columns `id`, `ts` and `name`, in one partition `p`. */

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import avsc from "avsc";
import { Dataset } from "../../src/index.ts";
import { tempFolder } from "./environment.ts";

const COLUMNS = { _hoodie_record_key: "string", id: "int", ts: "int", name: "string", p: "string" };
export const SCHEMA = {
  type: "record",
  name: "row",
  fields: Object.entries(COLUMNS).map(([name, type]) => ({ name, type: ["null", type] })),
};
export const BASE = "a/f-0_0-0-0_100.parquet";
export const logName = (instant, number = 1) => `a/.f-0_${instant}.log.${number}_0-0-0`;

const int = (value) => Buffer.from(Int32Array.of(value).buffer).reverse();
const long = (value) => Buffer.concat([int(0), int(value)]);
const sized = (bytes) => Buffer.concat([int(bytes.length), bytes]);
const rowOf = ([id, ts, name]) => ({ _hoodie_record_key: `id:${id}`, id, ts, name, p: "a" });

export function block(type, header, content = Buffer.alloc(0)) {
  const texts = Object.entries(header).flatMap(([key, text]) => [int(Number(key)), sized(Buffer.from(text))]);
  const body = Buffer.concat([
    int(1),
    int(type),
    int(texts.length / 2),
    ...texts,
    long(content.length),
    content,
    int(0),
  ]);
  return Buffer.concat([Buffer.from("#HUDI#"), long(body.length + 8), body, long(body.length + 14)]);
}

export function avroBlock(instant, rows, header = {}, schema = SCHEMA) {
  const type = avsc.Type.forSchema(schema);
  const records = rows.map((row) => sized(type.toBuffer(Array.isArray(row) ? rowOf(row) : row)));
  const content = Buffer.concat([int(3), int(rows.length), ...records]);
  return block(3, { 0: instant, 2: JSON.stringify(schema), ...header }, content);
}

/** Each delete is an id and an ordering value. */
export function deleteBlock(instant, deletes) {
  const fields = [
    { name: "key", type: ["null", "string"] },
    { name: "partition", type: ["null", "string"] },
    { name: "ordering", type: ["null", "boolean", "int"] },
  ];
  const type = avsc.Type.forSchema({ type: "array", items: { type: "record", name: "gone", fields } });
  const list = deletes.map(([id, ordering]) => ({ key: `id:${id}`, partition: "a", ordering }));
  return block(1, { 0: instant }, Buffer.concat([int(3), sized(type.toBuffer(list))]));
}

/** A merge-on-read table whose first commit, 100, wrote these `[id, ts, name]` rows. */
export async function hudiTable(rows, { version = 6, ...properties } = {}) {
  const folder = join(tempFolder(), "hudi");
  const put = (path, ...parts) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), Buffer.concat(parts.map((part) => Buffer.from(part))));
  };
  const commit = (instant, paths, { completed = instant, schema = SCHEMA } = {}) =>
    put(
      version === 6 ? `.hoodie/${instant}.deltacommit` : `.hoodie/timeline/${instant}_${completed}.deltacommit`,
      JSON.stringify({
        partitionToWriteStats: { a: paths.map((path) => ({ path })) },
        extraMetadata: { schema: JSON.stringify(schema) },
      }),
    );
  const settings = {
    "hoodie.table.name": "people",
    "hoodie.table.version": version,
    "hoodie.table.type": "MERGE_ON_READ",
    "hoodie.table.recordkey.fields": "id",
    "hoodie.table.precombine.field": "ts",
    "hoodie.table.partition.fields": "p",
    "hoodie.table.checksum": 1,
    "hoodie.compaction.payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload",
    ...properties,
  };
  put(".hoodie/hoodie.properties", ...Object.entries(settings).map(([key, value]) => `${key}=${value}\n`));
  put("a/.hoodie_partition_metadata");
  const parquet = join(dirname(folder), "base.parquet");
  const schema = "_hoodie_record_key string, id int, ts int, name string, p string";
  await (await Dataset.from(rows.map(rowOf), { schema })).toFile(parquet);
  put(BASE, readFileSync(parquet));
  commit("100", [BASE]);
  const names = async () =>
    (await (await Dataset.open(folder)).sql("select name from <TABLE_NAME> order by name").toArray()).map(
      ({ name }) => name,
    );
  return { folder, put, commit, names };
}
