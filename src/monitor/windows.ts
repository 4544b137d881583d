/** Calendar windows in UTC, and the choice of which old profiles to merge. */

import { RECENT_COMMITS } from "../plugin/index.ts";
import type { ProfileFile } from "../timeline/record.ts";

export const MOST_FILES = RECENT_COMMITS + 48;

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
/** 1970 began on a Thursday. */
const FIRST_MONDAY = 4 * DAY;

export type Span = readonly [start: number, end: number];

const every =
  (length: number) =>
  (time: number): Span => {
    const start = Math.floor((time - FIRST_MONDAY) / length) * length + FIRST_MONDAY;
    return [start, start + length];
  };

const everyMonths =
  (months: number) =>
  (time: number): Span => {
    const date = new Date(time);
    const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() - (date.getUTCMonth() % months)];
    return [Date.UTC(year, month), Date.UTC(year, month + months)];
  };

/** For each granularity, finest first, the window that holds a time. */
export const GRANULARITIES = {
  "5 minutes": every(5 * MINUTE),
  "30 minutes": every(30 * MINUTE),
  "1 hour": every(60 * MINUTE),
  "1 day": every(DAY),
  "1 week": every(7 * DAY),
  "1 month": everyMonths(1),
  "1 year": everyMonths(12),
} as const;
export type Granularity = keyof typeof GRANULARITIES;

/** The first of two neighbours to merge: those whose shared window is shortest for its age, so the past grows coarser. */
export function pairToMerge(files: readonly ProfileFile[], now: number): number {
  const costs = files.slice(1, -RECENT_COMMITS).map(({ times: [, end] }, index) => {
    const [start] = (files[index] as ProfileFile).times;
    const shared = Object.values(GRANULARITIES)
      .map((windowOf) => windowOf(start))
      .find(([, limit]) => end < limit);
    const length = shared ? shared[1] - shared[0] : end - start + 366 * DAY;
    return length / Math.max(1, now - end);
  });
  return costs.indexOf(Math.min(...costs));
}
