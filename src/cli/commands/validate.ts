import type { Command } from "commander";
import { databaseKind, withoutSecrets } from "../../dataset/database/address.ts";
import type { SuiteResult } from "../../expectations.ts";
import type { Dataset, Table, TableOptions, Validation } from "../../index.ts";
import { addCheckFlags, type CheckFlags, optionsFromFlags } from "../check-flags.ts";
import { addCiFlags, type CiFlags, writeCiFiles } from "../ci-flags.ts";
import { engineFromFlag } from "../cluster-flag.ts";
import { databaseOptions } from "../database-flags.ts";
import { EXIT_STATUS } from "../failure.ts";
import { fileOptions } from "../file-flags.ts";
import { addJsonFlag, examples, type JsonFlag, usageError } from "../flags.ts";
import { signal } from "../interruption.ts";
import { loadLibraryAndEngine, using } from "../library.ts";
import { withProgress } from "../progress.ts";
import { formatChecks } from "../render/report.ts";
import { addSourceFlags, type SourceFlags } from "../source-flags.ts";
import { s3Options } from "../store-flags.ts";
import { reportSuite, runSuiteFromFlags } from "../suite-flags.ts";
import { notice, print, printJson } from "../terminal.ts";

type ValidateFlags = CheckFlags & CiFlags & SourceFlags & JsonFlag & { readonly schema?: string };

const NO_SUITE = { suite: undefined, suiteParam: undefined, blockFrom: undefined, resultFormat: undefined };

export function validateCommand(program: Command): void {
  const command = program
    .command("validate")
    .summary("run checks on a table or a file, and store nothing")
    .description("Run checks on a table or a file, and store nothing. A table's own checks run beside any given here.")
    .argument("<source>", "a table, a file, a folder of files or a database")
    .option("--schema <ddl>", "the columns of a file (default: inferred)")
    .addHelpText(
      "after",
      examples(
        "lakegate validate lake/people",
        "lakegate validate lake/people --suite suite.json",
        "lakegate validate people.csv --config hudi.properties --json",
        "lakegate validate people.csv --check 'select count(*) - count(distinct id) from <TABLE_NAME>#0'",
      ),
    )
    .action(validate);
  for (const add of [addCheckFlags, addCiFlags, addSourceFlags, addJsonFlag]) add(command);
}

async function validate(source: string, flags: ValidateFlags): Promise<void> {
  const { suite, ...verdict } = await withProgress("checking", () => judge(source, flags));
  // Nothing failed, but to report a pass would vouch for rows that nothing looked at.
  if (!suite && verdict.checks.length === 0) {
    throw usageError(
      `There are no checks to run on ${withoutSecrets(source)}. Give some with --check, --rules, --config or --plugin.`,
    );
  }
  await writeCiFiles(flags, withoutSecrets(source), verdict.checks, suite);
  if (suite) return reportSuite(suite, verdict, flags);
  if (!verdict.passed) process.exitCode = EXIT_STATUS.rejected;
  await (flags.json ? printJson(verdict) : print((await formatChecks(verdict.checks)).trimStart()));
}

async function judge(source: string, flags: ValidateFlags): Promise<Validation & { suite?: SuiteResult }> {
  const library = await loadLibraryAndEngine(flags);
  const { Dataset, Table } = library;
  const { schema } = flags;
  const s3 = s3Options(flags);
  const engine = engineFromFlag(library, flags);
  const isTable = !databaseKind(source) && (await Table.exists(source, { s3, signal }));
  // Here a suite gives a result of its own, and is not turned into a gate.
  const checkFlags = flags.suite ? { ...flags, ...NO_SUITE } : flags;
  const given = await optionsFromFlags(library, checkFlags, { location: isTable ? source : undefined });
  const { validators = [], available, sensitive = [], settings, views } = given;
  const options = { validators, sensitive, settings, views, s3, signal };
  const suiteOn = async (rows: Dataset, masked = sensitive) =>
    flags.suite && { suite: await runSuiteFromFlags(library, rows, flags, { ...options, sensitive: masked }) };
  if (!isTable) {
    const rows = await Dataset.open(source, {
      ...fileOptions(flags),
      ...databaseOptions(flags),
      schema,
      s3,
      engine,
      signal,
    });
    return { ...(await library.validate(rows, options)), ...(await suiteOn(rows)) };
  }

  return using(Table.open(source, { ...options, available, schema, s3, ...(engine && { engine }) }), async (table) => {
    // A table leaves these out, but whoever gives them here wants them run on its rows.
    const onBatch = validators.filter((check) => "scope" in check && ["input", "accepted"].includes(check.scope));
    const standing = await table.validate({ signal });
    await accountForSkipped(table, validators, standing.checks, onBatch);
    if (onBatch.length === 0 && !flags.suite) return standing;
    const masked = [sensitive, (await table.contract()).sensitive].flat();
    const rows = await table.snapshot({ signal });
    const { passed, checks } = await library.validate(rows, { ...options, validators: onBatch, sensitive: masked });
    return {
      passed: standing.passed && passed,
      checks: [...standing.checks, ...checks],
      ...(await suiteOn(rows, masked)),
    };
  });
}

/** With no write, a check of a batch or a change cannot run, and a pass must not seem to include it. */
async function accountForSkipped(
  table: Table,
  given: TableOptions["validators"],
  results: Validation["checks"],
  stillToRun: TableOptions["validators"],
): Promise<void> {
  const { collectValidators } = await import("../../contract/checks.ts");
  const run = [...results, ...collectValidators(stillToRun).checks];
  const skipped = (checks: readonly { readonly name: string }[]): string[] =>
    checks.map(({ name }) => name).filter((name) => !run.some((check) => check.name === name));
  const stored = skipped((await table.contract()).checks);
  const unrun = skipped(collectValidators(given).checks).find((name) => !stored.includes(name));
  const advice = "Try it with `lakegate write --dry-run`.";
  if (unrun) throw usageError(`The check "${unrun}" judges a write, and there is none. ${advice}`);
  for (const name of stored) notice(`The stored check "${name}" judges a write, so it did not run. ${advice}`);
}
