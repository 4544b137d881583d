import type { Command } from "commander";
import { blocksWrite } from "../../plugin/index.ts";
import type { TimelineEntry } from "../../timeline/history.ts";
import { addJsonFlag, examples, type JsonFlag, wholeNumber } from "../flags.ts";
import { signal } from "../interruption.ts";
import { loadLibrary, using } from "../library.ts";
import { formatGrid } from "../render/grid.ts";
import { formatRowCounts } from "../render/report.ts";
import { addStoreFlags, type StoreFlags, s3Options } from "../store-flags.ts";
import { print, printJson } from "../terminal.ts";

interface TimelineFlags extends StoreFlags, JsonFlag {
  readonly limit?: number;
}

export function timelineCommand(program: Command): void {
  const command = program
    .command("timeline")
    .description("list a table's commits and rejected attempts, oldest first")
    .argument("<table>", "the table's folder")
    .option("--limit <n>", "only the newest entries", wholeNumber(1))
    .addHelpText("after", examples("lakegate timeline lake/people", "lakegate timeline lake/people --limit 1 --json"))
    .action(timeline);
  for (const add of [addStoreFlags, addJsonFlag]) add(command);
}

async function timeline(location: string, flags: TimelineFlags): Promise<void> {
  const { limit, json } = flags;
  const { Table } = await loadLibrary();
  const entries = await using(Table.open(location, { s3: s3Options(flags), signal }), (table) =>
    table.timeline({ limit, signal }),
  );
  if (json) return printJson(entries);
  const rows = entries.map((entry) => {
    const { time, version, state, operation } = entry;
    return { time, version: version ?? "-", state, operation, details: details(entry) };
  });
  await print(await formatGrid(rows, ["time", "version", "state", "operation", "details"]));
}

function details({ state, checked, report }: TimelineEntry): string {
  const [failed, ...others] = report?.checks.filter(blocksWrite) ?? [];
  if (failed) return `failed: ${failed.name}${others.length > 0 ? ` (and ${others.length} more)` : ""}`;
  const unchecked = state === "completed" && !checked;
  return [report && formatRowCounts(report.rows), unchecked && "unchecked"].filter(Boolean).join(", ");
}
