/** The commonest values and their counts, kept small and mergeable in the manner of Misra and Gries. */

import type { Evidence } from "./histogram.ts";

export const MOST_ITEMS = 200;

export interface Frequent extends Evidence {
  /** The commonest first. */
  readonly items: readonly (readonly [value: string, count: number])[];
  /** Any value's count, listed or not, may be this much too low. It is at most the total over `MOST_ITEMS + 1`. */
  readonly slack: number;
}

export function frequentOf(counts: ReadonlyMap<string, number>, evidence: Evidence, most = MOST_ITEMS): Frequent {
  const slack =
    counts.size > most
      ? (Float64Array.from(counts.values())
          .sort()
          .at(-most - 1) as number)
      : 0;
  const items: [string, number][] = [];
  for (const [value, count] of counts) if (count > slack) items.push([value, count - slack]);
  return { ...evidence, slack, items: items.sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1)) };
}

export function mergeFrequent(first: Frequent, second: Frequent): Frequent {
  const counts = new Map(first.items);
  for (const [value, count] of second.items) counts.set(value, count + (counts.get(value) ?? 0));
  const merged = frequentOf(counts, { total: first.total + second.total, squares: first.squares + second.squares });
  return { ...merged, slack: merged.slack + first.slack + second.slack };
}

/** The listed values with their highest possible counts, which are exact until summaries with slack are merged. */
export function estimatesOf({ items, slack }: Frequent): Map<string, number> {
  return new Map(items.map(([value, count]) => [value, count + slack]));
}
