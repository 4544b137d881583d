import { existsSync } from "node:fs";
import { parse } from "node:path";
import type { Command } from "commander";
import type { ColumnProfile, Profile } from "../../expectations.ts";
import type { JsonRow, JsonValue } from "../../plugin/index.ts";
import { engineFromFlag } from "../cluster-flag.ts";
import { databaseOptions } from "../database-flags.ts";
import { fileOptions } from "../file-flags.ts";
import {
  addJsonFlag,
  addSnapshotFlags,
  examples,
  type JsonFlag,
  names,
  type SnapshotFlags,
  usageError,
} from "../flags.ts";
import { signal } from "../interruption.ts";
import { loadLibraryAndEngine } from "../library.ts";
import { withProgress } from "../progress.ts";
import { formatGrid } from "../render/grid.ts";
import { countOf } from "../render/words.ts";
import { addSourceFlags, type SourceFlags } from "../source-flags.ts";
import { s3Options } from "../store-flags.ts";
import { print, printJson } from "../terminal.ts";

interface ProfileFlags extends SnapshotFlags, SourceFlags, JsonFlag {
  readonly schema?: string;
  readonly output?: string;
  readonly force?: boolean;
  readonly sensitive?: readonly string[];
}

const LONGEST_VALUE = 27;
const COMMONEST = 3;

export function profileCommand(program: Command): void {
  const command = program
    .command("profile")
    .description("describe each column, and propose a suite of expectations")
    .argument("<source>", "a table, a file, a folder of files or a database")
    .option("--output <file>", "save the suite here, under the file's name")
    .option("--force", "replace that file if it exists")
    .option("--sensitive <columns>", "only count these columns, beside those that a table's contract masks", names)
    .option("--schema <ddl>", "the columns of a file (default: inferred)")
    .addHelpText(
      "after",
      examples(
        "lakegate profile orders.csv --output orders.json",
        "lakegate profile shop.db --table orders --sensitive email --json",
      ),
    )
    .action(run);
  for (const add of [addSnapshotFlags, addSourceFlags, addJsonFlag]) add(command);
}

async function run(source: string, flags: ProfileFlags): Promise<void> {
  const { schema, version, asOf, output } = flags;
  // People edit a proposed suite, and a second run must not undo that.
  if (output !== undefined && existsSync(output) && !flags.force)
    throw usageError(`${output} exists. To replace it, add --force.`);
  const access = { s3: s3Options(flags), signal };
  const library = await loadLibraryAndEngine(flags);
  const { profile, saveSuite } = await import("../../expectations.ts");
  const { storedSensitive } = await import("../../table/stored-sensitive.ts");
  const found = await withProgress("profiling", async () => {
    const dataset = await library.Dataset.open(source, {
      ...fileOptions(flags),
      ...databaseOptions(flags),
      ...access,
      schema,
      version,
      asOf,
      engine: engineFromFlag(library, flags),
    });
    const sensitive = [...(flags.sensitive ?? []), ...(await storedSensitive(source, access))];
    return profile(dataset, { name: output && parse(output).name, sensitive, signal });
  });
  if (output !== undefined) await saveSuite(output, found.suite);
  await (flags.json ? printJson(found) : print(await formatProfile(found, output)));
}

async function formatProfile({ rowCount, columns, suite }: Profile, output: string | undefined): Promise<string> {
  const proposed = countOf(suite.expectations.length, "expectation");
  return [
    `${countOf(rowCount, "row")}, ${countOf(columns.length, "column")}.`,
    await formatGrid(columns.map(rowOf)),
    output === undefined
      ? `To save the ${proposed} proposed, add --output suite.json.`
      : `Saved ${proposed} to ${output}. Read them before you rely on them.`,
  ].join("\n\n");
}

function rowOf(column: ColumnProfile): JsonRow {
  const { name, type, nulls, distinct = "", min, max } = column;
  return { column: name, type: short(type), nulls, distinct, min: short(min), max: short(max), notes: notesOf(column) };
}

function notesOf({ mean, stdev, values, shape, minLength, maxLength }: ColumnProfile): string {
  const round = (figure: number): number => Number(figure.toPrecision(4));
  if (typeof mean === "number")
    return `mean ${round(mean)}${typeof stdev === "number" ? `, stdev ${round(stdev)}` : ""}`;
  if (values?.some(({ count }) => count > 1)) {
    const shown = values.slice(0, COMMONEST).map(({ value, count }) => `${short(value)} (${count})`);
    return [...shown, ...(values.length > COMMONEST ? ["…"] : [])].join(", ");
  }
  return typeof minLength === "number"
    ? [`${minLength} to ${maxLength} characters`, shape].filter(Boolean).join(", ")
    : "";
}

function short(value: JsonValue | undefined): string {
  const characters = [...String(value ?? "")];
  return characters.length > LONGEST_VALUE
    ? `${characters.slice(0, LONGEST_VALUE - 1).join("")}…`
    : characters.join("");
}
