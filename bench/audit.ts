/** Holds every system to the rows that the workload's own files imply, and to the rules. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { Job, Measured } from "./job.ts";
import { sqlText, type Workload, withDuckDb } from "./workload.ts";

export function auditOf({ columns, breach }: Workload): NonNullable<Job["audit"]> {
  return { fingerprint: `count(*) || ':' || bit_xor(md5_number(concat_ws('|', ${columns})))`, breach };
}

export async function requirePassed(system: string, workload: Workload, batches: number, { audit }: Measured) {
  if (audit?.fingerprint !== (await expectedFingerprint(workload, batches))) {
    throw new Error(`${system} ended with the wrong rows after ${batches} batches.`);
  }
  if (!audit.caughtBreach) throw new Error(`${system} did not notice an update that breaks a rule.`);
}

async function expectedFingerprint(workload: Workload, count: number): Promise<string> {
  const { base, batches, shape } = workload;
  const cached = `${batches[count - 1] ?? base}.fingerprint`;
  if (existsSync(cached)) return readFileSync(cached, "utf8");

  const stored = `read_parquet(${sqlText(base)})`;
  const merged = `(
    with newest as (
      from read_parquet([${batches.slice(0, count).map(sqlText)}])
      qualify row_number() over (partition by ${shape.key} order by ts desc) = 1)
    from ${stored} anti join newest using (${shape.key}) union all from newest)`;
  const query = `select ${auditOf(workload).fingerprint} from ${count === 0 ? stored : merged}`;
  const fingerprint = await withDuckDb(async (connection) =>
    String((await connection.runAndReadAll(query)).value(0, 0)),
  );
  writeFileSync(cached, fingerprint);
  return fingerprint;
}
