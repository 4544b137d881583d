/** `npm run bench:site`: how long the report of 10,000 commits and 3,000 checks takes to build, and to open. */

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { writeSite } from "../src/html/folder.ts";
import { writeReport } from "../src/html/index.ts";
import { buildSite } from "../src/html/site.ts";
import { attemptOf, tableSource } from "../src/html/table-source.ts";
import { type CheckResult, expect, Table } from "../src/index.ts";
import { launchBrowser } from "../test/support/browser.ts";

const COMMITS = 10_000;
const CHECKS = 3000;
const folder = mkdtempSync(join(tmpdir(), "lakegate-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

const validators = Array.from({ length: CHECKS }, (_, place) => expect(`rule ${place}`, `n <> ${place}`));
const passes = validators.map(
  ({ name }): CheckResult => ({
    name,
    status: "passed",
    action: "warn",
    expected: 0,
    actual: 0,
    failedRows: 0,
    testedRows: 1000,
    sample: [],
    evaluation: "batch",
  }),
);

/** One check warns in each commit. */
function reportOf(version: number, checks: readonly CheckResult[]) {
  const place = version % checks.length;
  const warning = {
    ...passes[0],
    ...checks[place],
    status: "warned",
    actual: 3,
    failedRows: 3,
    message: "3 rows broke it",
  };
  const rows = { input: 1000, inserted: 1000, updated: 0, deleted: 0, skipped: 0, dropped: 0, quarantined: 0 };
  const instant = `synthetic-${version}`;
  return {
    outcome: "committed",
    operation: "insert",
    version,
    instant,
    rows,
    checks: checks.with(place, warning as CheckResult),
  } as const;
}

async function timed<Result>(label: string, work: () => Promise<Result>): Promise<Result> {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(cpu);
  console.log(
    `${label}: ${Math.round(performance.now() - start)} ms (${Math.round((user + system) / 1000)} ms of this process's CPU)`,
  );
  return result;
}

const location = join(folder, "table");
await (await Table.create(location, { schema: "n int", validators })).close();
const commitPath = (version: number): string =>
  join(location, "_delta_log", `${String(version).padStart(20, "0")}.json`);
const { commitInfo } = JSON.parse(readFileSync(commitPath(0), "utf8").split("\n")[0] as string);
const timeOf = (version: number): number => commitInfo.timestamp + version * 60_000;
for (let version = 1; version <= COMMITS; version++) {
  const first = (version * 30) % CHECKS;
  const report = reportOf(version, version > COMMITS - 100 ? passes : passes.slice(first, first + 30));
  const lakegate = {
    ...commitInfo.lakegate,
    instant: report.instant,
    operation: "insert",
    time: timeOf(version),
    report,
  };
  writeFileSync(commitPath(version), `${JSON.stringify({ commitInfo: { ...commitInfo, lakegate } })}\n`);
}
const table = await Table.open(location);
await timed("From a log on disk; each commit ran 30 of the checks, and the last 100 ran all", () =>
  writeReport(table, { output: join(folder, "from-disk") }),
);

// As a log, this would be 4 GB of JSON.
const attempts = Array.from({ length: COMMITS }, (_, version) => {
  const report = reportOf(version, passes);
  return attemptOf({
    ...report,
    report,
    state: "completed",
    checked: true,
    time: new Date(timeOf(version)).toISOString(),
  });
});
const source = { ...(await tableSource(table, { limit: 1 })), attempts, standing: [COMMITS - 1] };
const path = await timed("From entries in memory; every commit ran every check", async () =>
  writeSite(join(folder, "from-memory"), await buildSite(source)),
);
await table.close();

const browser = await launchBrowser();
const page = await browser.newPage();
const visit = async (label: string, route: string, drawn: string): Promise<void> => {
  await page.goto("about:blank");
  await page.goto(`${pathToFileURL(path)}#/${route}`);
  const shownAt = await page.waitForFunction(`document.querySelector("${drawn}") && performance.now()`);
  console.log(`Opening ${label}: ${Math.round(Number(await shownAt.jsonValue()))} ms`);
};
await visit("the overview, in a new browser", "", ".chart svg");
await visit("the overview again", "", ".chart svg");
await visit("the timeline", "timeline", "td");
await visit("the checks", "checks", "td");
await visit("a commit's 3,000 results", `timeline/synthetic-${COMMITS - 1}`, ".result");
await browser.close();
