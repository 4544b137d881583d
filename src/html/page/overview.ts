/** The first screen: is it healthy, and if not, why. */

import type { Attempt, CheckSummary, Index } from "../model.ts";
import { volumeChart } from "./charts.ts";
import { at, load } from "./data.ts";
import { type Child, el } from "./dom.ts";
import { card, checkLink, link, note, type Page, pill, strip, type Tone, table, tiles } from "./parts.ts";
import { attemptTable } from "./timeline.ts";
import { capital, count, countOf, fatesOf, moment, percent, titleOf } from "./words.ts";

const LISTED = 5;

export async function overviewPage(index: Index): Promise<Page> {
  const { attempts, checks, subject } = index;
  const judged = attempts.filter(
    ({ rows, outcome }) => subject === "project" || (rows && (rows.input > 0 || outcome === "rejected")),
  );
  const troubled = checks
    .filter(({ failed, warned }) => failed + warned > 0)
    .sort((a, b) => b.failed + b.warned - a.failed - a.warned || b.failed - a.failed);
  const body = [
    await verdict(index),
    totals(index),
    el(
      "div.pair",
      card(
        subject === "table" ? "Rows over time" : "Checks over time",
        judged.length > 0 ? volumeChart(judged, subject) : note("No rows have been checked yet."),
      ),
      card(
        "Checks that fail most",
        troubled.length > 0 ? worstChecks(troubled) : note("No check has failed or warned."),
      ),
    ),
    attempts.length > 0 &&
      card(
        "Latest attempts",
        attemptTable(index, attempts.slice(-LISTED).reverse()),
        el("p", el("a", { href: "#/timeline" }, "See the whole timeline")),
      ),
  ];
  return { title: "Overview", body };
}

async function verdict(index: Index): Promise<HTMLElement> {
  const standing = index.standing.map((place) => at(index.attempts, place));
  const [worst] = standing.toSorted((a, b) => b.failed - a.failed || b.warned - a.warned);
  const [tone, headline, meaning] = index.subject === "table" ? judgeTable(worst) : judgeSuites(standing);
  const results = worst && worst.blamed.length > 0 ? (await load(index, worst.detail)).results : [];
  const unpassed = results.filter(({ status }) => status !== "passed");
  const reasons = unpassed.slice(0, 3).map(({ check, status, message }) => {
    return el(
      "li",
      pill(status),
      el("span", link("checks", at(index.checks, check).name), message && el("span.muted", ` — ${message}`)),
    );
  });
  return el(
    `section.verdict.${tone}`,
    el(
      "div",
      el("h1", { tabindex: "-1" }, headline),
      note(
        worst &&
          `${worst.outcome === "rejected" ? capital(worst.operation) : titleOf(worst)}, ${moment(worst.time)} UTC. `,
        meaning,
      ),
      reasons.length > 0 && el("ul.reasons", reasons),
      unpassed.length > reasons.length && note(`And ${count(unpassed.length - reasons.length)} more.`),
    ),
    worst && link("timeline", worst.id, el("span.action", tone === "good" ? "See its checks" : "See what happened")),
  );
}

type Verdict = readonly [tone: Tone, headline: string, meaning: string];

function judgeTable(latest: Attempt | undefined): Verdict {
  if (!latest) return ["plain", "No write to judge yet", "The first one will show here."];
  const { outcome, passed, warned, failed } = latest;
  const ran = countOf(passed + warned + failed, "check");
  if (outcome === "rejected") {
    return [
      "bad",
      "The latest write was rejected",
      `${count(failed)} of ${ran} failed, so none of it reached the table.`,
    ];
  }
  if (outcome === "unchecked") {
    return ["warn", "The latest commit was not checked", "Another engine made it, or its checks were waived."];
  }
  if (warned > 0) return ["warn", "The latest write passed with warnings", `${count(warned)} of ${ran} warned.`];
  if (passed === 0)
    return ["plain", "The latest write ran no checks", "Give the table some with lakegate contract set."];
  return ["good", "Healthy: the latest write passed", `${ran} passed.`];
}

function judgeSuites(latest: readonly Attempt[]): Verdict {
  const failing = latest.filter(({ outcome }) => outcome === "failed").length;
  const all = countOf(latest.length, "validation");
  return failing > 0
    ? ["bad", `${count(failing)} of ${all} failed`, "Each counts as of its latest run."]
    : ["good", `Healthy: ${all} passed`, "Each counts as of its latest run."];
}

function totals({ attempts, checks, subject }: Index): HTMLElement {
  const ended = (wanted: string): number => attempts.filter(({ outcome }) => outcome === wanted).length;
  if (subject === "project") {
    return tiles([
      ["Runs", count(attempts.length)],
      ["Passed", count(ended("passed"))],
      ["Failed", count(ended("failed"))],
      ["Checks", count(checks.length)],
    ]);
  }
  const fates = Object.entries(fatesOf(attempts));
  const all = fates.reduce((sum, [, rows]) => sum + rows, 0) || 1;
  const others = [
    ended("unchecked") > 0 && `${count(ended("unchecked"))} unchecked`,
    ended("rejected") > 0 && `${countOf(ended("rejected"), "write")} rejected`,
  ].filter(Boolean);
  return tiles([
    ["Commits", count(ended("committed") + ended("unchecked")), others.join(", ") || "no write rejected"],
    ...fates.map(([fate, rows]) => [capital(`rows ${fate}`), count(rows), percent(rows / all)] as const),
  ]);
}

function worstChecks(checks: readonly CheckSummary[]): Child {
  return table<CheckSummary>(
    "Checks that fail most",
    [
      { label: "Check", cell: (check) => [checkLink(check), strip(check)] },
      {
        label: "Not passed",
        style: "number",
        cell: ({ failed, warned, runs }) => `${count(failed + warned)} of ${count(runs)}`,
      },
    ],
    checks.slice(0, LISTED),
  );
}
