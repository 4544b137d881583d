import { statSync } from "node:fs";
import type { Command } from "commander";
import { LakegateError } from "../../errors.ts";
import type { Table } from "../../index.ts";
import { ValidationFailedError } from "../../plugin/index.ts";
import type { TableOptions, WriteOptions } from "../../table/options.ts";
import { addCheckFlags, type CheckFlags, optionsFromFlags } from "../check-flags.ts";
import { addCiFlags, type CiFlags, wantsCiFiles, writeCiFiles } from "../ci-flags.ts";
import { engineFromFlag, openWhereReadable } from "../cluster-flag.ts";
import { databaseOptions } from "../database-flags.ts";
import { fileOptions } from "../file-flags.ts";
import { addJsonFlag, choice, examples, type JsonFlag, usageError } from "../flags.ts";
import { signal } from "../interruption.ts";
import { loadLibraryAndEngine, using } from "../library.ts";
import { addMonitorFlags } from "../monitor-flags.ts";
import { withProgress } from "../progress.ts";
import { formatAccepted } from "../render/report.ts";
import { countOf } from "../render/words.ts";
import { addSideFlags } from "../side-flags.ts";
import { addSourceFlags, type SourceFlags } from "../source-flags.ts";
import { notice, print, printJson } from "../terminal.ts";
import { addWritingFlags, rowOptions, type WritingFlags, withTableFlags } from "../writing-flags.ts";

interface WriteFlags
  extends WritingFlags,
    Pick<WriteOptions, "replace" | "idempotencyKey">,
    CheckFlags,
    CiFlags,
    SourceFlags,
    JsonFlag {
  readonly where?: string;
}

export function writeCommand(program: Command): void {
  const command = program
    .command("write")
    .summary("check a batch and, if it passes, commit it")
    .description(
      "Check a batch and, if it passes, commit it. The first write creates the table and stores its key and checks, which every later write must pass.",
    )
    .argument("<table>", "the table's folder")
    .argument("[files...]", "CSV, TSV, JSON, JSON Lines or Parquet files, or folders of them; or one table or database")
    .addOption(
      choice("--op <operation>", "default: upsert with a key, else insert", "upsert", "insert", "overwrite", "delete"),
    )
    .option("--where <predicate>", "with --op delete and no files: delete the rows that match")
    .addOption(choice("--replace <what>", "overwrite: what the batch replaces (default: table)", "table", "partitions"))
    .option("--idempotency-key <text>", "write nothing if a write with this key has already committed")
    .option("--dry-run", "run every check and store nothing")
    .addHelpText(
      "after",
      examples(
        "lakegate write lake/people people.csv --key id --ordering ts --check 'select count(*) from <TABLE_NAME> where name is null#0'",
        "lakegate write lake/people changes.jsonl --dry-run",
        "lakegate write lake/people people.parquet --config hudi.properties --plugin ./validators.ts",
        "lakegate write s3://lake/people --engine sc://spark:15002 --query 'select * from staging.people'",
        `lakegate write lake/people --op delete --where "region = 'eu'"`,
      ),
    )
    .action(write);
  for (const add of [
    addWritingFlags,
    addCheckFlags,
    addMonitorFlags,
    addCiFlags,
    addSideFlags,
    addSourceFlags,
    addJsonFlag,
  ])
    add(command);
}

