/** Sending a dataset's rows to the screen, a pipe or a file. */

import { type Command, Option } from "commander";
import { FILE_FORMATS } from "../dataset/files/options.ts";
import type { Dataset, FileFormat } from "../plugin/index.ts";
import { type JsonFlag, usageError, wholeNumber } from "./flags.ts";
import { signal } from "./interruption.ts";
import { withProgress } from "./progress.ts";
import { formatGrid } from "./render/grid.ts";
import { countOf } from "./render/words.ts";
import { print, printJson, write } from "./terminal.ts";

export interface OutputFlags extends JsonFlag {
  readonly format?: "table" | FileFormat;
  readonly output?: string;
  readonly rawText?: boolean;
  readonly maxRows?: number;
}

const DEFAULT_MAX_ROWS = 100;

export function addOutputFlags(command: Command): void {
  const formats = ["table", ...FILE_FORMATS];
  command
    .addOption(new Option("--format <format>", "default: table, or what --output ends in").choices(formats))
    .option("--output <file>", "save the rows to this file")
    .option("--max-rows <n>", `rows that the table format shows (default: ${DEFAULT_MAX_ROWS})`, wholeNumber(1))
    .option("--raw-text", "CSV and TSV: do not put an apostrophe before text that a spreadsheet would run");
}

/** Refuses flags that do not go together now, before any row is read. */
export function senderFor(flags: OutputFlags): Sender {
  return flags.output === undefined ? toStandardOutput(flags) : toFile(flags.output, flags);
}

type Sender = (rows: Dataset) => Promise<void>;

function toFile(output: string, { format, json, maxRows, rawText }: OutputFlags): Sender {
  if (format === "table" || maxRows)
    throw usageError("--format table and --max-rows are for the screen, not --output.");
  return async (rows) => {
    const count = await withProgress("saving", () => rows.toFile(output, { format, rawText, signal }));
    await (json ? printJson({ output, rows: count }) : print(`Saved ${countOf(count, "row")} to ${output}.`));
  };
}

function toStandardOutput({ json, format = json ? "json" : "table", maxRows, rawText }: OutputFlags): Sender {
  if (json && format !== "json") throw usageError(`Give --json or --format ${format}, not both.`);
  if (format === "parquet") throw usageError("Parquet needs a file. Add --output.");
  if (format === "table") return (rows) => printGrid(rows, maxRows ?? DEFAULT_MAX_ROWS);
  if (maxRows) throw usageError("--max-rows is for the table format. Put a LIMIT in the query.");
  return async (rows) => {
    const { textChunks } = await import("../dataset/output.ts");
    const stream = async (): Promise<void> => {
      for await (const chunk of textChunks(rows, format, { rawText })) if (!(await write(chunk))) return;
    };
    // On a terminal the rows show the progress, and a bar would be drawn among them.
    await (process.stdout.isTTY ? stream() : withProgress("querying", stream));
  };
}

async function printGrid(dataset: Dataset, maxRows: number): Promise<void> {
  const { jsonRows } = await import("../dataset/output.ts");
  const rows = await withProgress("querying", () => jsonRows(dataset, maxRows + 1));
  // An object would put a column named 1 first.
  const columns = (await dataset.schema({ signal })).map(({ name }) => name);
  const footer =
    rows.length > maxRows
      ? `the first ${countOf(maxRows, "row")}; for more, use --max-rows, --format csv or --output`
      : countOf(rows.length, "row");
  await print(`${await formatGrid(rows.slice(0, maxRows), columns)}\n(${footer})`);
}
