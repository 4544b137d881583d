import { commitTimes, count, meanMs, peakMiB } from "../figures.ts";
import type { Lab, Trial } from "../lab.ts";
import { atLeast, type Row, type Scenario } from "../results.ts";

export const AT_ONCE = 64;
/** The first is the warm-up. */
const ROUNDS = 4;

export async function smallUpserts(lab: Lab, concurrency: number): Promise<Trial> {
  return lab.ours(await lab.workload(lab.smallRows, 10, AT_ONCE * ROUNDS - 1), { concurrency });
}

export const concurrent: Scenario = async (lab) => {
  const single = await smallUpserts(lab, 1);
  const together = await smallUpserts(lab, AT_ONCE);
  const rate = (trial: Trial, atOnce: number): number => (1000 * atOnce) / meanMs(trial);
  const row = (trial: Trial, atOnce: number): Row => ({
    "at once": atOnce,
    upserts: commitTimes(trial).length * atOnce,
    "per second": rate(trial, atOnce),
    "peak MiB": peakMiB(trial),
  });
  return {
    title: `${AT_ONCE} concurrent 10-row upserts into ${count(lab.smallRows)} rows`,
    rows: [row(single, 1), row(together, AT_ONCE)],
    targets: [atLeast("times the rate of one at a time", 10, rate(together, AT_ONCE) / rate(single, 1))],
  };
};
