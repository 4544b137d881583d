import type { Command } from "commander";
import type { ProfileOptions } from "../../index.ts";
import { examples, names, repeated, wholeNumber } from "../flags.ts";
import { signal } from "../interruption.ts";
import { BASELINES } from "../monitor-flags.ts";
import { addOutputFlags, type OutputFlags, senderFor } from "../row-output.ts";
import { addViewFlag } from "../side-flags.ts";
import { addTableFlags, type TableFlags, tableCommand, withTable } from "../table-command.ts";

interface MetricsFlags extends TableFlags, OutputFlags, Omit<ProfileOptions, "against" | "signal"> {
  readonly against?: string;
}

const figures = (...list: string[]): string =>
  list.map((figure) => `round(${figure}, 3) as ${figure.split(/[._]/, 1)[0]}`).join(", ");

/** `glance` is what fits on a screen. Files and other formats get every column. */
const KINDS = {
  profiles: {
    description: "list the profile of each commit or window",
    example: "lakegate metrics profiles lake/sales --window '1 day'",
    glance: `count, percent_null, distinct_count, min, ${figures("median", "avg", "stddev")}, max`,
  },
  drift: {
    description: "list how each profile differs from the one before, or from a baseline",
    example: `lakegate metrics drift lake/sales 'select column_name, ks_test from <TABLE_NAME>' --last 1 --against '7 days'`,
    glance: `count_delta, percent_null_delta, ${figures("ks_test.statistic", "wasserstein_distance", "js_distance")}`,
  },
} as const;

export function metricsCommand(program: Command): void {
  const metrics = program
    .command("metrics")
    .description("query a monitored table's profiles and drift")
    .addHelpText("after", examples(KINDS.profiles.example, KINDS.drift.example));
  for (const kind of ["profiles", "drift"] as const) {
    const command = tableCommand(metrics, kind, KINDS[kind].description, KINDS[kind].example)
      .argument("[sql]", "a query, in which the metrics are <TABLE_NAME>")
      .option("--window <window>", "commit (default), '1 hour', '1 day' and so on, all, or table to read its rows now")
      .option("--last <n>", "only the newest windows", wholeNumber(1))
      .option("--against <baseline>", BASELINES)
      .option("--columns <columns>", "only these columns", names)
      .option("--slice-by <expression>", "only these slices (repeatable)", repeated)
      .option("--exact", "with --window table: count every value")
      .action((location, sql, flags) => show(kind, location, sql, flags));
    for (const add of [addViewFlag, addOutputFlags, addTableFlags]) add(command);
  }
}

async function show(
  kind: keyof typeof KINDS,
  location: string,
  sql: string | undefined,
  flags: MetricsFlags,
): Promise<void> {
  const { against: baseline, sliceBy, ...others } = flags;
  const { window, last, columns, exact, format = "table", output, json } = others;
  const send = senderFor(flags);
  const against =
    baseline === undefined ? undefined : (await import("../../settings/monitor-keys.ts")).parseBaseline(baseline);
  const slice = "coalesce(concat(slice_key, '=', coalesce(slice_value, 'NULL')), '') as slice";
  const side = kind === "profiles" && against ? "log_type, " : "";
  const glance = `select ${side}last_version as version, ${slice}, column_name, ${KINDS[kind].glance} from <TABLE_NAME>`;
  const query = sql ?? (format === "table" && !output && !json ? glance : undefined);
  await withTable(location, others, (table) => {
    const rows = table[kind]({ window, last, against, columns, sliceBy, exact, signal });
    return send(query === undefined ? rows : rows.sql(query));
  });
}
