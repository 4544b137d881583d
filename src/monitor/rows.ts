/** Profiles and their differences as rows, under the column names of Lakehouse Monitoring. */

import { PROFILE_METRICS } from "../plugin/index.ts";
import { formatType } from "../schema/ddl.ts";
import { type Field, findField, isIntegral, type Row, type Schema } from "../schema/types.ts";
import { categoriesOf, compareCategories, compareNumbers, contingencyOf } from "./distances.ts";
import { estimatesOf } from "./frequent.ts";
import { binningError, samplingError } from "./histogram.ts";
import { metricsOf, type ProfileMetrics, quantiles } from "./metrics.ts";
import { type ColumnSummary, type Profile, type Slice, sliceLike } from "./profile.ts";
import type { Span } from "./windows.ts";

/** A profile, and what it is of. A baseline of rows has no times. */
export interface Window {
  readonly profile: Profile;
  readonly times?: Span;
  readonly versions?: Span;
  readonly commits?: number;
}

const WINDOW = "struct<start: timestamp, `end`: timestamp>";
const TEST = "struct<statistic: double, pvalue: double>";
const PLACE = `\`window\` ${WINDOW}, granularity string, first_version bigint, last_version bigint, slice_key string, slice_value string, column_name string, data_type string`;
const DELTAS = ["count", "avg", "percent_null", "percent_zeros", "percent_distinct"] as const;
const PERCENTILES = Array.from({ length: 101 }, (_, percent) => percent / 100);
const ITEMS_SHOWN = 100;
const WHOLE_TABLE = ":table";

export const PROFILE_SCHEMA = [
  PLACE,
  "log_type string, commits bigint",
  ...PROFILE_METRICS.map((name) => `${name} ${/^num_|count$|^m.._length/.test(name) ? "bigint" : "double"}`),
  "quantiles array<double>, rank_error double, frequent_items array<struct<item: string, count: bigint>>",
  "non_null_columns array<string>",
].join(", ");

export const DRIFT_SCHEMA = [
  PLACE,
  `window_cmp ${WINDOW}, drift_type string`,
  ...DELTAS.map((name) => `${name}_delta ${name === "count" ? "bigint" : "double"}`),
  `non_null_columns_delta struct<added: int, missing: int>, ks_test ${TEST}, ks_error double`,
  `wasserstein_distance double, population_stability_index double, chi_squared_test ${TEST}`,
  "tv_distance double, l_infinity_distance double, js_distance double",
].join(", ");

export function profileRows(window: Window, schema: Schema): Row[] {
  return window.profile.slices.flatMap((slice) => {
    const place = { ...placeOf(window, slice), commits: window.commits };
    const columns = slice.columns.map((column) => {
      const { type } = findField(schema, column.name) as Field;
      const { histogram } = column;
      const categories = categoriesOf(column);
      const percentiles = quantiles(column, PERCENTILES)?.map((value) =>
        isIntegral(type) ? Math.trunc(value) : value,
      );
      const items = categories && [...estimatesOf(categories)].slice(0, ITEMS_SHOWN);
      return {
        ...place,
        column_name: column.name,
        data_type: formatType(type),
        ...metricsOf(column),
        median: percentiles?.[50],
        quantiles: percentiles,
        rank_error: histogram && binningError(histogram, histogram.counts, histogram.total) + samplingError(histogram),
        frequent_items: items?.map(([item, count]) => ({ item, count: Math.round(count) })),
      };
    });
    return [{ ...place, column_name: WHOLE_TABLE, count: slice.rows, non_null_columns: filledIn(slice) }, ...columns];
  });
}

export function driftRows(window: Window, baseline: Window, schema: Schema): Row[] {
  return window.profile.slices.flatMap((slice) => {
    const earlier = sliceLike(baseline.profile, slice);
    if (!earlier) return [];
    const place = { ...placeOf(window, slice), window_cmp: timesOf(baseline) };
    const columns = slice.columns.flatMap((now) => {
      const then = earlier.columns.find(({ id }) => id === now.id);
      const { type } = findField(schema, now.name) as Field;
      return then ? [{ ...place, column_name: now.name, data_type: formatType(type), ...compare(now, then) }] : [];
    });
    const [filled, wereFilled] = [filledIn(slice), filledIn(earlier)];
    const non_null_columns_delta = {
      added: filled.filter((name) => !wereFilled.includes(name)).length,
      missing: wereFilled.filter((name) => !filled.includes(name)).length,
    };
    return [
      { ...place, column_name: WHOLE_TABLE, count_delta: slice.rows - earlier.rows, non_null_columns_delta },
      ...columns,
    ];
  });
}

function compare(now: ColumnSummary, then: ColumnSummary): Row {
  const [after, before] = [metricsOf(now), metricsOf(then)];
  const delta = (name: keyof ProfileMetrics): number | undefined =>
    after[name] === undefined || before[name] === undefined ? undefined : after[name] - before[name];
  const [current, baseline] = [categoriesOf(now), categoriesOf(then)];
  return {
    ...Object.fromEntries(DELTAS.map((name) => [`${name}_delta`, delta(name)])),
    ...(now.histogram && then.histogram && compareNumbers(now.histogram, then.histogram)),
    ...(current && baseline && compareCategories(contingencyOf(current, baseline))),
  };
}

function placeOf(window: Window, { key, value }: Slice): Row {
  const [first_version, last_version] = window.versions ?? [];
  return { window: timesOf(window), first_version, last_version, slice_key: key, slice_value: value };
}

function timesOf({ times }: Window): Row | undefined {
  return times && { start: new Date(times[0]), end: new Date(times[1]) };
}

function filledIn({ columns }: Slice): string[] {
  return columns.filter(({ rows, nulls }) => rows > nulls).map(({ name }) => name);
}