async function write(location: string, files: string[], flags: WriteFlags): Promise<void> {
  const { where, dryRun = false } = flags;
  if (wantsCiFiles(flags) && !dryRun) throw usageError("--junit and --markdown go with --dry-run.");
  if (where !== undefined && files.length > 0) throw usageError("Give files or --where, not both.");
  const engineQuery = flags.engine !== undefined && files.length === 0 ? flags.query : undefined;
  if (where !== undefined && engineQuery !== undefined) throw usageError("Give --query or --where, not both.");
  if (
    ((where ?? engineQuery) === undefined && files.length === 0) ||
    statSync(location, { throwIfNoEntry: false })?.isFile()
  ) {
    throw usageError("Give the table's folder, then the files to write.");
  }

  const library = await loadLibraryAndEngine(flags);
  const options = withTableFlags(await optionsFromFlags(library, flags, { location, name: flags.name }), flags);
  const deletes = options.write?.operation === "delete";
  if (where !== undefined && !deletes) throw usageError("--where deletes rows. Add --op delete to confirm that.");

  // Before the table is created, so that a mistyped path leaves nothing behind.
  const input =
    where ??
    (engineQuery === undefined ? undefined : options.engine?.sql(engineQuery)) ??
    (await openWhereReadable(library, files, {
      ...fileOptions(flags),
      ...databaseOptions(flags),
      s3: options.s3,
      engine: engineFromFlag(library, flags),
      signal,
    }));

  const given = { ...rowOptions(flags), replace: flags.replace, idempotencyKey: flags.idempotencyKey, signal };
  await using(library.Table[deletes ? "open" : "openOrCreate"](location, options), async (table) => {
    const report = await withProgress("starting", (onProgress) =>
      typeof input === "string"
        ? table.delete(input, { ...given, onProgress })
        : table.write(input, { ...given, onProgress }),
    ).catch(async (error: unknown) => {
      if (error instanceof ValidationFailedError) await writeCiFiles(flags, location, error.report.checks);
      if (error instanceof LakegateError && error.kind !== "rejected")
        await noticeWhatWasKept(table, options).catch(() => {});
      throw error;
    });
    await writeCiFiles(flags, location, report.checks);
    await (flags.json ? printJson(report) : print(await formatAccepted(report, dryRun)));
    // Only advice: the write is done, and its exit status must say so.
    if (!dryRun) await noticeWhatWasNotStored(table, options).catch(() => {});
  });
}

/** A first write that fails still binds the next, so that it cannot go in unchecked. A slip in it is kept too. */
async function noticeWhatWasKept(table: Table, options: TableOptions): Promise<void> {
  const { schema, key, ordering, partitionBy, sensitive, checks } = await table.contract();
  if (schema !== null) return;
  const kept = [
    !options.key && key.length > 0 && `--key ${key}`,
    !options.ordering && ordering.length > 0 && `--ordering ${ordering}`,
    !options.partitionBy && partitionBy.length > 0 && `--partition-by ${partitionBy}`,
    !options.sensitive && sensitive.length > 0 && `--sensitive ${sensitive}`,
    !options.validators?.length && checks.length > 0 && countOf(checks.length, "check"),
  ].filter(Boolean);
  if (kept.length === 0) return;
  notice(
    `This table has no rows yet, and keeps what an earlier write gave it: ${kept.join(", ")}. Give a flag again to replace it, or delete the table's folder to start afresh.`,
  );
}

/** Only the first write stores these, and it is easy to believe that a later one did. */
async function noticeWhatWasNotStored(
  table: Table,
  { validators, sensitive = [], guarded }: TableOptions,
): Promise<void> {
  if (!validators?.length && [sensitive].flat().length === 0 && guarded !== false) return;
  const { collectValidators } = await import("../../contract/checks.ts");
  const stored = await table.contract();
  const has = (names: readonly string[], name: string) =>
    names.some((held) => held.toLowerCase() === name.toLowerCase());
  const storedChecks = stored.checks.map(({ name }) => name);
  const checks = collectValidators(validators).checks.filter(({ name }) => !storedChecks.includes(name));
  const unstored = [
    checks.length > 0 && countOf(checks.length, "check"),
    [sensitive].flat().some((name) => !has(stored.sensitive, name)) && "--sensitive",
    guarded === false && stored.guarded && "--no-guard",
  ].filter(Boolean);
  if (unstored.length === 0) return;
  notice(
    `The table already existed, and did not store ${unstored.join(" or ")}. To do that, use \`lakegate contract set\`.`,
  );
}
