import type { AnomalyTest, Baseline, MonitorCheck } from "../../src/plugin/index.ts";

/** What a monitor asks for, as a phrase. `code` marks its columns and expressions. */
export function describeMonitor(
  { columns, sliceBy, test }: MonitorCheck,
  code: (text: string) => string = (text) => text,
): string {
  const named = columns && code(columns.join(", "));
  const slices = sliceBy ? `, also by ${sliceBy.map(code).join(" and by ")}` : "";
  if (!test) return `keeps a profile of ${named ?? "every column"} for each commit${slices}`;
  if (test.kind === "anomaly") {
    const history = test.commits === 1 ? "the last commit's" : `its mean over the last ${test.commits} commits`;
    return `${code(test.metric)}${named ? ` of ${named}` : ""} must be ${boundsOf(test)} ${history}${slices}`;
  }
  const limits = Object.entries(test.limits).map(([metric, limit]) => `${metric} ${limit}`);
  return `${named ?? "the columns"} must not drift from ${describeBaseline(test.against)}${slices} (limits: ${limits.join(", ")})`;
}

export function describeBaseline(baseline: Baseline): string {
  if ("commits" in baseline) return baseline.commits === 1 ? "the last commit" : `the last ${baseline.commits} commits`;
  if ("within" in baseline) return `the commits of the last ${baseline.within}`;
  if ("version" in baseline) return `version ${baseline.version}`;
  return "view" in baseline ? `the view ${baseline.view}` : `the savepoint ${baseline.savepoint}`;
}

function boundsOf({ maxIncrease, maxDecrease, deviations }: AnomalyTest): string {
  const percent = (share: number): number => Number((share * 100).toPrecision(12));
  return [
    ...(maxIncrease === undefined ? [] : [`at most ${percent(maxIncrease)}% above`]),
    ...(maxDecrease === undefined ? [] : [`at most ${percent(maxDecrease)}% below`]),
    ...(deviations === undefined ? [] : [`within ${deviations} deviations of`]),
  ].join(" and ");
}
