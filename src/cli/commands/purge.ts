import type { Command } from "commander";
import type { Report } from "../../plugin/index.ts";
import { addFileFlags, type FileFlags, fileOptions } from "../file-flags.ts";
import { signal } from "../interruption.ts";
import { addSideFlags } from "../side-flags.ts";
import { addRevisionFlags, formatRevision, type RevisionFlags, runOnTable, tableCommand } from "../table-command.ts";

export function purgeCommand(program: Command): void {
  const command = tableCommand(
    program,
    "purge",
    "Erase keys from every file of a table, for good. All earlier versions go too, except savepoints, which lose only the keys.",
    "lakegate purge lake/people forgotten.csv --dry-run",
    "lakegate purge lake/people forgotten.csv",
  )
    .summary("erase keys from every file, and give up earlier versions")
    .argument("<files...>", "files with the key's columns")
    .action(purge);
  for (const add of [addFileFlags, addSideFlags, addRevisionFlags]) add(command);
}

async function purge(location: string, files: string[], flags: RevisionFlags & FileFlags): Promise<void> {
  const keys = { files, options: fileOptions(flags) };
  const format = async (report: Report): Promise<string> => {
    const erased =
      report.outcome === "committed" ? "\nEarlier versions are erased. Savepoints remain, without the keys." : "";
    return (await formatRevision(report, flags)) + erased;
  };
  await runOnTable(location, flags, "purging", (table) => table.purge(keys, { force: flags.force, signal }), format);
}
