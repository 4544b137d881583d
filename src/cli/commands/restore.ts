import type { Command } from "commander";
import { type SnapshotFlags, wholeNumber } from "../flags.ts";
import { signal } from "../interruption.ts";
import { addRevisionFlags, formatRevision, type RevisionFlags, runOnTable, tableCommand } from "../table-command.ts";

interface RestoreFlags extends RevisionFlags, SnapshotFlags {
  readonly savepoint?: string;
}

export function restoreCommand(program: Command): void {
  const command = tableCommand(
    program,
    "restore",
    "commit an earlier version's rows and columns again",
    "lakegate restore lake/people --version 3",
    "lakegate restore lake/people --savepoint before-migration --dry-run",
  )
    .option("--version <n>", "this version", wholeNumber(0))
    .option("--as-of <time>", "the version at this ISO 8601 time, in UTC unless it has an offset")
    .option("--savepoint <name>", "the version that this savepoint keeps")
    .action(restore);
  addRevisionFlags(command);
}

async function restore(location: string, flags: RestoreFlags): Promise<void> {
  const { version, asOf, savepoint, force } = flags;
  const options = { version, asOf, savepoint, force, signal };
  await runOnTable(
    location,
    flags,
    "restoring",
    (table) => table.restore(options),
    (report) => formatRevision(report, flags),
  );
}
