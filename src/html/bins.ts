/** Two distributions on the same bins, for drawing one over the other. */

import type { Bin } from "./model.ts";

const CATEGORIES = 12;
const RANGES = 24;

/** The categories that are commonest on either side, and the rest together. */
export function categoryBins(now: ReadonlyMap<string, number>, then: ReadonlyMap<string, number> | undefined): Bin[] {
  const weight = (name: string): number => Math.max(now.get(name) ?? 0, then?.get(name) ?? 0);
  const names = [...new Set([...now.keys(), ...(then?.keys() ?? [])])].sort((a, b) => weight(b) - weight(a));
  const shown = names.slice(0, CATEGORIES);
  const bins = shown.map((label) => ({
    label,
    current: now.get(label) ?? 0,
    baseline: then ? (then.get(label) ?? 0) : null,
  }));
  if (names.length === shown.length) return bins;
  const rest = (shares: ReadonlyMap<string, number>): number =>
    Math.max(0, 1 - shown.reduce((sum, name) => sum + (shares.get(name) ?? 0), 0));
  return [...bins, { label: "(all others)", current: rest(now), baseline: then ? rest(then) : null }];
}

/** From the percentiles 0 to 100. The outermost 1% may fall outside, so that one outlier does not flatten the rest. */
export function binsOf(now: readonly number[], then: readonly number[] | undefined): Bin[] {
  const inner = [now, then ?? now].flatMap((percentiles) => percentiles.slice(1, -1));
  const [low, high] = [Math.min(...inner), Math.max(...inner)];
  // A round width also keeps whole numbers from falling unevenly into the bins.
  const least = (high - low || Math.abs(high) || 1) / RANGES;
  const unit = 10 ** Math.floor(Math.log10(least));
  const width = unit * ([1, 2, 5].find((factor) => factor * unit >= least) ?? 10);
  const first = Math.floor(low / width);
  return Array.from({ length: Math.floor(high / width) - first + 1 }, (_, place) => {
    const [from, to] = [(first + place) * width, (first + place + 1) * width];
    const share = (percentiles: readonly number[]): number =>
      shareBelow(percentiles, to) - shareBelow(percentiles, from);
    return { label: [from, to], current: share(now), baseline: then ? share(then) : null };
  });
}

function shareBelow(percentiles: readonly number[], value: number): number {
  const above = percentiles.findIndex((percentile) => percentile >= value);
  if (above <= 0) return above === 0 ? 0 : 1;
  const [from, to] = percentiles.slice(above - 1) as [number, number];
  return (above - 1 + (value - from) / (to - from)) / (percentiles.length - 1);
}
