import type { Command } from "commander";
import type { ImportOptions } from "../../table/import.ts";
import { addCheckFlags, type CheckFlags, optionsFromFlags } from "../check-flags.ts";
import { addEngineFlags, addJsonFlag, choice, type EngineFlags, examples, type JsonFlag, names } from "../flags.ts";
import { loadLibraryAndEngine } from "../library.ts";
import { withProgress } from "../progress.ts";
import { formatAccepted } from "../render/report.ts";
import { addSideFlags } from "../side-flags.ts";
import { addStoreFlags } from "../store-flags.ts";
import { notice, print, printJson } from "../terminal.ts";
import { type WritingFlags, withTableFlags } from "../writing-flags.ts";

interface ImportFlags extends WritingFlags, Pick<ImportOptions, "duplicates">, CheckFlags, EngineFlags, JsonFlag {}

export function importCommand(program: Command): void {
  const command = program
    .command("import")
    .summary("copy a Hudi table into a new table, if it passes the checks")
    .description(
      "Copy a Hudi table's rows, key, ordering and partitions into a new table, as one checked write. The Hudi table is only read.",
    )
    .argument("<source>", "the Hudi table's folder")
    .argument("<table>", "the new table's folder")
    .addOption(choice("--duplicates <action>", "for rows that share a key (default: fail)", "fail", "newest"))
    .option("--dry-run", "run every check and store nothing")
    .optionsGroup("The new table (default: as the Hudi table):")
    .option("--key <columns>", "the columns that identify a row", names)
    .addOption(choice("--key-scope <scope>", "where a key is unique; table for a global index", "table", "partition"))
    .option("--ordering <columns>", "of two rows with one key, the higher value here wins", names)
    .option("--partition-by <columns>", "partition the rows by these columns", names)
    .addOption(choice("--table-type <type>", "how updates are stored", "merge-on-read", "copy-on-write"))
    .option("--name <name>", "the table's name")
    .option("--retention <time>", "how long old versions are kept, such as '30 days' (default: 7 days)")
    .option("--no-guard", "let other engines write to the table, unchecked")
    .addHelpText(
      "after",
      examples(
        "lakegate import hudi/trips lake/trips --config hudi.properties",
        "lakegate import s3://old/trips s3://lake/trips --check 'select count(*) from <TABLE_NAME> where fare < 0#0'",
      ),
    )
    .action(importHudi);
  for (const add of [addCheckFlags, addSideFlags, addStoreFlags, addEngineFlags, addJsonFlag]) add(command);
}

async function importHudi(source: string, location: string, flags: ImportFlags): Promise<void> {
  const library = await loadLibraryAndEngine(flags);
  const options = withTableFlags(await optionsFromFlags(library, flags, { location, name: flags.name }), flags);
  const { table, report } = await withProgress("starting", (onProgress) =>
    library.Table.import(source, location, { ...options, duplicates: flags.duplicates, onNotice: notice, onProgress }),
  );
  try {
    await (flags.json ? printJson(report) : print(await formatAccepted(report, flags.dryRun ?? false)));
    const { key, keyScope } = await table.contract();
    if (key.length > 0 && keyScope === "partition" && !options.keyScope) {
      notice("Keys are unique within each partition. If Hudi used a global index, import with --key-scope table.");
    }
  } finally {
    await table.close();
  }
}
