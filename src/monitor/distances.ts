/** How far apart two distributions are, and how likely chance is to have put them so. */

import { estimatesOf, type Frequent } from "./frequent.ts";
import { align, binningError, effectiveSize, type Histogram, middleOf, samplingError } from "./histogram.ts";
import { chiSquaredTail, kolmogorovTail } from "./probability.ts";
import type { ColumnSummary } from "./profile.ts";

export interface Test {
  readonly statistic: number;
  readonly pvalue: number;
}

export interface NumberDistances {
  readonly ks_test: Test;
  /** How far `ks_test.statistic` may be from that of the rows themselves. */
  readonly ks_error: number;
  readonly wasserstein_distance: number;
  readonly population_stability_index: number;
}

export interface CategoryDistances {
  readonly chi_squared_test: Test;
  readonly tv_distance: number;
  readonly l_infinity_distance: number;
  readonly js_distance: number;
}

/** The share of each category now and in the baseline, and the number of values behind each side. */
export interface Contingency {
  readonly shares: readonly Shares[];
  readonly sizes: readonly [current: number, baseline: number];
}

interface Shares {
  /** Absent for the rest taken together. */
  readonly value?: string;
  readonly p: number;
  readonly q: number;
}

const EMPTY_BIN = 1e-4;
/** Where not every value is listed, rarer ones than this are taken together. It is four times the greatest slack. */
const LEAST_CATEGORY = 0.02;
/** A numeric column with no more values than this is also taken as categories. */
const FEW_NUMBERS = 20;

export function compareNumbers(current: Histogram, baseline: Histogram): NumberDistances {
  const aligned = align(current, baseline);
  const { edges, shift, left, right } = aligned;
  let [below, belowBaseline, statistic, area, stability] = [0, 0, 0, 0, 0];
  let decile = { next: 1, p: 0, q: 0 };
  for (const [index, edge] of edges.entries()) {
    below += left[index] as number;
    belowBaseline += right[index] as number;
    const [p, q] = [below / current.total, belowBaseline / baseline.total];
    const following = edges[index + 1];
    statistic = Math.max(statistic, Math.abs(p - q));
    if (following !== undefined) area += Math.abs(p - q) * (middleOf(following, shift) - middleOf(edge, shift));
    const reached = Math.min(9, Math.floor(q * 10 + 1e-9));
    if (reached >= decile.next || following === undefined) {
      const [now, then] = [Math.max(p - decile.p, EMPTY_BIN), Math.max(q - decile.q, EMPTY_BIN)];
      stability += (now - then) * Math.log(now / then);
      decile = { next: reached + 1, p, q };
    }
  }
  const [n, m] = [effectiveSize(current), effectiveSize(baseline)];
  const hidden = Math.max(binningError(aligned, left, current.total), binningError(aligned, right, baseline.total));
  return {
    ks_test: { statistic, pvalue: kolmogorovTail(statistic * Math.sqrt((n * m) / (n + m))) },
    ks_error: hidden + samplingError(current) + samplingError(baseline),
    wasserstein_distance: area,
    population_stability_index: stability,
  };
}

export function categoriesOf({ frequent, histogram }: ColumnSummary): Frequent | undefined {
  if (histogram?.shift !== 0 || histogram.edges.length > FEW_NUMBERS) return frequent;
  const { edges, counts, total, squares } = histogram;
  const items = edges.map((edge, index) => [String(edge), counts[index] as number] as const);
  return { items: items.sort(([, m], [, n]) => n - m), slack: 0, total, squares };
}

export function contingencyOf(current: Frequent, baseline: Frequent): Contingency {
  const [now, then] = [estimatesOf(current), estimatesOf(baseline)];
  const sizes = [effectiveSize(current), effectiveSize(baseline)] as const;
  const listed = [...new Set([...now.keys(), ...then.keys()])].map((value) => ({
    value,
    p: (now.get(value) ?? current.slack) / current.total,
    q: (then.get(value) ?? baseline.slack) / baseline.total,
  }));
  if (current.slack === 0 && baseline.slack === 0) return { shares: listed, sizes };
  return { shares: withRest(listed.filter(({ p, q }) => Math.max(p, q) >= LEAST_CATEGORY)), sizes };
}

export function compareCategories(table: Contingency): CategoryDistances {
  let [sum, largest, divergence] = [0, 0, 0];
  for (const { p, q } of table.shares) {
    const towardsMean = (share: number): number => (share > 0 ? share * Math.log2((2 * share) / (p + q)) : 0);
    sum += Math.abs(p - q);
    largest = Math.max(largest, Math.abs(p - q));
    divergence += (towardsMean(p) + towardsMean(q)) / 2;
  }
  return {
    chi_squared_test: chiSquared(table),
    tv_distance: sum / 2,
    l_infinity_distance: largest,
    js_distance: Math.sqrt(Math.max(0, divergence)),
  };
}

/**
 * The chi-squared test is too ready to find a difference in rare categories, so it takes them together here. That would
 * hide one that has become common, so each is also tested alone, as one of as many as there could have been.
 */
export function chanceOfCategories({ shares, sizes }: Contingency): number {
  const [n, m] = sizes;
  const expected = ({ p, q }: Shares): number => (Math.min(n, m) * (p * n + q * m)) / (n + m);
  const named = shares.filter(({ value }) => value !== undefined);
  const common = named.filter((share) => expected(share) >= 5).sort((a, b) => expected(b) - expected(a));
  const isSparse = withRest(common).some((share) => expected(share) < 5);
  const together = chiSquared({ shares: withRest(isSparse ? common.slice(0, -1) : common), sizes }).pvalue;
  const candidates = named.length === shares.length ? named.length : n + m;
  const strongest = named.reduce((most, { p, q }) => Math.max(most, likelihoodRatio(p, q, sizes)), 0);
  return Math.min(together, candidates * chiSquaredTail(strongest, 1));
}

/** That two samples of one population show these shares of something. */
export function chanceOfShares(p: number, q: number, sizes: Contingency["sizes"]): number {
  return chiSquaredTail(likelihoodRatio(p, q, sizes), 1);
}

/** Unlike Pearson's statistic, this one holds up for rare things. */
function likelihoodRatio(p: number, q: number, [n, m]: Contingency["sizes"]): number {
  const mean = (p * n + q * m) / (n + m);
  const term = (share: number, expected: number): number =>
    share > 0 && expected > 0 ? share * Math.log(share / expected) : 0;
  const divergence = (share: number): number => term(share, mean) + term(1 - share, 1 - mean);
  return 2 * (n * divergence(p) + m * divergence(q));
}

function chiSquared({ shares, sizes: [n, m] }: Contingency): Test {
  const statistic = shares.reduce((sum, { p, q }) => sum + (n * m * (p - q) ** 2) / (p * n + q * m), 0);
  return { statistic, pvalue: chiSquaredTail(statistic, shares.length - 1) };
}

function withRest(shares: readonly Shares[]): readonly Shares[] {
  const rest = (side: "p" | "q"): number => Math.max(0, 1 - shares.reduce((sum, share) => sum + share[side], 0));
  const [p, q] = [rest("p"), rest("q")];
  return p + q > 1e-12 ? [...shares, { p, q }] : shares;
}
