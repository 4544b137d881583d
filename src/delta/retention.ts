import type { Metadata } from "./actions.ts";

const DAY = 86_400_000;
/** Stands for forever where a time has to be stored. */
const CENTURY = 36_525 * DAY;
const UNITS: ReadonlyMap<string, number> = new Map([
  ["week", 7 * DAY],
  ["day", DAY],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
  ["millisecond", 1],
]);

/** How long, in milliseconds, a removed file must be kept. Forever if the table's setting cannot be understood. */
export function deletedFileRetention({ configuration }: Metadata): number {
  return lengthOf(configuration["delta.deletedFileRetentionDuration"] ?? "interval 7 days");
}

/** How long a deleted key holds late rows off. Giving up old versions early does not make rows arrive any sooner. */
export function tombstoneRetention(metadata: Metadata): number {
  return Math.min(Math.max(deletedFileRetention(metadata), 7 * DAY), CENTURY);
}

/** How long a commit must be kept. */
export function logRetention({ configuration }: Metadata): number {
  return lengthOf(configuration["delta.logRetentionDuration"] ?? "interval 30 days");
}

/** How long an idempotency key is remembered. */
export function transactionRetention({ configuration }: Metadata): number {
  return lengthOf(configuration["delta.setTransactionRetentionDuration"] ?? "interval 7 days");
}

/** In milliseconds, and infinite if it cannot be understood. */
export function lengthOf(interval: string): number {
  const words = interval.toLowerCase().replace("interval", "").trim().split(/\s+/);
  let total = 0;
  for (let index = 0; index < words.length; index += 2) {
    const [count = "", unit = ""] = words.slice(index);
    const length = UNITS.get(unit.replace(/s$/, ""));
    if (length === undefined || !/^\d+$/.test(count)) return Number.POSITIVE_INFINITY;
    total += Number(count) * length;
  }
  return total;
}
