import { absentRow, count, label, peakMiB } from "../figures.ts";
import type { Timing } from "../job.ts";
import { type Absent, LOAD_MEMORY, orAbsent, type Trial } from "../lab.ts";
import { atLeast, type Row, type Scenario } from "../results.ts";
import { DELTA_RS, DUCKLAKE, LAKEGATE, type System } from "../systems.ts";

const loadMs = ({ load }: Trial): number => (load as Timing).ms;

export const load: Scenario = async (lab) => {
  const workload = await lab.headline(0);
  const ours = await lab.load(LAKEGATE, workload);
  // The first upsert counts, so that no work on the index can be put off until after the load.
  const [firstUpsert] = (await lab.ours(workload)).commits as [Timing];
  const readyMs = loadMs(ours) + firstUpsert.ms;

  const loadPeer = async (system: System): Promise<Trial | Absent> => {
    const trial = await orAbsent(system, () => lab.load(system, workload));
    if (!("absent" in trial)) await lab.audit(system, workload, await lab.copy(system, workload), 0);
    return trial;
  };
  const deltaRs = await loadPeer(DELTA_RS);
  const row = (trial: Trial, ms: number): Row => ({
    system: label(trial),
    seconds: ms / 1000,
    "× Lakegate": ms / readyMs,
    "peak MiB": peakMiB(trial),
  });
  const peers = [deltaRs, await loadPeer(DUCKLAKE)];
  return {
    title: `A validated load of ${count(workload.tableRows)} rows, with Lakegate's memory set to ${LOAD_MEMORY}`,
    rows: [
      { ...row(ours, readyMs), note: `includes a first upsert of ${Math.round(firstUpsert.ms)} ms` },
      ...peers.map((peer) => ("absent" in peer ? absentRow(peer) : row(peer, loadMs(peer)))),
    ],
    targets: [atLeast("times as fast as delta-rs", 1.5, "absent" in deltaRs ? undefined : loadMs(deltaRs) / readyMs)],
  };
};
