/** npm run bench -- [--rows 1000000] [--batch 1000] [--commits 300] [--peer-commits 5] */

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Job, Measured } from "./job.ts";
import { BAD_ROWS, FINGERPRINT_SQL, makeWorkload } from "./workload.ts";

const root = resolve(import.meta.dirname, "..");
const folder = join(root, ".peers/bench");
const python = join(root, ".peers/python/bin/python");

const { values } = parseArgs({
  options: {
    rows: { type: "string", default: "1000000" },
    batch: { type: "string", default: "1000" },
    commits: { type: "string", default: "300" },
    "peer-commits": { type: "string", default: "5" },
  },
});
const compareAfter = Number(values["peer-commits"]);
const workload = await makeWorkload(folder, Number(values.rows), Number(values.batch), Number(values.commits));

function measure(command: string, args: readonly string[], commits: number): Measured {
  const table = mkdtempSync(join(folder, "table-"));
  const batches = workload.batches.slice(0, commits);
  const job: Job = {
    table,
    base: workload.base,
    batches,
    badRows: BAD_ROWS,
    fingerprintSql: FINGERPRINT_SQL,
    compareAfter,
  };
  try {
    return JSON.parse(
      execFileSync(command, args, { input: JSON.stringify(job), encoding: "utf8", stdio: ["pipe", "pipe", "inherit"] }),
    );
  } finally {
    rmSync(table, { recursive: true });
  }
}

const ours = measure(process.execPath, ["--import", "tsx", join(root, "bench/lakegate.ts")], workload.batches.length);
const systems = { Lakegate: ours, "delta-rs": measure(python, [join(root, "bench/peers/delta_rs.py")], compareAfter) };

const mean = (times: readonly number[]): number => times.reduce((sum, time) => sum + time) / times.length;
const percentile = (times: readonly number[], share: number): number =>
  times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1] as number;
const round = (value: number): number => Number(value.toPrecision(3));

console.log(`Validated upserts of ${workload.batchRows} rows into ${workload.tableRows} rows`);
console.table(
  Object.entries(systems).map(([system, { version, upsertMs, loadMs, peakBytes, fingerprint }]) => {
    if (fingerprint !== ours.fingerprint) throw new Error(`${system} and Lakegate ended with different rows.`);
    return {
      system: `${system} ${version}`,
      commits: upsertMs.length,
      "mean ms": round(mean(upsertMs)),
      p50: round(percentile(upsertMs, 0.5)),
      p99: round(percentile(upsertMs, 0.99)),
      "× Lakegate": round(mean(upsertMs) / mean(ours.upsertMs)),
      "load s": round(loadMs / 1000),
      "peak MiB": Math.round(peakBytes / 2 ** 20),
    };
  }),
);
