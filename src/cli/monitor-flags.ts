/** The flags for profiles, drift and anomalies. Each stands for a setting. */

import { type Command, Option } from "commander";
import { names, repeated } from "./flags.ts";

export interface MonitorFlags {
  readonly monitor?: boolean;
  readonly drift?: boolean;
  readonly anomaly?: readonly string[];
  readonly monitorColumns?: readonly string[];
  readonly sliceBy?: readonly string[];
  readonly against?: string;
  readonly driftLimit?: readonly string[];
  readonly onDrift?: string;
}

export const BASELINES = "'10 commits', '7 days', version:<n>, savepoint:<name> or view:<name>";

export function addMonitorFlags(command: Command): void {
  command
    .optionsGroup("Profiles and drift:")
    .option("--monitor", "keep a profile of each commit's rows")
    .option("--drift", "also refuse rows that are distributed unlike the baseline's")
    .option(
      "--anomaly <metric>",
      "refuse a jump in count, 'avg of price#3' or 'sum(price)#+50%,-20%' (repeatable)",
      repeated,
    )
    .option("--monitor-columns <columns>", "the columns for --monitor and --drift (default: all)", names)
    .option("--slice-by <expression>", "also profile and judge the rows with each value of this (repeatable)", repeated)
    .option("--against <baseline>", `${BASELINES} (default: the first)`)
    .option("--drift-limit <metric=limit>", "such as ks_test=0.2 or js_distance=off (repeatable)", repeated)
    .addOption(
      new Option("--on-drift <action>", "for --drift and --anomaly (default: fail)").choices(["warn", "fail"]),
    );
}

export async function monitorSettings(flags: MonitorFlags): Promise<Record<string, string | boolean>> {
  const { MONITOR_KEYS } = await import("../settings/monitor-keys.ts");
  const entries = Object.entries(MONITOR_KEYS).flatMap(([flag, key]) => {
    const value = flags[flag as keyof MonitorFlags];
    const separator = flag === "anomaly" || flag === "sliceBy" ? ";" : ",";
    return value === undefined ? [] : [[key, typeof value === "object" ? value.join(separator) : value]];
  });
  return Object.fromEntries(entries);
}
