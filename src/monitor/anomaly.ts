/** Judges one commit's metric by its history. */

import { type AnomalyTest, LEAST_HISTORY, type ProfileMetric } from "../plugin/index.ts";
import type { Finding, Judgement } from "./drift.ts";
import { metricsOf } from "./metrics.ts";
import { type Profile, type Slice, sliceLike } from "./profile.ts";

/** However steady a metric has been, it is taken to vary by this share of itself. */
const LEAST_DEVIATION = 0.01;

interface Reading {
  readonly value: number;
  /** The standard error that comes of the batch's size. */
  readonly noise: (mean: number) => number;
}

/** With no `columns`, the metric is the number of rows or an aggregate. */
export function judgeAnomaly(
  test: AnomalyTest,
  { columns, sliceBy }: { readonly columns: readonly string[]; readonly sliceBy: readonly string[] },
  current: Profile,
  history: readonly Profile[],
): Judgement {
  const findings: Finding[] = [];
  let compared = 0;
  for (const slice of current.slices.filter(({ key }) => key === null || sliceBy.includes(key))) {
    for (const column of columns.length > 0 ? columns : [null]) {
      const reading = read(test, current, slice, column);
      const earlier = history
        .flatMap((profile) => read(test, profile, slice, column)?.value ?? [])
        .slice(-test.commits);
      const bounds = reading && boundsOf(test, earlier, reading);
      if (!reading || !bounds) continue;
      compared++;
      const limit = Math.min(bounds.high, Math.max(bounds.low, reading.value));
      if (limit !== reading.value) findings.push({ column, slice, metric: test.metric, value: reading.value, limit });
    }
  }
  return { compared, findings };
}

function read(
  { metric, minRows }: AnomalyTest,
  profile: Profile,
  like: Slice,
  name: string | null,
): Reading | undefined {
  const slice = sliceLike(profile, like);
  if (!slice || slice.rows < minRows) return undefined;
  if (name === null) {
    const value = metric === "count" ? slice.rows : profile.aggregates?.[metric];
    return typeof value === "number" ? { value, noise: () => 0 } : undefined;
  }
  const column = slice.columns.find((other) => other.name === name);
  const metrics = column && metricsOf(column);
  const value = metrics?.[metric as ProfileMetric];
  if (!metrics || value === undefined) return undefined;
  const { stddev = 0, count = 1 } = metrics;
  const noise = (mean: number): number => {
    if (metric === "avg" || metric === "median") return stddev / Math.sqrt(count);
    if (metric.startsWith("num_")) return Math.sqrt(mean + 1);
    // A quarter of a point at least, so that the first null in a column that had none is no alarm.
    return metric.startsWith("percent_")
      ? Math.max(0.25, 100 / slice.rows, Math.sqrt((mean * (100 - mean)) / slice.rows))
      : 0;
  };
  return { value, noise };
}

/** Undefined while the history is too short for any of the test's limits. */
function boundsOf(
  { maxIncrease, maxDecrease, deviations }: AnomalyTest,
  earlier: readonly number[],
  { noise }: Reading,
): { low: number; high: number } | undefined {
  const { length } = earlier;
  const usesDeviations = deviations !== undefined && length >= LEAST_HISTORY;
  if (length === 0 || !(usesDeviations || (maxIncrease ?? maxDecrease) !== undefined)) return undefined;
  const mean = earlier.reduce((sum, value) => sum + value, 0) / length;
  const size = Math.abs(mean);
  const deviation = Math.sqrt(earlier.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (length - 1));
  const reach = usesDeviations
    ? deviations * Math.max(deviation, noise(mean), LEAST_DEVIATION * size)
    : Number.POSITIVE_INFINITY;
  const within = (share: number | undefined): number => (share === undefined ? reach : Math.min(reach, share * size));
  return { low: mean - within(maxDecrease), high: mean + within(maxIncrease) };
}
