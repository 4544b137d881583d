import type { Command } from "commander";
import type { Savepoint } from "../../index.ts";
import { examples, wholeNumber } from "../flags.ts";
import { signal } from "../interruption.ts";
import { formatGrid } from "../render/grid.ts";
import { addTableFlags, runOnTable, type TableFlags, tableCommand } from "../table-command.ts";

export function savepointCommand(program: Command): void {
  const addExample = "lakegate savepoint add lake/people before-migration";
  const removeExample = "lakegate savepoint remove lake/people before-migration";
  const listExample = "lakegate savepoint list lake/people";
  const savepoint = program
    .command("savepoint")
    .description("keep a version past the retention time")
    .addHelpText("after", examples(addExample, listExample, removeExample));
  const commands = [
    tableCommand(savepoint, "add", "keep a version under a name", addExample)
      .argument("<name>", "the savepoint's name")
      .option("--version <n>", "default: the newest", wholeNumber(0))
      .action(add),
    tableCommand(savepoint, "list", "list the savepoints", listExample).action(list),
    tableCommand(savepoint, "remove", "let a version go at a later cleaning", removeExample)
      .argument("<name>", "the savepoint's name")
      .action(remove),
  ];
  for (const command of commands) addTableFlags(command);
}

async function add(location: string, name: string, flags: TableFlags & { readonly version?: number }): Promise<void> {
  const format = ({ version }: Savepoint): string => `The savepoint keeps version ${version}.`;
  const options = { version: flags.version, signal };
  await runOnTable(location, flags, "saving", (table) => table.addSavepoint(name, options), format);
}

async function list(location: string, flags: TableFlags): Promise<void> {
  const format = (savepoints: Savepoint[]): string | Promise<string> =>
    savepoints.length === 0 ? "No savepoints." : formatGrid(savepoints.map((saved) => ({ ...saved })));
  await runOnTable(location, flags, "reading", (table) => table.savepoints({ signal }), format);
}

async function remove(location: string, name: string, flags: TableFlags): Promise<void> {
  const format = ({ version }: Savepoint): string => `Removed the savepoint of version ${version}.`;
  await runOnTable(location, flags, "removing", (table) => table.removeSavepoint(name, { signal }), format);
}
