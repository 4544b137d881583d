import type { Measured } from "./job.ts";
import type { Absent, Trial } from "./lab.ts";
import type { Point, Row } from "./results.ts";

export const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value) / values.length;

export const percentile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] as number;

export const count = (value: number): string => value.toLocaleString("en-US");

export const peakMiB = ({ peakBytes }: Measured): number => peakBytes / 2 ** 20;

export const label = ({ system, version }: Trial): string => `${system} ${version}`;

/** Leaves out the warm-up. */
export const commitTimes = ({ commits }: Measured): number[] => commits.slice(1).map(({ ms }) => ms);

export const meanMs = (trial: Measured): number => mean(commitTimes(trial));

/** How many times as long as `ms` the peer's commits take. */
export const timesAsLong = (peer: Trial | Absent, ms: number): number | undefined =>
  "absent" in peer ? undefined : meanMs(peer) / ms;

export const absentRow = ({ system, absent }: Absent): Row => ({ system, note: absent });

export function commitRow(trial: Trial | Absent, ours?: Trial): Row {
  if ("absent" in trial) return absentRow(trial);
  const times = commitTimes(trial);
  return {
    system: label(trial),
    commits: times.length,
    "mean ms": mean(times),
    "p50 ms": percentile(times, 0.5),
    "p99 ms": percentile(times, 0.99),
    ...(ours && { "× Lakegate": mean(times) / meanMs(ours) }),
    "peak MiB": peakMiB(trial),
  };
}

export function pointsOf(tableRows: number, trials: readonly (Trial | Absent)[]): Point[] {
  return trials.flatMap((trial) => ("absent" in trial ? [] : [{ system: trial.system, tableRows, ms: meanMs(trial) }]));
}
