/** How long a table keeps what it no longer needs, as users say it and as Delta stores it. */

import type { Metadata } from "../delta/actions.ts";
import { LakegateError } from "../errors.ts";

const FILES = "delta.deletedFileRetentionDuration";
const LOG = "delta.logRetentionDuration";

/** Empty if no retention is given. */
export function retentionProperties(retention: string | undefined): Record<string, string> {
  if (retention === undefined) return {};
  const [, count, unit] = /^\s*([1-9]\d{0,5})\s*(hour|day|week)s?\s*$/i.exec(retention) ?? [];
  if (!unit) {
    throw new LakegateError(
      "invalid",
      `The retention "${retention}" is not a whole number of hours, days or weeks. Write it like "30 days".`,
    );
  }
  const interval = `interval ${count} ${unit.toLowerCase()}${count === "1" ? "" : "s"}`;
  return { [FILES]: interval, [LOG]: interval };
}

export function retentionOf(configuration: Metadata["configuration"] = {}): string {
  return configuration[FILES]?.replace(/^\s*interval\s+/i, "") ?? "7 days";
}
