import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { binsOf, categoryBins } from "../../src/html/bins.ts";
import { serveReport, writeReport } from "../../src/html/index.ts";
import { buildSite, DETAILED_RESULTS } from "../../src/html/site.ts";
import { drift, expectOrDrop, expectOrFail, singleResult, Table } from "../../src/index.ts";
import { projectOf, suiteOf } from "../project/support.ts";
import { tempFolder } from "../support/environment.ts";
import { readSite, rejection, siteOf } from "./support.ts";

async function people(options = {}) {
  const folder = tempFolder();
  const table = await Table.create(join(folder, "people"), {
    schema: "id int, age int, email string, city string",
    key: "id",
    statsTable: false,
    validators: [expectOrDrop("adult", "age >= 18"), expectOrFail("has city", "city is not null")],
    ...options,
  });
  onTestFinished(() => table.close());
  const output = join(folder, "report");
  return { table, output, build: async (given) => readSite(await writeReport(table, { output, ...given })) };
}

const person = (id, rest) => ({ id, age: 30, email: `secret${id}@example.com`, city: "Ghent", ...rest });

describe("a table's report", () => {
  it("shows held and rejected rows masked, and keeps a rejection as the verdict", async () => {
    const { table, build } = await people({ sensitive: "email" });
    await table.upsert([person(1), person(2, { age: 7 })]);
    await rejection(table.upsert([person(3, { city: null })]));
    await table.setContract({ validators: [expectOrFail("has id", "id > 0")] });

    const { index, resultOf, text } = await build();
    const [committed, rejected] = index.attempts.filter(({ operation }) => operation === "upsert");
    expect(index.attempts[index.standing[0]]).toBe(rejected);
    expect(resultOf(committed, "adult")).toMatchObject({
      status: "warned",
      sample: [{ id: "2", age: "7", email: "***", city: "Ghent" }],
    });
    expect(resultOf(rejected, "has city").sample).toEqual([{ id: 3, age: 30, email: "***", city: null }]);
    expect(index.checks[0]).toMatchObject({ runs: 2, warned: 1, failed: 0, columns: ["age"] });
    expect(index.checks[0].sentence.join("|")).toBe(
      "Every incoming row must satisfy |age >= 18|. A row that does not is dropped.",
    );
    expect(text).not.toContain("secret");
  });

  it("hides what was stored before a column became sensitive, and all values on request", async () => {
    const validators = [
      drift(),
      expectOrDrop("adult", "age >= 18"),
      singleResult("select coalesce(max(email), '') from <TABLE_NAME> where age > 100#''", { name: "oldest" }),
    ];
    const { table, build } = await people({ validators });
    await table.upsert([person(1), person(2, { age: 7 })]);
    await table.upsert([person(4, { city: "Lyon" })]);
    await rejection(table.upsert([person(3, { age: 120 })]));

    const open = await build();
    for (const id of [1, 2, 3, 4]) expect(open.text).toContain(`secret${id}`);
    expect(open.index.checks[0].sentence).toEqual([
      expect.stringMatching(/^In each write, the columns must not drift from the last 10 commits \(limits: .*\)\.$/),
    ]);
    expect(open.load(open.index.columns[3].profile).bins).toEqual([
      { label: "Lyon", current: 1, baseline: 0 },
      { label: "Ghent", current: 0, baseline: 1 },
    ]);
    const masked = await build({ sensitive: "EMAIL" });
    expect(masked.text).not.toContain("secret");
    expect(masked.text).toContain("Ghent");
    expect((await build({ samples: false })).text).not.toMatch(/secret|Ghent|Lyon/);
    await expect(build({ sensitive: "emial" })).rejects.toThrow(/emial/);
    await expect(build({ samples: "false" })).rejects.toThrow(/true or false/);
  });

  it("reports a table whose only write was rejected", async () => {
    const { table, build } = await people({ schema: undefined, sensitive: "email" });
    await rejection(table.upsert([person(1), person(2, { city: null })]));
    const { index, text } = await build();
    expect(index.attempts.map(({ outcome }) => outcome)).toEqual(["rejected"]);
    expect(text).not.toContain("secret");
  });

  it("replaces its own files and no others", async () => {
    const { table, output } = await people();
    const assets = join(output, "lakegate-report");
    mkdirSync(assets, { recursive: true });
    writeFileSync(join(assets, "mine.js"), "mine");
    await writeReport(table, { output });
    const before = readdirSync(assets);
    await table.upsert([person(1)]);
    await writeReport(table, { output });
    expect(readdirSync(assets)).toHaveLength(before.length);
    expect(readdirSync(assets)).not.toEqual(before);
    expect(readFileSync(join(assets, "mine.js"), "utf8")).toBe("mine");

    const [site, linked] = [tempFolder(), tempFolder()];
    writeFileSync(join(site, "index.html"), "mine");
    symlinkSync(site, join(linked, "lakegate-report"));
    for (const taken of [site, linked, join(site, "index.html"), table.location]) {
      await expect(writeReport(table, { output: taken })).rejects.toMatchObject({ kind: "invalid" });
    }
    expect(readdirSync(site)).toEqual(["index.html"]);
    expect(readFileSync(join(site, "index.html"), "utf8")).toBe("mine");
  });

  it("is served to this machine's own names only, and follows writes", async () => {
    const { table } = await people();
    const { url, close } = await serveReport(table);
    onTestFinished(close);
    const statusFor = (host) =>
      new Promise((resolve) => get(url, { headers: { host } }, (reply) => resolve(reply.resume().statusCode)));
    expect(new URL(url).hostname).toBe("127.0.0.1");
    expect(await statusFor(`localhost:${new URL(url).port}`)).toBe(200);
    expect(await statusFor("localhost.example.test")).toBe(403);
    expect((await fetch(new URL("/", url))).status).toBe(404);
    expect((await fetch(`${url}package.json`)).status).toBe(404);

    const first = await (await fetch(url)).text();
    await rejection(table.upsert([person(3, { city: null })]));
    await vi.waitFor(async () => expect(await (await fetch(url)).text()).not.toBe(first), { timeout: 30_000 });
  });
});

