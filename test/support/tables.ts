import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { PreCommitValidator, Table, ValidationFailedError } from "../../src/index.ts";
import { tempFolder } from "./environment.ts";

export function newTable(options) {
  return Table.create(join(tempFolder(), "people"), options);
}

/** The rows of a table or a dataset, in order. */
export async function rowsOf(source, orderBy = "id") {
  const dataset = source instanceof Table ? await source.snapshot() : source;
  return dataset.sql(`select * from <TABLE_NAME> order by ${orderBy}`).toArray();
}

export async function versionOf(table) {
  return (await table.timeline()).findLast((entry) => entry.state === "completed")?.version;
}

/** The error with which a write was rejected. */
export async function rejection(write) {
  const outcome = await write.catch((error) => error);
  if (outcome instanceof Error && !(outcome instanceof ValidationFailedError)) throw outcome;
  expect(outcome).toBeInstanceOf(ValidationFailedError);
  return outcome;
}

/** Every Parquet and deletion-vector file under a table's folder, staged ones included. */
export function dataFiles(table) {
  return readdirSync(table.location, { recursive: true })
    .filter((name) => /\.(parquet|bin)$/.test(name))
    .sort();
}

export function validator(name, validate, timeoutMs?) {
  return new (class extends PreCommitValidator {
    name = name;
    timeoutMs = timeoutMs;
    validateRecordsBeforeAndAfter = validate;
  })();
}
