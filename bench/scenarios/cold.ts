/** A new process for each upsert, timed from its start to its exit. */

import { absentRow, commitTimes, count, label, meanMs, timesAsLong } from "../figures.ts";
import type { Timing } from "../job.ts";
import { type Absent, type Lab, orAbsent, type Trial } from "../lab.ts";
import { timed } from "../lakegate/stopwatch.ts";
import { run } from "../processes.ts";
import { atLeast, type Row, type Scenario } from "../results.ts";
import { cliWrite, DELTA_RS, LAKEGATE, type System } from "../systems.ts";
import type { Workload } from "../workload.ts";

export const cold: Scenario = async (lab) => {
  const workload = await lab.headline(10);
  const ours = await eachInAProcess(lab, LAKEGATE, workload, (table, batch) => run(cliWrite(table, batch)));
  const few = await lab.headline(2);
  const installed = await orAbsent(DELTA_RS, () => lab.load(DELTA_RS, few));
  const merge = (table: string, batch: string) => lab.job(DELTA_RS, few, { table, batches: [batch] });
  const coldPeer = "absent" in installed ? installed : await eachInAProcess(lab, DELTA_RS, few, merge);
  const warmPeer = await lab.peer(DELTA_RS, workload);

  const row = (process: string, trial: Trial | Absent): Row => {
    if ("absent" in trial) return { process, ...absentRow(trial) };
    const commits = commitTimes(trial).length;
    const ms = meanMs(trial);
    return { process, system: label(trial), commits, "mean ms": ms, "× Lakegate": ms / meanMs(ours) };
  };
  return {
    title: `A 1,000-row upsert from the command line into ${count(workload.tableRows)} rows`,
    rows: [row("cold", ours), row("cold", coldPeer), row("warm", warmPeer)],
    targets: [
      atLeast("times as fast as cold delta-rs", 15, timesAsLong(coldPeer, meanMs(ours))),
      atLeast("times as fast as warm delta-rs", 15, timesAsLong(warmPeer, meanMs(ours))),
    ],
  };
};

async function eachInAProcess(
  lab: Lab,
  system: System,
  workload: Workload,
  upsert: (table: string, batch: string) => Promise<unknown>,
): Promise<Trial> {
  const table = await lab.copy(system, workload);
  const commits: Timing[] = [];
  for (const batch of workload.batches) commits.push(await timed(() => upsert(table, batch)));
  return { ...(await lab.audit(system, workload, table, commits.length)), commits };
}
