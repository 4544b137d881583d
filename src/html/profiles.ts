/** Each column's latest profile beside its baseline's, from a monitored table's profile and drift datasets. */

import { describeBaseline } from "../../validators/drift/words.ts";
import { LakegateError } from "../errors.ts";
import type { Baseline, Check, Dataset, Row } from "../plugin/index.ts";
import type { Table } from "../table/table.ts";
import { binsOf, categoryBins } from "./bins.ts";
import type { ColumnProfile, Figure } from "./model.ts";
import type { SourceColumn } from "./site.ts";

const TRAILING: Baseline = { commits: 10 };

/** By what it takes to show them: anything, a column that is not sensitive, and samples too. */
const COUNTS = { count: "Values", num_nulls: "Nulls", percent_null: "Nulls, %" };
const SUMMARIES = {
  distinct_count: "Distinct values",
  percent_zeros: "Zeros, %",
  avg: "Mean",
  stddev: "Deviation",
  min_length: "Shortest",
  avg_length: "Mean length",
  max_length: "Longest",
};
const VALUES = { min: "Minimum", median: "Median", max: "Maximum" };
const DISTANCES = {
  ks_test: "Kolmogorov-Smirnov",
  wasserstein_distance: "Wasserstein",
  population_stability_index: "Stability index",
  js_distance: "Jensen-Shannon",
  tv_distance: "Total variation",
};

export type Profiler = (
  column: string,
  isSensitive: boolean,
) => Pick<SourceColumn, "profile" | "nullShare" | "distinct">;

export async function readProfiles(
  table: Table,
  checks: readonly Check[],
  samples: boolean,
  signal: AbortSignal | undefined,
): Promise<Profiler> {
  const monitors = checks.filter((check) => check.kind === "monitor");
  if (monitors.length === 0) return () => ({});
  const read = async (against: Baseline) => {
    const options = { last: 1, against, sliceBy: [], signal };
    const rowsOf = (dataset: Dataset): Promise<Row[]> => dataset.toArray({ signal });
    return { against, profiles: await rowsOf(table.profiles(options)), drift: await rowsOf(table.drift(options)) };
  };
  const [declared = TRAILING] = monitors.flatMap(({ test }) => (test?.kind === "drift" ? test.against : []));
  // A view is given only to writers, and a version may have gone. The page names the baseline that it got.
  const { against, profiles, drift } = await read(declared).catch((error) => {
    if (error instanceof LakegateError && ["invalid", "not-found"].includes(error.kind)) return read(TRAILING);
    throw error;
  });

  return (column, isSensitive) => {
    const [now, then] = ["INPUT", "BASELINE"].map((side) =>
      profiles.find((row) => row.column_name === column && row.log_type === side),
    );
    if (!now) return {};
    const showsValues = samples && !isSensitive;
    const isTime = /^(date|timestamp)/.test(String(now.data_type));
    const labels = {
      ...COUNTS,
      ...(!isSensitive && (isTime ? { distinct_count: SUMMARIES.distinct_count } : SUMMARIES)),
      ...(showsValues && VALUES),
    };
    const figure = (row: Row | undefined, name: string): Figure => {
      const value = numberIn(row?.[name]);
      return value !== null && isTime && name in VALUES ? timeText(value) : value;
    };
    const changes = isSensitive || isTime ? undefined : drift.find((row) => row.column_name === column);
    const profile: ColumnProfile = {
      sides: [`Version ${now.last_version}`, then ? "Baseline" : null],
      baseline: then && describeBaseline(against),
      figures: Object.entries(labels).flatMap(([name, label]) =>
        figure(now, name) === null ? [] : [[label, figure(now, name), figure(then, name)] as const],
      ),
      drift: Object.entries(DISTANCES).flatMap(([name, label]) => {
        const value = numberIn((changes?.[name] as Row | undefined)?.statistic ?? changes?.[name]);
        return value === null ? [] : [[label, value] as const];
      }),
      bins: showsValues && !isTime ? distributionOf(now, then) : [],
    };
    return {
      profile,
      nullShare: (numberIn(now.percent_null) ?? 0) / 100,
      distinct: isSensitive ? undefined : (numberIn(now.distinct_count) ?? undefined),
    };
  };
}

function distributionOf(now: Row, then: Row | undefined): ColumnProfile["bins"] {
  const sharesIn = (row: Row | undefined): Map<string, number> | undefined => {
    const items = row?.frequent_items as Row[] | null | undefined;
    return items
      ? new Map(items.map(({ item, count }) => [String(item), Number(count) / Number(row?.count)]))
      : undefined;
  };
  const percentilesIn = (row: Row | undefined) => (row?.quantiles as number[] | null | undefined) ?? undefined;
  const [shares, percentiles] = [sharesIn(now), percentilesIn(now)];
  // A few numbers count as categories, but only if they are few on both sides.
  if (shares && (!percentiles || !then || sharesIn(then))) return categoryBins(shares, sharesIn(then));
  return percentiles ? binsOf(percentiles, percentilesIn(then)) : [];
}

function numberIn(value: unknown): number | null {
  return ["number", "bigint"].includes(typeof value) && Number.isFinite(Number(value)) ? Number(value) : null;
}

function timeText(milliseconds: number): string | null {
  return (
    new Date(milliseconds)
      .toJSON()
      ?.replace(/T00:00:00\.000Z$|\.\d+Z$/, "")
      .replace("T", " ") ?? null
  );
}
