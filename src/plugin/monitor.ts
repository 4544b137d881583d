/** The check that keeps a profile of each commit's rows, and may judge a write by those of earlier ones. */

import type { Labelled } from "./check.ts";

export interface MonitorCheck extends Labelled {
  readonly kind: "monitor";
  /** Top-level columns. By default all are profiled, and drift is judged in all but the key, ordering and partitions. */
  readonly columns?: readonly string[];
  /** Spark SQL expressions. The rows with each value of each are also profiled and judged by themselves. */
  readonly sliceBy?: readonly string[];
  /** Without one, the check only keeps profiles. */
  readonly test?: DriftTest | AnomalyTest;
  /** The default is `fail`. */
  readonly action?: "warn" | "fail";
}

/** The last commits, those of a time such as `7 days`, the table's rows at a version, or a view given to the writer. */
export type Baseline =
  | { readonly commits: number }
  | { readonly within: string }
  | { readonly version: number }
  | { readonly savepoint: string }
  | { readonly view: string };

export const DRIFT_METRICS = [
  "ks_test",
  "wasserstein_distance",
  "population_stability_index",
  "chi_squared_test",
  "tv_distance",
  "l_infinity_distance",
  "js_distance",
  "percent_null_delta",
  "percent_vanished",
] as const;
export type DriftMetric = (typeof DRIFT_METRICS)[number];

export interface DriftTest {
  readonly kind: "drift";
  readonly against: Baseline;
  /** A metric above its limit is drift, unless chance could explain it. */
  readonly limits: Readonly<Partial<Record<DriftMetric, number>>>;
  /** The accepted chance of a false alarm in one write, over all columns and slices. */
  readonly significance: number;
  /** Nothing is judged on fewer values than this, on either side. */
  readonly minRows: number;
}

export const PROFILE_METRICS = [
  "count",
  "num_nulls",
  "num_zeros",
  "num_nan",
  "distinct_count",
  "percent_null",
  "percent_zeros",
  "percent_nan",
  "percent_distinct",
  "min",
  "max",
  "avg",
  "stddev",
  "median",
  "min_length",
  "max_length",
  "avg_length",
] as const;
export type ProfileMetric = (typeof PROFILE_METRICS)[number];

export interface AnomalyTest {
  readonly kind: "anomaly";
  /** A `ProfileMetric` of each of the check's columns or, if it names none, `count` or a Spark SQL aggregate. */
  readonly metric: string;
  /** The metric is compared with its mean over this many commits. */
  readonly commits: number;
  /** Shares of that mean. */
  readonly maxIncrease?: number;
  readonly maxDecrease?: number;
  /** Standard deviations from that mean. */
  readonly deviations?: number;
  /** Smaller commits are neither judged nor compared with. */
  readonly minRows: number;
}

/** This many commits keep a profile of their own. Earlier ones are rolled up into windows. */
export const RECENT_COMMITS = 32;
/** A deviation that is worked out from fewer commits is too often far too small. */
export const LEAST_HISTORY = 10;
