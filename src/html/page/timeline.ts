import type { JsonRow, JsonValue } from "../../plugin/report.ts";
import type { Attempt, Index, Outcome, Result } from "../model.ts";
import { at, load } from "./data.ts";
import { type Child, el } from "./dom.ts";
import { list } from "./list.ts";
import {
  attemptLink,
  card,
  failedRowsOf,
  heading,
  link,
  note,
  type Page,
  pill,
  sentence,
  TONES,
  table,
  tags,
  tiles,
} from "./parts.ts";
import { capital, count, moment, titleOf, valueText } from "./words.ts";

const MEANINGS: Partial<Record<Outcome, string>> = {
  rejected: "None of it reached the table.",
  unchecked: "Another engine made this commit, or its checks were waived.",
  inflight: "It had not ended when this report was made.",
  "rolled-back": "Its writer stopped, and none of it reached the table.",
};

export function timelinePage(index: Index): Page {
  const attempts = list<Attempt>({
    noun: "attempts",
    items: index.attempts.toReversed(),
    text: (attempt) =>
      [
        titleOf(attempt),
        attempt.id,
        attempt.outcome,
        attempt.operation,
        attempt.time,
        moment(attempt.time),
        ...blamed(index, attempt),
      ].join(" "),
    failed: ({ failed, warned }) => failed + warned > 0,
    show: (shown) => attemptTable(index, shown),
  });
  return { title: "Timeline", body: [heading("Timeline"), el("section.card", attempts)] };
}

export function attemptTable(index: Index, attempts: readonly Attempt[]): HTMLElement {
  const findings = (attempt: Attempt): Child => {
    const { passed, warned, failed } = attempt;
    const tally = Object.entries({ failed, warned, passed }).flatMap(([status, checks]) =>
      checks ? `${count(checks)} ${status}` : [],
    );
    return [tally.join(", ") || el("span.muted", "none ran"), el("div.muted.clip", blamed(index, attempt).join(", "))];
  };
  const rowsIn = { label: "Rows in", style: "number.wide", cell: ({ rows }: Attempt) => rows && count(rows.input) };
  return table<Attempt>(
    "Attempts",
    [
      { label: "Attempt", cell: (attempt) => [attemptLink(attempt), el("div.muted", moment(attempt.time))] },
      {
        label: "Outcome",
        cell: ({ outcome, warned }) => [pill(outcome), " ", outcome === "committed" && warned > 0 && pill("warned")],
      },
      ...(index.subject === "table"
        ? [{ label: "Operation", style: "wide", cell: ({ operation }: Attempt) => operation }, rowsIn]
        : []),
      { label: "Checks", style: "wide", cell: findings },
    ],
    attempts,
  );
}

function blamed({ checks }: Index, attempt: Attempt): string[] {
  return attempt.blamed.map((check) => at(checks, check).name);
}

export async function attemptPage(index: Index, attempt: Attempt): Promise<Page> {
  const { outcome, operation, time, id, rows } = attempt;
  const { results, ran } = await load(index, attempt.detail);
  const detailed = new Set(results.map(({ check }) => check));
  const counted = (ran ? await load(index, ran) : []).filter((check) => !detailed.has(check));
  const all = [...results, ...counted.map((check): Result => ({ check, status: "passed" }))];
  const place = index.attempts.indexOf(attempt);
  const neighbour = (by: number, label: string): Child => {
    const other = index.attempts[place + by];
    return other && link("timeline", other.id, label);
  };
  const { input = 0, ...effects } = rows ?? {};
  // A rejected write's other counts are of what it would have done.
  const shownEffects = outcome === "rejected" ? [] : Object.entries<number>(effects).filter(([, amount]) => amount > 0);
  const checks = list<Result>({
    noun: "checks",
    items: all,
    text: ({ check, status, action }) =>
      [at(index.checks, check).name, at(index.checks, check).sentence, status, action].join(" "),
    failed: ({ status }) => status !== "passed",
    show: (shown) => shown.map((result) => resultPanel(index, result)),
  });
  const body = [
    heading(titleOf(attempt), pill(outcome), el("span.steps", neighbour(-1, "← Earlier"), neighbour(1, "Later →"))),
    note(
      index.subject === "table" && `${capital(operation)}, `,
      `${moment(time)} UTC. `,
      MEANINGS[outcome],
      " ",
      el("code", id),
    ),
    all.length > 0 &&
      tiles([
        ...(rows ? [["Rows in", count(input)] as const] : []),
        ...shownEffects.map(([effect, amount]) => [capital(effect), count(amount)] as const),
        ...(["failed", "warned", "passed"] as const).flatMap((status) =>
          attempt[status] > 0 ? [[`Checks ${status}`, count(attempt[status])] as const] : [],
        ),
      ]),
    card("Checks", all.length > 0 ? checks : note("No checks ran.")),
  ];
  return { title: titleOf(attempt), body };
}

function resultPanel({ checks, samples }: Index, result: Result): HTMLElement {
  const check = at(checks, result.check);
  const { status, action = check.action, expected = null, actual = null, message, failedRows, sample } = result;
  const countsRows = actual === failedRows && result.testedRows !== undefined;
  const figures = Object.entries({
    "Failed rows": failedRowsOf(result),
    Expected: expected !== null && !countsRows && valueText(expected),
    Actual: actual !== null && !countsRows && valueText(actual),
  }).flatMap(([label, value]) => (value ? el("div", el("dt", label), el("dd", value)) : []));
  const missing = samples ? "No sample of these rows was kept." : "Sample rows were left out of this report.";
  return el(
    `article.result.${TONES[status]}`,
    el("header", pill(status), el("h3", link("checks", check.name)), tags([action && `action: ${action}`])),
    check.sentence && note(sentence(check.sentence)),
    message && message !== check.sentence?.[0] && el("p", capital(message)),
    figures.length > 0 && el("dl.figures", figures),
    sample ? sampleTable(check.name, check.columns ?? [], sample, failedRows) : !!failedRows && note(missing),
  );
}

function sampleTable(
  check: string,
  read: readonly string[],
  rows: readonly JsonRow[],
  of: Result["failedRows"],
): Child {
  const cell = (value: JsonValue = null): Child =>
    value === null || value === "" ? el("i.muted", value === null ? "null" : "empty") : valueText(value);
  const columns = Object.keys(rows[0] ?? {}).map((name) => ({
    label: valueText(name),
    style: read.includes(name) ? "sample.read" : "sample",
    cell: (row: JsonRow) => cell(row[name]),
  }));
  return [
    el("h4", `Sample rows (${rows.length}${of ? ` of ${count(of)}` : ""})`),
    table(`Sample rows of ${check}`, columns, rows),
  ];
}
