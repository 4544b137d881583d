/** Upserts beside every peer. */

import { commitRow, count, meanMs, pointsOf, timesAsLong } from "../figures.ts";
import type { Absent, Lab, Trial } from "../lab.ts";
import { atLeast, type Findings, type Scenario } from "../results.ts";
import { DELTA_RS, DUCKLAKE, SPARK_PEERS } from "../systems.ts";
import type { Workload } from "../workload.ts";

export const bulkWorkload = (lab: Lab): Promise<Workload> => lab.workload(lab.smallRows, lab.smallRows / 10, 4);

export const upsert: Scenario = async (lab) => {
  const workload = await lab.headline();
  const ours = await lab.ours(workload);
  const peers = await runPeers(lab, workload);
  const points = pointsOf(workload.tableRows, [ours, ...peers]);
  return { ...compare(workload, ours, peers, { deltaRs: 100, fastest: 10 }), points };
};

export const bulk: Scenario = async (lab) => {
  const workload = await bulkWorkload(lab);
  const ours = await lab.ours(workload, { input: "arrow" });
  // Each batch grows the table by a twentieth, so the peers commit them all.
  const peers = await runPeers(lab, workload, workload.batches.length - 1);
  const findings = compare(workload, ours, peers, { deltaRs: 5, fastest: 2 });
  const objects = { ...commitRow(await lab.ours(workload), ours), note: "given objects, not Arrow" };
  return { ...findings, rows: findings.rows.toSpliced(1, 0, objects) };
};

type Peers = [deltaRs: Trial | Absent, ...others: (Trial | Absent)[]];

async function runPeers(lab: Lab, workload: Workload, commits?: number): Promise<Peers> {
  const peers: Peers = [await lab.peer(DELTA_RS, workload, commits), await lab.peer(DUCKLAKE, workload, commits)];
  for (const system of SPARK_PEERS) {
    const skipped = { system: system.name, absent: "not run: add --spark" };
    peers.push(lab.settings.spark ? await lab.peer(system, workload, commits) : skipped);
  }
  return peers;
}

function compare(workload: Workload, ours: Trial, peers: Peers, goals: { deltaRs: number; fastest: number }): Findings {
  const ratios = peers.flatMap((peer) => timesAsLong(peer, meanMs(ours)) ?? []);
  const fastest = ratios.length > 0 ? Math.min(...ratios) : undefined;
  return {
    title: `${count(workload.batchRows)}-row upserts into ${count(workload.tableRows)} rows`,
    rows: [ours, ...peers].map((trial) => commitRow(trial, ours)),
    targets: [
      atLeast("times as fast as delta-rs", goals.deltaRs, timesAsLong(peers[0], meanMs(ours))),
      atLeast(`times as fast as the fastest of ${ratios.length} peers`, goals.fastest, fastest),
    ],
  };
}
