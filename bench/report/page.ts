/** npm run bench:report -- [results.json] [folder]: rewrites the figures in performance.md, and their plot. */

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../processes.ts";
import { RESULTS_PATH, readResults } from "../results.ts";
import { SCENARIOS } from "../scenarios/index.ts";
import { section, targetsTable } from "./markdown.ts";
import { plotSvg } from "./plot.ts";

const [resultsPath = RESULTS_PATH, folder = join(ROOT, "docs")] = process.argv.slice(2);
const saved = readResults(resultsPath);
const names = Object.keys(SCENARIOS);
const place = (entry: string): number => names.indexOf(entry.split(" ")[0] as string);
const results = Object.entries(saved).toSorted(([a], [b]) => place(a) - place(b) || a.length - b.length);

// Where two scenarios measured the same point, the later one in the list wins.
const allPoints = results.flatMap(([, { points = [] }]) => points);
const points = [...new Map(allPoints.map((point) => [`${point.system} ${point.tableRows}`, point])).values()];
if (points.length > 0) writeFileSync(join(folder, "performance.svg"), plotSvg(points));

const machines = new Set(results.map(([, { machine, date }]) => `${date.slice(0, 10)} on ${machine}`));
const missing = names.filter((name) => !(name in saved));
const figures = [
  `Measured ${[...machines].join(", and ")}.`,
  targetsTable(results),
  missing.length > 0 && `Not measured: ${missing.map((name) => `\`${name}\``).join(", ")}.`,
  points.length > 0 && "![Commit time against table size](performance.svg)",
  ...results.map(([name, result]) => section(name, result)),
];

const page = join(folder, "performance.md");
const between = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s;
const text = readFileSync(page, "utf8");
if (!between.test(text)) throw new Error(`${page} lacks the comments that mark its figures.`);
writeFileSync(
  page,
  text.replace(between, () => `\n${figures.filter(Boolean).join("\n\n")}\n\n`),
);
