/** Reports and check results, for people. */

import { blocksWrite, type CheckResult, type Report, type RowCounts } from "../../plugin/index.ts";
import { escapeControls } from "../terminal.ts";
import { formatGrid, formatValue } from "./grid.ts";
import { countOf, formatCount, indent } from "./words.ts";

export async function formatAccepted(report: Report, dryRun: boolean): Promise<string> {
  const { outcome, operation, version, rows, checks, inferredSchema } = report;
  if (outcome === "duplicate") return `Nothing changed: version ${version} was written with this idempotency key.`;
  const headline = dryRun
    ? "Dry run passed, and nothing was stored"
    : outcome === "committed"
      ? `Committed version ${version}`
      : "Nothing changed";
  const lines = [`${headline}: ${operation}, ${formatRowCounts(rows)}.`];
  if (inferredSchema) lines.push(`Inferred columns: ${escapeControls(inferredSchema)}`);
  if (report.sideTablesPending) {
    lines.push(
      `The side tables are behind, and a later write will catch them up: ${escapeControls(report.sideTablesPending)}`,
    );
  }
  return [...lines, await formatChecks(checks)].join("\n");
}

export async function formatRejection({ operation, checks, inferredSchema }: Report): Promise<string> {
  const lines = ["Rejected: At least one pre-commit validation failed. The table is unchanged."];
  if (operation === "contract") lines.push("The stored rows break a new check. Fix them first, or add --from-now-on.");
  if (["alter", "restore", "purge"].includes(operation)) lines.push("To go ahead anyway, add --force.");
  if (inferredSchema) lines.push(`Inferred columns: ${escapeControls(inferredSchema)}`);
  return [...lines, await formatChecks(checks)].join("\n");
}

export function formatRowCounts({ input, ...effects }: RowCounts): string {
  const changes = Object.entries(effects).flatMap(([effect, count]) =>
    count ? `${formatCount(count)} ${effect}` : [],
  );
  return [`${countOf(input, "row")} in`, ...changes].join(", ");
}

/** Each check that did not pass, then a tally. */
export async function formatChecks(checks: readonly CheckResult[]): Promise<string> {
  if (checks.length === 0) return "No checks ran.";
  const notable = checks.filter(({ status }) => status !== "passed");
  const blocks = await Promise.all(notable.map(formatCheck));
  const failed = checks.filter(blocksWrite).length;
  const warned = notable.length - failed;
  const outcome =
    failed > 0
      ? `${failed} of ${countOf(checks.length, "check")} failed`
      : `${countOf(checks.length - warned, "check")} passed`;
  const tally = `${outcome}${warned > 0 ? `, ${formatCount(warned)} warned` : ""}.`;
  return blocks.length === 0 ? tally : `\n${[...blocks, tally].join("\n\n")}`;
}

async function formatCheck(check: CheckResult): Promise<string> {
  const { name, status, message = "", expected, actual, failedRows, sample } = check;
  const compared = `expected ${formatValue(expected)}, got ${formatValue(actual)}`;
  const lines = message ? [escapeControls(message, "\n")] : [];
  // A message leaves out any value that could come from a row.
  if ((expected !== null || actual !== null) && !message.startsWith(compared)) {
    lines.push(`expected: ${formatValue(expected)}`, `actual:   ${formatValue(actual)}`);
  }
  if (sample.length > 0) {
    const all = failedRows === null ? "" : ` of ${formatCount(failedRows)}`;
    lines.push(`Sample rows (${sample.length}${all}):`, indent(await formatGrid(sample)));
  }
  return `${status.toUpperCase()} ${escapeControls(name)}\n${indent(lines.join("\n"))}`;
}
