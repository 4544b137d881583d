import type { Command } from "commander";
import type { Verification } from "../../index.ts";
import { signal } from "../interruption.ts";
import { countOf, indent } from "../render/words.ts";
import { addTableFlags, runOnTable, type TableFlags, tableCommand } from "../table-command.ts";
import { escapeControls } from "../terminal.ts";

/** A damaged table is not a rejected write. */
const DAMAGED = 3;

export function verifyCommand(program: Command): void {
  const description = "check that a table's files, log, index and stored answers agree";
  addTableFlags(tableCommand(program, "verify", description, "lakegate verify lake/people").action(verify));
}

async function verify(location: string, flags: TableFlags): Promise<void> {
  const { ok } = await runOnTable(location, flags, "verifying", (table) => table.verify({ signal }), format);
  if (!ok) process.exitCode = DAMAGED;
}

function format({ ok, version, files, rows, problems }: Verification): string {
  if (version === null) return "The table has no version yet.";
  if (ok) return `Version ${version} is sound: ${countOf(files, "file")}, ${countOf(rows, "row")}.`;
  const lines = problems.map(({ kind, path, message }) => indent(escapeControls(`${path ?? kind}: ${message}`)));
  return [`Version ${version} has ${countOf(problems.length, "problem")}:`, ...lines].join("\n");
}
