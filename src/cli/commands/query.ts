import { type Command, Option } from "commander";
import { FILE_FORMATS } from "../../dataset/files/options.ts";
import type { Dataset, FileFormat, SqlOptions } from "../../plugin/index.ts";
import { addFileFlags, type FileFlags, fileOptions } from "../file-flags.ts";
import {
  addEngineFlags,
  addJsonFlag,
  addSnapshotFlags,
  type EngineFlags,
  examples,
  type JsonFlag,
  repeated,
  type SnapshotFlags,
  usageError,
  wholeNumber,
} from "../flags.ts";
import { signal } from "../interruption.ts";
import { type Library, loadLibrary } from "../library.ts";
import { withProgress } from "../progress.ts";
import { formatGrid } from "../render/grid.ts";
import { countOf } from "../render/words.ts";
import { print, printJson, write } from "../terminal.ts";

interface QueryFlags extends Pick<SqlOptions, "dialect">, SnapshotFlags, FileFlags, EngineFlags, JsonFlag {
  readonly format?: "table" | FileFormat;
  readonly output?: string;
  readonly rawText?: boolean;
  readonly schema?: string;
  readonly maxRows?: number;
  readonly view?: readonly string[];
}

const DEFAULT_MAX_ROWS = 100;

export function queryCommand(program: Command): void {
  const formats = ["table", ...FILE_FORMATS];
  const command = program
    .command("query")
    .description("run SQL on a table, a file or a folder of files")
    .argument("<source>", "what the query calls <TABLE_NAME>")
    .argument("[sql]", "one Spark SQL query (default: every row)")
    .addOption(new Option("--format <format>", "default: table, or what --output ends in").choices(formats))
    .option("--output <file>", "save the rows to this file")
    .option("--max-rows <n>", `rows that the table format shows (default: ${DEFAULT_MAX_ROWS})`, wholeNumber(1))
    .option("--raw-text", "CSV and TSV: do not put an apostrophe before text that a spreadsheet would run")
    .option("--schema <ddl>", "the columns of a file (default: inferred)")
    .option("--view <name=source>", "another table or file, under this name (repeatable)", repeated)
    .addOption(
      new Option("--dialect <dialect>", "duckdb runs the SQL as written, with access to your files").choices([
        "spark",
        "duckdb",
      ]),
    )
    .addHelpText(
      "after",
      examples(
        "lakegate query lake/people 'select region, count(*) from <TABLE_NAME> group by region'",
        "lakegate query lake/people --version 3 --output people.parquet",
        "lakegate query new.csv 'select * from <TABLE_NAME> left anti join stored using (id)' --view stored=lake/people",
      ),
    )
    .action(query);
  for (const add of [addSnapshotFlags, addFileFlags, addEngineFlags, addJsonFlag]) add(command);
}

async function query(source: string, sql: string | undefined, flags: QueryFlags): Promise<void> {
  const { output, schema, version, asOf, dialect } = flags;
  const send = output === undefined ? toStandardOutput(flags) : toFile(output, flags);
  const library = await loadLibrary(flags);
  const rows = await withProgress("reading", async () => {
    const dataset = await library.Dataset.open(source, { ...fileOptions(flags), schema, version, asOf, signal });
    const views = await openViews(library, flags.view ?? []);
    return sql === undefined ? dataset : dataset.sql(sql, { views, dialect });
  });
  await send(rows);
}

async function openViews({ Dataset }: Library, given: readonly string[]): Promise<Record<string, Dataset>> {
  const views = new Map<string, Dataset>();
  for (const view of given) {
    const [, name, source] = /^([^=]+)=(.+)$/.exec(view) ?? [];
    if (!name || !source) throw usageError(`--view takes name=source, not ${view}.`);
    if (views.has(name)) throw usageError(`Two views are named ${name}.`);
    views.set(name, await Dataset.open(source, { signal }));
  }
  return Object.fromEntries(views);
}

type Sender = (rows: Dataset) => Promise<void>;

function toFile(output: string, { format, json, maxRows, rawText }: QueryFlags): Sender {
  if (format === "table" || maxRows)
    throw usageError("--format table and --max-rows are for the screen, not --output.");
  return async (rows) => {
    const count = await withProgress("saving", () => rows.toFile(output, { format, rawText, signal }));
    await (json ? printJson({ output, rows: count }) : print(`Saved ${countOf(count, "row")} to ${output}.`));
  };
}

function toStandardOutput({ json, format = json ? "json" : "table", maxRows, rawText }: QueryFlags): Sender {
  if (json && format !== "json") throw usageError(`Give --json or --format ${format}, not both.`);
  if (format === "parquet") throw usageError("Parquet needs a file. Add --output.");
  if (format === "table") return (rows) => printGrid(rows, maxRows ?? DEFAULT_MAX_ROWS);
  if (maxRows) throw usageError("--max-rows is for the table format. Put a LIMIT in the query.");
  return async (rows) => {
    const { textChunks } = await import("../../dataset/output.ts");
    const stream = async (): Promise<void> => {
      for await (const chunk of textChunks(rows, format, { rawText })) if (!(await write(chunk))) return;
    };
    // On a terminal the rows show the progress, and a bar would be drawn among them.
    await (process.stdout.isTTY ? stream() : withProgress("querying", stream));
  };
}

async function printGrid(dataset: Dataset, maxRows: number): Promise<void> {
  const { jsonRows } = await import("../../dataset/output.ts");
  const rows = await withProgress("querying", () => jsonRows(dataset, maxRows + 1));
  // An object would put a column named 1 first.
  const columns = (await dataset.schema({ signal })).map(({ name }) => name);
  const footer =
    rows.length > maxRows
      ? `the first ${countOf(maxRows, "row")}; for more, use --max-rows, --format csv or --output`
      : countOf(rows.length, "row");
  await print(`${await formatGrid(rows.slice(0, maxRows), columns)}\n(${footer})`);
}
