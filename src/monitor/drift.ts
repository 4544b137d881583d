/** Judges one profile by another. A difference is drift only if it is both large and beyond chance. */

import type { DriftMetric, DriftTest } from "../plugin/index.ts";
import {
  categoriesOf,
  chanceOfCategories,
  chanceOfShares,
  compareCategories,
  compareNumbers,
  contingencyOf,
} from "./distances.ts";
import { effectiveSize } from "./histogram.ts";
import { type ColumnSummary, type Profile, type Slice, sliceLike } from "./profile.ts";

/** A metric that is outside its bounds. */
export interface Finding {
  readonly column: string | null;
  readonly slice: Pick<Slice, "key" | "value">;
  readonly metric: string;
  readonly value: number;
  /** The bound that it crossed. */
  readonly limit: number;
  /** The categories that vanished. */
  readonly values?: readonly string[];
}

export interface Judgement {
  /** How many comparisons had enough rows behind them. */
  readonly compared: number;
  readonly findings: readonly Finding[];
}

interface Difference {
  readonly metric: DriftMetric;
  readonly value: number;
  /** Of a difference as large between two samples of one population. */
  readonly chance: number;
  readonly values?: readonly string[];
}

/** A column is tested on its nulls, its distribution and its vanished categories, and on categories if it has both. */
const TESTS_PER_COLUMN = 4;

export function judgeDrift(
  test: DriftTest,
  judged: { readonly ids: ReadonlySet<string>; readonly sliceBy: readonly string[] },
  current: Profile,
  baseline: Profile,
): Judgement {
  const pairs = current.slices
    .filter(({ key }) => key === null || judged.sliceBy.includes(key))
    .flatMap((slice) => {
      const earlier = new Map(sliceLike(baseline, slice)?.columns.map((column) => [column.id, column]));
      return slice.columns.flatMap((now) => {
        const then = earlier.get(now.id);
        return then && judged.ids.has(now.id) && Math.min(now.rows, then.rows) >= test.minRows
          ? [{ slice, now, then }]
          : [];
      });
    });
  const significance = test.significance / (pairs.length * TESTS_PER_COLUMN);
  const findings = pairs.flatMap(({ slice, now, then }) =>
    differences(now, then, test, significance).flatMap(({ chance, ...difference }) => {
      const limit = test.limits[difference.metric];
      const isDrift = limit !== undefined && Math.abs(difference.value) > limit && chance <= significance;
      return isDrift ? [{ column: now.name, slice, limit, ...difference }] : [];
    }),
  );
  return { compared: pairs.length, findings };
}

function differences(
  now: ColumnSummary,
  then: ColumnSummary,
  { minRows, limits }: DriftTest,
  significance: number,
): Difference[] {
  const [p, q] = [now.nulls / now.rows, then.nulls / then.rows];
  const found: Difference[] = [
    { metric: "percent_null_delta", value: 100 * (p - q), chance: chanceOfShares(p, q, [now.rows, then.rows]) },
  ];
  const add = (chance: number, values: Partial<Record<DriftMetric, number>>): void => {
    for (const [metric, value] of Object.entries(values)) found.push({ metric: metric as DriftMetric, value, chance });
  };
  if (
    now.histogram &&
    then.histogram &&
    Math.min(effectiveSize(now.histogram), effectiveSize(then.histogram)) >= minRows
  ) {
    const { ks_test, ks_error: _, ...others } = compareNumbers(now.histogram, then.histogram);
    add(ks_test.pvalue, { ks_test: ks_test.statistic, ...others });
  }
  const [current, baseline] = [categoriesOf(now), categoriesOf(then)];
  const table = current && baseline && contingencyOf(current, baseline);
  if (!table || Math.min(...table.sizes) < minRows) return found;
  const { chi_squared_test, ...others } = compareCategories(table);
  add(chanceOfCategories(table), { chi_squared_test: chi_squared_test.statistic, ...others });

  // The chance that all of a category's rows fell on the baseline's side, for any of the categories that are watched.
  const [n, m] = table.sizes;
  const watched = table.shares.filter(
    ({ value, q }) => value !== undefined && 100 * q > (limits.percent_vanished ?? 100),
  );
  const gone = watched.filter(({ p, q }) => p === 0 && watched.length * (m / (n + m)) ** (q * m) <= significance);
  if (gone.length === 0) return found;
  const value = 100 * gone.reduce((sum, { q }) => sum + q, 0);
  return [
    ...found,
    { metric: "percent_vanished", value, chance: 0, values: gone.map((share) => share.value as string) },
  ];
}
