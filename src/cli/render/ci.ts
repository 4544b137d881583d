/** Check results for CI systems. These files are widely read, so they hold messages and counts, and no sample rows. */

import { blocksWrite, type CheckResult } from "../../plugin/index.ts";
import { escapeControls } from "../terminal.ts";
import { countOf, formatCount } from "./words.ts";

/** Keeps a summary within what a pull request's comment can hold. */
const MOST_LISTED = 100;
const LONGEST_CELL = 250;

export function formatJunit(subject: string, checks: readonly CheckResult[]): string {
  const count = (wanted: CheckResult["status"]): number => checks.filter(({ status }) => status === wanted).length;
  const totals = `tests="${checks.length}" failures="${count("failed")}" errors="${count("error")}"`;
  const cases = checks.map((check) => {
    const { name, status, message = "" } = check;
    const start = `    <testcase classname="${xml(subject)}" name="${xml(name)}"`;
    if (status === "passed") return `${start}/>`;
    const detail = xml([message, check.failedRows && `Failed rows: ${failedRows(check)}`].filter(Boolean).join("\n"));
    const tag = status === "error" ? "error" : "failure";
    // JUnit has no warning, and one must not turn a build red.
    const body =
      status === "warned"
        ? `<system-out>Warning: ${detail}</system-out>`
        : `<${tag} message="${xml(message)}">${detail}</${tag}>`;
    return `${start}>\n      ${body}\n    </testcase>`;
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="lakegate" ${totals}>`,
    `  <testsuite name="${xml(subject)}" ${totals}>`,
    ...cases,
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

export function formatMarkdown(subject: string, checks: readonly CheckResult[]): string {
  const failed = checks.filter(blocksWrite);
  const warned = checks.filter(({ status }) => status === "warned");
  const notable = [...failed, ...warned];
  const verdict = failed.length > 0 ? "❌ Failed" : warned.length > 0 ? "⚠️ Passed with warnings" : "✅ Passed";
  const tally = `${formatCount(failed.length)} failed, ${formatCount(warned.length)} warned, ${formatCount(checks.length - notable.length)} passed`;
  const rows = notable.slice(0, MOST_LISTED).map((check) => {
    const { status, name, action = "", message = "" } = check;
    return `| ${status} | ${markdown(name)} | ${action} | ${failedRows(check)} | ${markdown(message)} |`;
  });
  const blocks = [
    `### ${checks.length > 0 ? verdict : "No checks ran"}: ${markdown(subject)}`,
    checks.length > 0 && `${countOf(checks.length, "check")}: ${tally}.`,
    rows.length > 0 && ["| Status | Check | Action | Failed rows | Why |", "|---|---|---|--:|---|", ...rows].join("\n"),
    notable.length > rows.length && `And ${formatCount(notable.length - rows.length)} more that did not pass.`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function failedRows({ failedRows, testedRows }: CheckResult): string {
  if (failedRows === null) return "";
  return formatCount(failedRows) + (testedRows ? ` of ${formatCount(testedRows)}` : "");
}

function xml(text: string): string {
  return escapeControls(text, "\n")
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"\n]/g, (found) => `&#${found.charCodeAt(0)};`);
}

/** In a code span nothing is markup, a link or a mention. Only a table's bar still needs its escape. */
function markdown(given: string): string {
  const whole = escapeControls(given);
  const text = whole.length > LONGEST_CELL ? `${whole.slice(0, LONGEST_CELL)}…` : whole;
  const fence = "`".repeat(Math.max(0, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length)) + 1);
  // Renderers disagree on a bar that follows a backslash, so the two are kept apart.
  return text && `${fence} ${text.replaceAll("\\|", "\\ |").replaceAll("|", "\\|")} ${fence}`;
}
