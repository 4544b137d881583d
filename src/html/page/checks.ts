import type { CheckSummary, Index, Point } from "../model.ts";
import { historyChart } from "./charts.ts";
import { at, load } from "./data.ts";
import { type Child, el } from "./dom.ts";
import { list } from "./list.ts";
import {
  attemptLink,
  card,
  checkLink,
  heading,
  link,
  note,
  type Page,
  pill,
  sentence,
  strip,
  table,
  tags,
  tiles,
} from "./parts.ts";
import { count, figure, moment, percent, titleOf } from "./words.ts";

const textOf = ({ name, sentence, action }: CheckSummary): string => [name, sentence?.join(""), action].join(" ");

export function checksPage({ checks }: Index): Page {
  const found = list<CheckSummary>({
    noun: "checks",
    items: checks.toSorted((a, b) => b.failed - a.failed || b.warned - a.warned),
    text: textOf,
    failed: ({ failed, warned }) => failed + warned > 0,
    show: checkTable,
  });
  return { title: "Checks", body: [heading("Checks"), el("section.card", found)] };
}

export function checkTable(checks: readonly CheckSummary[]): HTMLElement {
  const latest = ({ recent: marks }: CheckSummary): Child => marks.length > 0 && pill(at(marks, marks.length - 1));
  return table<CheckSummary>(
    "Checks",
    [
      { label: "Check", cell: (check) => [checkLink(check), " ", tags([check.group])] },
      { label: "Action", style: "wide", cell: ({ action }) => tags([action]) },
      { label: "Latest", cell: latest },
      { label: "Recent", style: "wide", cell: strip },
      { label: "Failed", style: "number", cell: ({ failed }) => count(failed) },
      { label: "Warned", style: "number.wide", cell: ({ warned }) => count(warned) },
      { label: "Runs", style: "number.wide", cell: ({ runs }) => count(runs) },
    ],
    checks,
  );
}

export async function checkPage(index: Index, check: CheckSummary): Promise<Page> {
  const { name, action, runs, failed, warned, failedRows, columns = [] } = check;
  const history = await load(index, check.history);
  const attemptOf = ([place]: Point) => at(index.attempts, place);
  const results = list<Point>({
    noun: "results",
    items: history.toReversed(),
    text: (point) => [titleOf(attemptOf(point)), moment(attemptOf(point).time), point[1]].join(" "),
    failed: ([, status]) => status !== "passed",
    show: (shown) =>
      table<Point>(
        "Results",
        [
          { label: "Attempt", cell: (point) => attemptLink(attemptOf(point)) },
          { label: "Time (UTC)", style: "wide", cell: (point) => moment(attemptOf(point).time) },
          { label: "Status", cell: ([, status]) => pill(status) },
          { label: "Actual", style: "number", cell: ([, , actual]) => actual !== null && figure(actual) },
          { label: "Failed rows", style: "number.wide", cell: ([, , , rows]) => rows !== null && count(rows) },
        ],
        shown,
      ),
  });
  const chart = historyChart(index, history);
  const body = [
    heading(name, tags([action && `action: ${action}`])),
    note(check.sentence ? sentence(check.sentence) : "This check is not in today's contract or suites."),
    columns.length > 0 &&
      note(
        "Reads ",
        columns.map((column, place) => [place > 0 && ", ", link("columns", column)]),
      ),
    tiles([
      ["Runs", count(runs), runs > 0 && `${percent((runs - failed - warned) / runs)} passed`],
      ["Failed", count(failed)],
      ["Warned", count(warned)],
      ["Rows that broke it", count(failedRows)],
    ]),
    chart &&
      card(
        history.every(([, , actual, rows]) => (actual ?? rows) === rows) ? "Failed rows over time" : "Value over time",
        chart,
      ),
    card(
      "History",
      results,
      runs > history.length && note(`${count(runs - history.length)} older passes are counted, and not listed.`),
    ),
  ];
  return { title: name, body };
}

export function contractPage({ checks, facts, subject }: Index): Page {
  const title = subject === "table" ? "Contract" : "Suites";
  const rule = ({ name, action, sentence: words }: CheckSummary): Child =>
    el("li", el("p", sentence(words)), el("p.small", link("checks", name), " ", tags([action])));
  const rules = list<CheckSummary>({
    noun: "checks",
    items: checks.filter((check) => check.sentence),
    text: textOf,
    show: (shown) =>
      Array.from(new Set(shown.map(({ group }) => group)), (suite) => [
        suite && el("h3.group", `Suite ${suite}`),
        el("ul.rules", shown.filter(({ group }) => group === suite).map(rule)),
      ]),
  });
  const about = facts.map((fact) => el("li", sentence(fact)));
  const body = [
    heading(title),
    about.length > 0 && card("The table", el("ul.rules", about)),
    card(subject === "table" ? "What every write must pass" : "What the data must pass", rules),
  ];
  return { title, body };
}