it("counts old passes without keeping them, and keeps every failure", async () => {
  const passes = Array.from({ length: 1000 }, (_, place) => ({
    name: `c${place}`,
    status: "passed",
    failedRows: 0,
    sample: [],
  }));
  const count = DETAILED_RESULTS / passes.length + 2;
  const attempts = Array.from({ length: count }, (_, id) => ({
    id: String(id),
    results: id === 0 ? passes.with(5, { ...passes[5], status: "failed", failedRows: 2 }) : passes,
  }));
  const { index, load } = siteOf(await buildSite({ attempts, checks: [], columns: [], disclose: (result) => result }));
  expect(index.detailedFrom).toBe(2);
  expect(index.attempts[0]).toMatchObject({ passed: 999, failed: 1, blamed: [5] });
  expect(load(index.attempts[0].detail).results).toHaveLength(1);
  expect(load(load(index.attempts[0].detail).ran)).toHaveLength(1000);
  expect(index.checks[5]).toMatchObject({ runs: count, failed: 1, failedRows: 2 });
  expect(load(index.checks[5].history)).toHaveLength(count - 1);
});

it("puts two distributions on the same bins", () => {
  const uniform = (from) => Array.from({ length: 101 }, (_, percent) => from + percent);
  const bins = binsOf(uniform(0), uniform(100));
  expect(bins).toHaveLength(20);
  expect(bins[3]).toEqual({ label: [30, 40], current: expect.closeTo(0.1), baseline: 0 });
  expect(bins[13]).toEqual({ label: [130, 140], current: 0, baseline: expect.closeTo(0.1) });
  expect(binsOf(Array(101).fill(0), undefined)).toMatchObject([{ current: 1, baseline: null }]);
  const many = new Map(Array.from({ length: 20 }, (_, name) => [String(name), 0.05]));
  expect(categoryBins(many, undefined).at(-1)).toMatchObject({ label: "(all others)", current: expect.closeTo(0.4) });
});

it("is a checkpoint's data-docs action", async () => {
  const project = await projectOf({
    "lakegate.yml": "datasources: { files: { location: data, assets: { towns: { path: towns.csv } } } }",
    "data/towns.csv": "town\nGhent\nAtlantis\n",
    "expectations/real.json": suiteOf(["column_values_to_be_in_set", { column: "town", value_set: ["Ghent"] }]),
  });
  const run = (settings) =>
    project.runCheckpoint({
      expectation_suite_name: "real",
      batch_request: { datasource_name: "files", data_asset_name: "towns" },
      action_list: [
        { action: { class_name: "StoreValidationResultAction" } },
        { action: { class_name: "UpdateDataDocsAction", ...settings } },
      ],
    });
  const path = join(project.folder, "uncommitted/data_docs/local_site/index.html");
  await run();
  expect(existsSync(path)).toBe(true);
  const { index, load } = readSite(path);
  expect(index.attempts).toMatchObject([{ outcome: "failed", operation: "real on towns" }]);
  expect(load(index.attempts[0].detail).results).toMatchObject([
    { failedRows: 1, testedRows: 2, sample: [{ town: "Atlantis" }] },
  ]);
  await run({ samples: false });
  expect(readSite(path).index).toMatchObject({ standing: [1], checks: [{ runs: 2, failed: 2 }] });
  expect(readSite(path).text).not.toContain("Atlantis");
});
