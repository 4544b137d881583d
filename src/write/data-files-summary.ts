/** What the log's statistics are made from, for a column that was encoded here. */

import type { ColumnSummary } from "../delta/stats-encoding.ts";
import { formatInstant } from "../delta/value-text.ts";
import { numberOf } from "../parquet/bounds.ts";
import type { Pages } from "../parquet/pages.ts";
import { formatDecimal } from "../schema/decimal.ts";
import type { DataType } from "../schema/types.ts";

const DAY_MICROSECONDS = 86_400_000_000n;
/** Past the year 9999, and within what a Date can hold. */
const FAR_MICROSECONDS = 10n ** 18n;

export function summaryOf({ nullCount, bounds }: Pages, type: DataType): ColumnSummary {
  return {
    min: bounds && textOf(bounds.min, type),
    max: bounds && textOf(bounds.max, type),
    nullCount: String(nullCount),
    hasNaN: false,
  };
}

function textOf(bound: Buffer, type: DataType): string | undefined {
  if (type.kind === "string") return bound.toString();
  if (type.kind === "binary") return undefined;
  const value = numberOf(bound, type);
  switch (type.kind) {
    case "decimal":
      return formatDecimal(BigInt(value), type.scale);
    case "date":
      return instantText(BigInt(value) * DAY_MICROSECONDS)?.slice(0, 10);
    case "timestamp":
    case "timestamp_ntz":
      return instantText(BigInt(value));
    default:
      return Object.is(value, -0) ? "-0.0" : String(value);
  }
}

function instantText(micros: bigint): string | undefined {
  return micros > -FAR_MICROSECONDS && micros < FAR_MICROSECONDS ? formatInstant(micros) : undefined;
}
