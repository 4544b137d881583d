import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import type { Point } from "../results.ts";

const TITLE = "Mean time of a validated 1,000-row upsert against the size of the table";

export function plotSvg(points: readonly Point[]): string {
  const { document } = parseHTML("<!doctype html><html><body></body></html>");
  const sorted = points.toSorted((a, b) => a.tableRows - b.tableRows);
  const place = { x: "tableRows", y: "ms", z: "system" };
  const svg = Plot.plot({
    document,
    marginLeft: 60,
    marginRight: 110,
    marginTop: 30,
    marginBottom: 40,
    inset: 10,
    x: { type: "log", label: "Rows in the table", ticks: [...new Set(sorted.map(({ tableRows }) => tableRows))] },
    y: { type: "log", label: "Mean commit, ms", grid: true, nice: true, tickFormat: "," },
    marks: [
      Plot.line(sorted, { ...place, stroke: "system" }),
      Plot.dot(sorted, { ...place, fill: "system", r: 4 }),
      Plot.text(sorted, Plot.selectLast({ ...place, text: "system", textAnchor: "start", dx: 8 })),
    ],
  });
  svg.querySelector("style")?.remove();
  // An image takes no colours from the page around it, which may be dark.
  svg.setAttribute("style", "background: white; color: black; font-size: 12px");
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  svg.prepend(Object.assign(document.createElement("title"), { textContent: TITLE }));
  return `${svg.outerHTML}\n`;
}
