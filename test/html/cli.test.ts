import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { formatJunit, formatMarkdown } from "../../src/cli/render/ci.ts";
import { NO_NULL_NAMES, workspace } from "../cli/support.ts";
import { suiteOf } from "../project/support.ts";
import { readSite } from "./support.ts";

const FILES = { "good.csv": "id,name\n1,Ada\n", "bad.csv": "id,name\n77123,\n" };

it("writes a report, and serves one until it is stopped", async () => {
  const { run, json, start } = workspace(FILES);
  await run("write", "people", "good.csv", "--key", "id", "--check", NO_NULL_NAMES);
  expect((await run("report", "people")).status).toBe(2);
  const { body } = await json("report", "people", "--output", "site");
  expect(readSite(body.path).index).toMatchObject({ name: "people", attempts: [{ outcome: "committed", passed: 1 }] });

  const watcher = start(["report", "people", "--watch"]);
  onTestFinished(() => watcher.kill());
  const [url] = /http:\S+/.exec(await once(watcher.stdout, "data"));
  expect(await (await fetch(url)).text()).toContain("data-live");
  watcher.kill("SIGINT");
  expect(await once(watcher, "close")).toEqual([0, null]);
});

it("writes files for CI whether the checks pass or fail", async () => {
  const suite = JSON.stringify({ name: "s", ...suiteOf(["column_values_to_not_be_null", { column: "name" }]) });
  const { run, folder } = workspace({ ...FILES, "suite.json": suite });
  const files = ["--junit", "out/checks.xml", "--markdown", "checks.md"];
  const written = () =>
    ["out/checks.xml", "checks.md"].map((name) => readFileSync(join(folder, name), "utf8")).join("");
  const check = ["--check", NO_NULL_NAMES];

  expect((await run("write", "people", "bad.csv", ...check, "--dry-run", ...files)).status).toBe(1);
  expect(written()).toMatch(/tests="1" failures="1".*❌ Failed/s);
  expect(written()).not.toContain("77123");
  expect((await run("validate", "good.csv", ...check, ...files)).status).toBe(0);
  expect(written()).toMatch(/tests="1" failures="0".*✅ Passed/s);
  expect((await run("validate", "bad.csv", "--suite", "suite.json", ...files)).status).toBe(1);
  expect(written()).toMatch(/failures="1".*expect_column_values_to_not_be_null\(name\).*1 of 1/s);
  expect((await run("write", "people", "good.csv", ...files)).status).toBe(2);
});

it("keeps markup in names and messages as text", () => {
  const checks = [
    { name: '<b>"&\0', status: "error", failedRows: null, message: "a|b `@team`\nnext" },
    { name: "soft", status: "warned", action: "drop", failedRows: 2, testedRows: 1000, message: "2 rows" },
  ];
  const junit = formatJunit("t", checks);
  expect(junit).toContain('name="&#60;b&#62;&#34;&#38;\\u0000"');
  expect(junit).toContain('tests="2" failures="0" errors="1"');
  expect(formatMarkdown("t", checks).split("\n").slice(6, 8)).toEqual([
    '| error | ` <b>"&\\u0000 ` |  |  | `` a\\|b `@team`\\nnext `` |',
    "| warned | ` soft ` | drop | 2 of 1,000 | ` 2 rows ` |",
  ]);
});
