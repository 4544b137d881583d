import { once } from "node:events";
import { type Command, Option } from "commander";
import { messageOf } from "../../errors.ts";
import { names, usageError, wholeNumber } from "../flags.ts";
import { signal } from "../interruption.ts";
import { withProgress } from "../progress.ts";
import { addTableFlags, type TableFlags, tableCommand, withTable } from "../table-command.ts";
import { notice, print, printJson } from "../terminal.ts";

interface ReportFlags extends TableFlags {
  readonly output?: string;
  readonly watch?: boolean;
  readonly port?: number;
  readonly samples: boolean;
  readonly sensitive?: readonly string[];
  readonly limit?: number;
}

export function reportCommand(program: Command): void {
  const command = tableCommand(
    program,
    "report",
    "write a table's data-quality report, as a site that opens from disk",
    "lakegate report lake/people --output report",
    "lakegate report lake/people --output public --no-samples",
    "lakegate report lake/people --watch",
  )
    .option("--output <folder>", "where the site goes; it starts at index.html")
    .addOption(new Option("--watch", "serve it on 127.0.0.1 instead, and keep it up to date").conflicts("output"))
    .addOption(
      new Option("--port <n>", "with --watch (default: any free one)").argParser(wholeNumber(0)).conflicts("output"),
    )
    .option("--no-samples", "leave out sample rows and other values from the data")
    .option("--sensitive <columns>", "mask these too, beside those that the table names", names)
    .option("--limit <n>", "only the newest attempts", wholeNumber(1))
    .action(report);
  addTableFlags(command);
}

async function report(location: string, flags: ReportFlags): Promise<void> {
  const { output, watch, port, samples, sensitive, limit, ...common } = flags;
  if (output === undefined && !watch) throw usageError("Give --output <folder>, or --watch.");
  const options = { samples, sensitive, limit, signal };
  await withTable(location, common, async (table) => {
    const { serveReport, writeReport } = await import("../../html/index.ts");
    if (output !== undefined) {
      const path = await withProgress("building", () => writeReport(table, { ...options, output }));
      return flags.json ? printJson({ path }) : print(`Wrote the report. Open ${path}`);
    }
    let told = "";
    const onError = (error: unknown): void => {
      if (told !== messageOf(error)) notice(`The report could not be brought up to date: ${messageOf(error)}`);
      told = messageOf(error);
    };
    const { url, close } = await withProgress("building", () => serveReport(table, { ...options, port, onError }));
    await (flags.json ? printJson({ url }) : print(`Serving the report at ${url} (Ctrl-C stops it)`));
    if (!signal.aborted) await once(signal, "abort");
    await close();
  });
}
