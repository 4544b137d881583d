import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Project } from "../../src/expectations.ts";
import { Table } from "../../src/index.ts";
import { workspace } from "../cli/support.ts";
import { tempFolder } from "../support/environment.ts";
import { numbers, projectOf, writeFiles } from "./support.ts";

const FILES = {
  "lakegate.yml": String.raw`
datasources:
  landing:
    location: data
    assets:
      orders: { glob: "orders/*.csv" }
      all: { path: orders }
      days: { glob: "events/day=*" }
      visits:
        regex: 'visits (?P<month>\d\d)-(?<year>\d{4})\.csv'
        reader: { skipRows: 1 }
      none: { glob: "*.parquet" }
  loose:
    location: data/orders
`,
  "data/orders/o2.csv": numbers(2),
  "data/orders/o10.csv": numbers(10),
  "data/orders/.o11.csv": numbers(11),
  "data/events/day=1/a.csv": numbers(1),
  "data/events/day=2/a.csv": numbers(2),
  "data/events/day=2/b.csv": numbers(3),
  "data/visits 12-2025.csv": `Visits\n${numbers(12)}`,
  "data/visits 01-2026.csv": `Visits\n${numbers(1)}`,
  "data/visits 02-2026.csv.tmp": "",
};

describe("a project", () => {
  it("lists its assets, and their batches oldest first", async () => {
    const project = await projectOf(FILES);
    const names = (await project.assets()).map(({ datasource, asset }) => `${datasource}/${asset}`);
    expect(names.join(" ")).toBe(
      "landing/orders landing/all landing/days landing/visits landing/none loose/o10.csv loose/o2.csv",
    );
    expect(await project.batches({ datasource: "landing", asset: "visits" })).toEqual([
      { month: "12", year: "2025", path: "visits 12-2025.csv" },
      { month: "01", year: "2026", path: "visits 01-2026.csv" },
    ]);
  });

  it("hands out the latest batch, or the one asked for", async () => {
    const project = await projectOf(FILES);
    for (const [request, rows] of [
      [{ asset: "orders" }, 10],
      [{ asset: "orders", index: 0 }, 2],
      [{ asset: "orders", parameters: { path: "orders/o2.csv" } }, 2],
      [{ asset: "all" }, 12],
      [{ asset: "days" }, 5],
      [{ asset: "visits" }, 1],
      [{ asset: "visits", parameters: { year: 2025 } }, 12],
      [{ asset: "visits", parameters: { month: 1 } }, 1],
      [{ datasource: "loose", asset: "o2" }, 2],
    ]) {
      const { dataset } = await project.batch({ datasource: "landing", ...request });
      expect(await dataset.count(), JSON.stringify(request)).toBe(rows);
    }
  });

  it("never gives another batch in place of one that is not there", async () => {
    const project = await projectOf(FILES);
    for (const [request, message] of [
      [{ asset: "none" }, /landing\/none has no batch/],
      [{ asset: "orders", index: -3 }, /no batch at index -3 among the 2/],
      [{ asset: "visits", parameters: { year: 2030 } }, /no batch with year=2030/],
      [{ asset: "visits", parameters: { yaer: 2025 } }, /no batch parameter yaer/],
      [{ asset: "orders", parameters: { version: 1 } }, /has no versions/],
      [{ asset: "constructor" }, /no asset "constructor".* orders, all/],
      [{ datasource: "loose", asset: "../events" }, /no asset/],
      [{ datasource: "lnding", asset: "orders" }, /no datasource "lnding"/],
    ]) {
      await expect(project.batch({ datasource: "landing", ...request })).rejects.toThrow(message);
    }
  });

  it("reads a table at a version, and masks what its contract masks", async () => {
    const project = await projectOf({ "lakegate.yml": "datasources: { lake: { location: . } }" });
    const table = await Table.create(join(project.folder, "people"), { sensitive: ["email"] });
    const { version } = await table.insert([{ email: "ada@example.com" }]);
    await table.insert([{ email: "bob@example.com" }]);
    await table.close();
    const batch = await project.batch({ datasource: "lake", asset: "people", parameters: { version } });
    const result = await batch.expectColumnValuesToBeNull({ column: "email" });
    expect(result.result.unexpected_count).toBe(1);
    expect(JSON.stringify(result)).not.toContain("ada@");
  });

  it("reads a variable only for the datasource in use", async () => {
    const project = await projectOf({
      "lakegate.yml": `datasources:
        shop: { location: "sqlite:///\${SHOP_FILE}" }
        other: { location: "postgres://u:\${NEVER_SET}@127.0.0.1/x", assets: { t: { table: t } } }`,
    });
    const database = new Database(join(project.folder, "shop.bin"));
    database.exec("create table orders as select 1 as n");
    database.close();
    vi.stubEnv("SHOP_FILE", "shop.bin");
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await (await project.batch({ datasource: "shop", asset: "orders" })).dataset.count()).toBe(1);
    expect(await project.assets()).toEqual([{ datasource: "other", asset: "t" }]);
    await expect(project.batch({ datasource: "other", asset: "t" })).rejects.toThrow(/NEVER_SET is not set/);
  });

  it.each([
    ["datasorces: {}", /Unrecognized key: "datasorces"/],
    ["datasources: { a: { locaton: x } }", /datasources\.a: Unrecognized key: "locaton"/],
    ["datasources: { a: { location: x, assets: { b: { path: p, glob: g } } } }", /assets\.b: Give exactly one of/],
    ["datasources: {}\ndatasources: {}", /line 2.*duplicate key/],
  ])("names the slip in %j", async (text, message) => {
    await expect(projectOf({ "lakegate.yml": text })).rejects.toThrow(message);
  });

  it("starts from a file whose examples are valid, and does not replace one", async () => {
    const { folder } = await Project.init(join(tempFolder(), "new"));
    await expect(Project.init(folder)).rejects.toThrow(/already exists/);
    const examples = readFileSync(join(folder, "lakegate.yml"), "utf8").replace(/^ {2}# (?!With)/gm, "  ");
    const project = await Project.open(writeFiles(folder, { "lakegate.yml": examples }));
    expect(await project.assets()).toHaveLength(4);
    expect(await project.checkpoints()).toEqual(["nightly"]);
  });

  it("goes from init to a failing checkpoint on the command line", async () => {
    const { folder, run, json } = workspace();
    expect((await run("checkpoint")).stderr).toContain("lakegate init");
    await run("init");
    writeFiles(folder, {
      "data/orders.csv": numbers(50),
      "checkpoints/nightly.yml":
        "expectation_suite_name: orders\nbatch_request: { datasource_name: files, data_asset_name: orders }",
    });
    const profiling = ["profile", "data/orders.csv", "--output", "expectations/orders.json"];
    expect((await run(...profiling)).stdout).toMatch(/n +bigint +0 +50 +1 +50 +mean 25\.5/);
    expect(await run(...profiling)).toMatchObject({ status: 2, stderr: expect.stringContaining("--force") });
    expect((await run("assets")).stdout).toMatch(/files +orders\.csv +1/);
    expect(await json("checkpoint")).toMatchObject({ status: 0, body: { success: true } });
    writeFiles(folder, { "data/orders.csv": `${numbers(50)}7\n` });
    const failed = await run("checkpoint", "nightly");
    expect(failed.status).toBe(1);
    expect(failed.stdout).toMatch(/FAILED orders on data\/orders\.csv.*unexpected: 7, 7.*Stored in uncommitted/s);
  });
});
