import * as Plot from "@observablehq/plot";
import type { Attempt, ColumnProfile, Index, Point } from "../model.ts";
import { at } from "./data.ts";
import { type Child, el, fill } from "./dom.ts";
import { link, TONES } from "./parts.ts";
import {
  capital,
  compact,
  count,
  countOf,
  day,
  fatesOf,
  figure,
  moment,
  percent,
  titleOf,
  valueText,
} from "./words.ts";

const MOST_BARS = 60;
const MOST_POINTS = 500;
const GRID = { stroke: "var(--line)", strokeOpacity: 1 };

/** Drawn at the width that it gets. `open` names the attempt that a click on a datum leads to. */
function chart<Datum>(
  label: string,
  options: (width: number) => Plot.PlotOptions,
  open?: (datum: Datum) => Attempt,
): HTMLElement {
  const frame = el("div.chart", { role: "img", "aria-label": label });
  let drawnAt = 0;
  new ResizeObserver(() => {
    const width = frame.clientWidth;
    if (width === 0 || width === drawnAt) return;
    drawnAt = width;
    const plot = Plot.plot({ width, height: 280, marginLeft: 48, marginTop: 12, ...options(width) });
    // The page's policy allows no inline style, so the stylesheet has these rules.
    plot.querySelector("style")?.remove();
    plot.setAttribute("aria-hidden", "true");
    plot.addEventListener("click", () => plot.value && open && link("timeline", open(plot.value).id).click());
    requestAnimationFrame(() => fill(frame, plot));
  }).observe(frame);
  return frame;
}

function legend(entries: readonly (readonly [series: string, label: string])[]): HTMLElement {
  return el(
    "ul.legend",
    entries.map(([series, label]) => el("li", el(`i.${series}`), label)),
  );
}

/** Attempts stand side by side in order, however they bunch in time, and some are labelled with their times. */
function timeAxis(times: readonly string[], width: number): Plot.ScaleOptions {
  const step = Math.ceil(times.length / Math.max(2, Math.floor(width / 130)));
  const ticks = times.flatMap((_, place) => (place % step === Math.floor(step / 2) ? place : []));
  const tickFormat = (place: number): string => `${at(times, place).slice(11, 19)}\n${day(at(times, place))}`;
  return { ticks, tickFormat, label: null, tickSize: 0, tickPadding: 8 };
}

/** Where rows went or, for a project, how its checks came out. */
export function volumeChart(attempts: readonly Attempt[], subject: Index["subject"]): Child {
  const size = Math.ceil(attempts.length / MOST_BARS);
  const sum = (group: readonly Attempt[], name: "passed" | "warned" | "failed"): [string, number] => [
    name,
    group.reduce((total, attempt) => total + attempt[name], 0),
  ];
  const bars = Array.from({ length: Math.ceil(attempts.length / size) }, (_, place) => {
    const group = attempts.slice(place * size, (place + 1) * size);
    const first = at(group, 0);
    const amounts =
      subject === "table"
        ? Object.entries(fatesOf(group))
        : [sum(group, "passed"), sum(group, "warned"), sum(group, "failed")];
    const name = size === 1 ? `${titleOf(first)}\n` : `${countOf(group.length, "attempt")} from `;
    const lines = amounts.flatMap(([series, amount]) => (amount > 0 ? `${count(amount)} ${series}` : []));
    const worst = group.findLast(({ failed }) => failed > 0) ?? first;
    const total = amounts.reduce((all, [, amount]) => all + amount, 0);
    return { place, time: first.time, worst, amounts, total, title: [name + moment(first.time), ...lines].join("\n") };
  });
  const pieces = bars.flatMap(({ place, amounts }) => amounts.map(([series, amount]) => ({ place, series, amount })));
  const series = at(bars, 0).amounts.map(([name]) => name);
  const times = bars.map(({ time }) => time);
  const options = (width: number): Plot.PlotOptions => ({
    marginBottom: 40,
    x: { ...timeAxis(times, width), type: "band", padding: bars.length < 8 ? 0.6 : 0.25 },
    y: {
      tickFormat: (value) => (Number.isInteger(value) ? compact(value) : ""),
      label: null,
      tickSize: 0,
      ticks: 4,
      nice: true,
    },
    color: { domain: series, range: series.map((name) => `var(--${name})`) },
    marks: [
      Plot.gridY({ ...GRID, ticks: 4 }),
      Plot.barY(pieces, { x: "place", y: "amount", fill: "series" }),
      Plot.tip(bars, Plot.pointerX({ x: "place", y: "total", title: "title" })),
    ],
  });
  return [
    legend(series.map((name) => [name, capital(name)])),
    chart(`${capital(series.join(", "))}, over time`, options, ({ worst }: (typeof bars)[number]) => worst),
  ];
}

