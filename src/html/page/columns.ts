import type { ColumnProfile, ColumnSummary, Figure, Index } from "../model.ts";
import { distributionChart } from "./charts.ts";
import { checkTable } from "./checks.ts";
import { load } from "./data.ts";
import { type Child, el } from "./dom.ts";
import { list } from "./list.ts";
import { card, heading, link, note, type Page, table, tags } from "./parts.ts";
import { count, figure, percent, valueText } from "./words.ts";

export function columnsPage({ columns, checks }: Index): Page {
  const profiled = [
    {
      label: "Nulls",
      style: "number",
      cell: ({ nullShare }: ColumnSummary) => nullShare !== undefined && percent(nullShare),
    },
    {
      label: "Distinct",
      style: "number.wide",
      cell: ({ distinct }: ColumnSummary) => distinct !== undefined && count(distinct),
    },
  ];
  const checksOn = ({ name }: ColumnSummary): string =>
    count(checks.filter((check) => check.columns?.includes(name)).length);
  const found = list<ColumnSummary>({
    noun: "columns",
    items: columns,
    text: ({ name, type, roles }) => [name, type, ...roles].join(" "),
    show: (shown) =>
      table<ColumnSummary>(
        "Columns",
        [
          { label: "Column", cell: ({ name, roles }) => [link("columns", name), " ", tags(roles)] },
          { label: "Type", cell: ({ type }) => el("code", type) },
          ...(columns.some(({ profile }) => profile) ? profiled : []),
          { label: "Checks", style: "number.wide", cell: checksOn },
        ],
        shown,
      ),
  });
  return { title: "Columns", body: [heading("Columns"), el("section.card", found)] };
}

export async function columnPage(index: Index, { name, type, roles, profile }: ColumnSummary): Promise<Page> {
  const checks = index.checks.filter(({ columns }) => columns?.includes(name));
  const withheld = roles.includes("sensitive")
    ? "This column is sensitive, so its values are not shown."
    : index.samples
      ? "No distribution is drawn for this kind of column."
      : "Values were left out of this report.";
  const body = [
    heading(name, el("code", type), tags(roles)),
    profile
      ? profileCards(await load(index, profile), withheld)
      : card("Profile", note("This column has no profile. A monitored table keeps one for each commit.")),
    card(
      "Checks that read it",
      checks.length > 0
        ? list({ noun: "checks", items: checks, text: (check) => check.name, show: checkTable })
        : note("None does."),
    ),
  ];
  return { title: name, body };
}

function profileCards(profile: ColumnProfile, withheld: string): Child {
  const { sides, figures, drift, bins } = profile;
  const shown = (value: Figure): Child =>
    value !== null && (typeof value === "number" ? figure(value) : valueText(value));
  type Row = ColumnProfile["figures"][number];
  const side = (label: string | null, place: 1 | 2) =>
    label === null ? [] : [{ label, style: "number", cell: (row: Row) => shown(row[place]) }];
  const metrics = drift.map(([label, value]) => el("div", el("dt", label), el("dd", figure(value))));
  return el(
    "div.pair",
    card(
      "Distribution",
      bins.length > 0 ? distributionChart(profile) : note(withheld),
      profile.baseline && note(`The baseline is ${profile.baseline}.`),
      metrics.length > 0 && [el("h3.group", "Drift from the baseline"), el("dl.figures", metrics)],
    ),
    card(
      "Profile",
      table<Row>(
        "Profile",
        [{ label: "Figure", cell: ([label]) => label }, ...side(sides[0], 1), ...side(sides[1], 2)],
        figures,
      ),
    ),
  );
}
