import type { Command } from "commander";
import type { Validation } from "../../index.ts";
import { addCheckFlags, type CheckFlags, optionsFromFlags } from "../check-flags.ts";
import { EXIT_STATUS } from "../failure.ts";
import { addFileFlags, type FileFlags, fileOptions } from "../file-flags.ts";
import { addEngineFlags, addJsonFlag, type EngineFlags, examples, type JsonFlag, usageError } from "../flags.ts";
import { signal } from "../interruption.ts";
import { loadLibrary, using } from "../library.ts";
import { withProgress } from "../progress.ts";
import { formatChecks } from "../render/report.ts";
import { print, printJson } from "../terminal.ts";

type ValidateFlags = CheckFlags & FileFlags & EngineFlags & JsonFlag & { readonly schema?: string };

export function validateCommand(program: Command): void {
  const command = program
    .command("validate")
    .summary("run checks on a table or a file, and store nothing")
    .description("Run checks on a table or a file, and store nothing. A table's own checks run beside any given here.")
    .argument("<source>", "a table, a file or a folder of files")
    .option("--schema <ddl>", "the columns of a file (default: inferred)")
    .addHelpText(
      "after",
      examples(
        "lakegate validate lake/people",
        "lakegate validate people.csv --config hudi.properties --json",
        "lakegate validate people.csv --check 'select count(*) - count(distinct id) from <TABLE_NAME>#0'",
      ),
    )
    .action(validate);
  for (const add of [addCheckFlags, addFileFlags, addEngineFlags, addJsonFlag]) add(command);
}

async function validate(source: string, flags: ValidateFlags): Promise<void> {
  const verdict = await withProgress("checking", () => judge(source, flags));
  // Nothing failed, but to report a pass would vouch for rows that nothing looked at.
  if (verdict.checks.length === 0) {
    throw usageError(`There are no checks to run on ${source}. Give some with --check, --config or --plugin.`);
  }
  if (!verdict.passed) process.exitCode = EXIT_STATUS.rejected;
  await (flags.json ? printJson(verdict) : print((await formatChecks(verdict.checks)).trimStart()));
}

async function judge(source: string, flags: ValidateFlags): Promise<Validation> {
  const library = await loadLibrary(flags);
  const { validators = [], available, sensitive, settings } = await optionsFromFlags(library, flags);
  const { Dataset, Table } = library;
  const { schema } = flags;
  const options = { validators, sensitive, settings, signal };
  if (await Table.exists(source)) {
    return using(Table.open(source, { ...options, available, schema }), (table) => table.validate({ signal }));
  }
  return library.validate(await Dataset.open(source, { ...fileOptions(flags), schema, signal }), options);
}