/** A check's own figure or, where it has none, the rows that broke it. */
export function historyChart({ attempts }: Index, history: readonly Point[]): Child {
  const points = history
    .flatMap(([attempt, status, actual, failedRows]) => {
      const value = actual ?? failedRows;
      return value === null ? [] : { attempt: at(attempts, attempt), status, value };
    })
    .slice(-MOST_POINTS)
    .map((point, place) => ({ ...point, place }));
  if (points.length < 2) return undefined;
  type Datum = (typeof points)[number];
  const times = points.map(({ attempt }) => attempt.time);
  const title = ({ attempt, status, value }: Datum): string =>
    `${titleOf(attempt)}\n${moment(attempt.time)}\n${capital(status)}: ${figure(value)}`;
  const position = { x: "place", y: "value" };
  const options = (width: number): Plot.PlotOptions => ({
    marginBottom: 40,
    x: { ...timeAxis(times, width), inset: 24 },
    y: { tickFormat: compact, label: null, tickSize: 0, ticks: 4, nice: true, zero: true },
    marks: [
      Plot.gridY({ ...GRID, ticks: 4 }),
      Plot.line(points, { ...position, stroke: "var(--baseline)" }),
      Plot.dot(points, {
        ...position,
        r: points.length > 100 ? 2 : 4,
        fill: ({ status }: Datum) => `var(--${TONES[status]}-mark)`,
      }),
      Plot.tip(points, Plot.pointerX({ ...position, title })),
    ],
  });
  return [
    legend((["passed", "warned", "failed"] as const).map((status) => [status, capital(status)])),
    chart("The check's measured value over time", options, ({ attempt }: Datum) => attempt),
  ];
}

export function distributionChart({ bins, sides: [current, baseline] }: ColumnProfile): Child {
  const data = bins.map(({ label, ...shares }, place) => {
    const name = typeof label === "string" ? valueText(label) : label.map(figure).join(" to ");
    const before = shares.baseline === null ? "" : `\n${baseline}: ${percent(shares.baseline)}`;
    return {
      ...shares,
      place,
      name,
      from: label[0],
      to: label[1],
      title: `${name}\n${current}: ${percent(shares.current)}${before}`,
    };
  });
  const share = { tickFormat: percent, label: null, tickSize: 0, ticks: 4, nice: true };
  const [under, over] = [{ fill: "var(--baseline)" }, { fill: "var(--current)" }];
  const inset = (width: number): number => width / data.length / 5;
  const ranges = (width: number): Plot.PlotOptions => ({
    x: { label: null, tickSize: 0, ticks: 6 },
    y: share,
    marks: [
      Plot.gridY({ ...GRID, ticks: 4 }),
      Plot.rectY(data, { x1: "from", x2: "to", y2: "baseline", y1: 0, ...under, inset: 0.5 }),
      Plot.rectY(data, {
        x1: "from",
        x2: "to",
        y2: "current",
        y1: 0,
        ...over,
        insetLeft: inset(width),
        insetRight: inset(width),
      }),
      Plot.tip(data, Plot.pointerX({ x1: "from", x2: "to", y: "current", title: "title" })),
    ],
  });
  const clipped = (name: string): string => (name.length > 16 ? `${name.slice(0, 15)}…` : name);
  const categories = (): Plot.PlotOptions => ({
    height: 44 + 30 * data.length,
    marginLeft: 24 + 7 * Math.max(...data.map(({ name }) => clipped(name).length)),
    x: share,
    y: {
      type: "band",
      label: null,
      tickSize: 0,
      padding: 0.2,
      tickFormat: (place: number) => clipped(at(data, place).name),
    },
    marks: [
      Plot.gridX({ ...GRID, ticks: 4 }),
      Plot.barX(data, { y: "place", x1: 0, x2: "baseline", ...under }),
      Plot.barX(data, { y: "place", x1: 0, x2: "current", ...over, insetTop: 6, insetBottom: 6 }),
      Plot.tip(data, Plot.pointerY({ y: "place", x: "current", title: "title" })),
    ],
  });
  return [
    legend([["current", current], ...(baseline ? [["baseline", baseline] as const] : [])]),
    chart(
      `Distribution. ${data.map(({ title }) => title).join(". ")}`,
      typeof bins[0]?.label === "string" ? categories : ranges,
    ),
  ];
}
