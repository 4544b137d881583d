import { readFileSync } from "node:fs";
import { Dataset, singleResult, Table } from "lakegate";
import type { Job, Measured } from "./job.ts";

const job: Job = JSON.parse(readFileSync(0, "utf8"));
const validators = job.badRows.map((bad) => singleResult(`select count(*) from <TABLE_NAME> where ${bad}#0`));
const table = await Table.create(job.table, { key: "id", ordering: "ts", partitionBy: "region", validators });

async function time(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const loadMs = await time(async () => table.upsert(await Dataset.open(job.base)));
const upsertMs: number[] = [];
let version = 0;
for (const [index, path] of job.batches.entries()) {
  const rows = await (await Dataset.open(path)).toArray();
  upsertMs.push(
    await time(async () => {
      const report = await table.upsert(rows);
      if (index < job.compareAfter) version = report.version as number;
    }),
  );
}
await table.close();
const peakBytes = process.resourceUsage().maxRSS * 1024;

const compared = await table.snapshot({ version });
const [row] = await compared
  .sql(`${job.fingerprintSql} as fingerprint from <TABLE_NAME>`, { dialect: "duckdb" })
  .toArray();
const own = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
const measured: Measured = { version: own.version, loadMs, upsertMs, peakBytes, fingerprint: String(row?.fingerprint) };
console.log(JSON.stringify(measured));
