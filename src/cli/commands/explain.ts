import type { Command } from "commander";
import type { Explanation } from "../../index.ts";
import { addCheckFlags, type CheckFlags } from "../check-flags.ts";
import { signal } from "../interruption.ts";
import { indent } from "../render/words.ts";
import { addTableFlags, runOnTable, type TableFlags, tableCommand } from "../table-command.ts";
import { escapeControls } from "../terminal.ts";

export function explainCommand(program: Command): void {
  const command = tableCommand(
    program,
    "explain",
    "say how each check will run on the next write, and why",
    "lakegate explain lake/people",
    "lakegate explain lake/people --check 'select median(age) from <TABLE_NAME>#40'",
  ).action(explain);
  addCheckFlags(command);
  addTableFlags(command);
}

async function explain(location: string, flags: TableFlags & CheckFlags): Promise<void> {
  await runOnTable(location, flags, "planning", (table) => table.explain({ signal }), format);
}

function format(explanations: readonly Explanation[]): string {
  const entries = explanations.map(
    ({ name, evaluation, reason }) =>
      `${escapeControls(name)}\n${indent(escapeControls(`${evaluation ?? "error"}: ${reason}`))}`,
  );
  return entries.join("\n") || "The table has no checks.";
}
