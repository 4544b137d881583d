/** Times Lakegate on the job that arrives on standard input. */

import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { deserialize, serialize } from "node:v8";
import { configureEngine, Dataset, type Input, singleResult, Table, ValidationFailedError } from "lakegate";
import manifest from "../../package.json" with { type: "json" };
import type { Job, Measured, Timing } from "../job.ts";
import { timed } from "./stopwatch.ts";

const job = (await json(process.stdin)) as Job;
const { input, tableType, checks = [], memoryLimit, concurrency = 1 } = job.lakegate ?? {};
configureEngine({ memoryLimit });

// Upkeep that fails would otherwise pass for upkeep that is quick.
const upkeepErrors: unknown[] = [];
const upkeep = { onError: (error: unknown) => upkeepErrors.push(error) };

async function load(base: string): Promise<void> {
  const rules = job.badRows.map((bad) => `select count(*) from <TABLE_NAME> where ${bad}#0`);
  const validators = [...rules, ...checks].map((check) => singleResult(check));
  const { key, partitionBy } = job;
  const table = await Table.create(job.table, { key, ordering: "ts", partitionBy, tableType, validators, upkeep });
  await table.upsert(await Dataset.open(base));
  await table.close();
}

/** Objects wait outside the heap, where hundreds of batches do not lengthen its collections. */
async function readBatch(path: string): Promise<() => Input> {
  const file = await Dataset.open(path);
  if (input === "arrow") {
    const rows = await file.toArrow();
    return () => rows;
  }
  const bytes = serialize(await file.toArray());
  return () => deserialize(bytes);
}

/** All batches are read first, so that commits follow each other with no pause in which work could go untimed. */
async function commitAll(): Promise<Timing[]> {
  const waiting: (() => Input)[] = [];
  for (const path of job.batches) waiting.push(await readBatch(path));
  const table = await Table.open(job.table, { upkeep });
  const commits: Timing[] = [];
  while (waiting.length > 0) {
    const batches = waiting.splice(0, concurrency).map((take) => take());
    const commit = async (): Promise<void> => {
      await Promise.all(batches.map((rows) => table.upsert(rows)));
      if (waiting.length === 0) await table.close();
    };
    commits.push(await timed(commit));
  }
  return commits;
}

async function audit({ fingerprint, breach }: NonNullable<Job["audit"]>): Promise<Measured["audit"]> {
  const table = await Table.open(job.table);
  const query = `select ${fingerprint} as fingerprint from <TABLE_NAME>`;
  const [row] = await (await table.snapshot()).sql(query, { dialect: "duckdb" }).toArray();
  const failure = await table.upsert(await Dataset.open(breach)).catch((error: unknown) => error);
  await table.close();
  return { fingerprint: String(row?.fingerprint), caughtBreach: failure instanceof ValidationFailedError };
}

/** Not `maxRSS`, which starts from the size of the parent process. */
const peakBytes = (): number => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1]);

const { base } = job;
const measured: Measured = {
  version: manifest.version,
  load: base === undefined ? undefined : await timed(() => load(base)),
  commits: job.batches.length > 0 ? await commitAll() : [],
  batchesDone: job.batches.length,
  peakBytes: peakBytes(),
  audit: job.audit && (await audit(job.audit)),
};
if (upkeepErrors.length > 0) throw upkeepErrors[0];
console.log(JSON.stringify(measured));
