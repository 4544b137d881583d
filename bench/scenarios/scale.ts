import { statfsSync, statSync } from "node:fs";
import { commitRow, count, meanMs, peakMiB, pointsOf } from "../figures.ts";
import { CACHE, flushDisks, type Lab, type Trial } from "../lab.ts";
import { atMost, type Point, type Row, type Scenario } from "../results.ts";
import { DELTA_RS, DUCKLAKE, LAKEGATE } from "../systems.ts";

/** Room for the input, the table, its index, and what the load spills. */
const DISK_PER_INPUT_BYTE = 5;
const GROWTH = 10;

export const scale: Scenario = async (lab) => {
  const { rows: middle, commits } = lab.settings;
  await requireDisk(lab);
  const rows: Row[] = [];
  const points: Point[] = [];
  const record = (tableRows: number, trials: Parameters<typeof pointsOf>[1]): void => {
    rows.push(...trials.map((trial) => ({ rows: count(tableRows), ...commitRow(trial) })));
    points.push(...pointsOf(tableRows, trials));
  };
  const besidePeers = async (tableRows: number): Promise<Trial> => {
    const workload = await lab.workload(tableRows, 1000, commits);
    const ours = await lab.ours(workload);
    record(tableRows, [ours, await lab.peer(DELTA_RS, workload), await lab.peer(DUCKLAKE, workload)]);
    return ours;
  };
  const small = await besidePeers(middle / GROWTH);
  await besidePeers(middle);

  // The largest table is written where it was loaded, to spare the disk a copy.
  const workload = await lab.workload(middle * GROWTH, 1000, commits);
  const { table } = await lab.job(LAKEGATE, workload, { base: workload.base });
  await flushDisks();
  const large = await lab.ours(workload, {}, table);
  record(workload.tableRows, [large]);

  return {
    title: `1,000-row upserts into ${count(workload.tableRows)} rows against ${count(middle / GROWTH)}`,
    rows,
    points,
    targets: [
      atMost("times as long in the largest table", 1.5, meanMs(large) / meanMs(small)),
      atMost("MiB resident in the largest table's writer", 1024, peakMiB(large)),
    ],
  };
};

async function requireDisk(lab: Lab): Promise<void> {
  const needed = statSync((await lab.headline()).base).size * GROWTH * DISK_PER_INPUT_BYTE;
  const { bavail, bsize } = statfsSync(CACHE);
  if (bavail * bsize < needed)
    throw new Error(`Free ${Math.ceil(needed / 2 ** 30)} GiB of disk for the largest table.`);
}
