import { execFile } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { projectRoot } from "../support/environment.ts";
import { example, NO_NULL_NAMES, workspace } from "./support.ts";

const runScript = (name) =>
  promisify(execFile)(process.execPath, ["--import", "tsx", example(name)], { cwd: projectRoot });

describe("the gate", () => {
  it("rejects a null name, with the check and later without it, and leaves rows and version alone", async () => {
    const { run, json } = workspace({ "good.csv": "id,name\n1,Ada\n", "bad.csv": "id,name\n1,\n2,Bo\n" });
    const first = await run("write", "t", "good.csv", "--key", "id", "--check", NO_NULL_NAMES);
    expect(first).toMatchObject({ status: 0, stderr: "" });
    expect(first.stdout).toContain("Committed version 0: upsert, 1 row in, 1 inserted.");
    expect(first.stdout).toContain("Inferred columns: id bigint, name string");

    const again = await json("write", "t", "bad.csv", "--check", NO_NULL_NAMES);
    expect(again).toMatchObject({ status: 1, body: { outcome: "rejected", version: 0 } });
    expect(again.body.checks).toMatchObject([{ expected: 0, actual: 1, sample: [{ id: 1, name: null }] }]);

    const bare = await run("write", "t", "bad.csv");
    expect(bare).toMatchObject({ status: 1, stdout: "" });
    expect(bare.stderr).toContain("At least one pre-commit validation failed");
    expect(bare.stderr).toContain(`FAILED ${NO_NULL_NAMES}\n  expected 0, got 1`);
    expect(bare.stderr).toMatch(/1 +NULL/);
    expect(bare.stderr).not.toMatch(/^\s+at /m);

    expect((await json("query", "t")).body).toEqual([{ id: 1, name: "Ada" }]);
    expect((await json("timeline", "t")).body.map(({ state, version }) => [state, version])).toEqual([
      ["completed", 0],
      ["rejected", null],
      ["rejected", null],
    ]);
  });

  it("holds the shipped example to its name, phone and email rules", async () => {
    const { stdout, stderr } = await runScript("run.ts");
    expect(stdout).toMatch(/Ada Okafor +0123456789/);
    expect(stdout).toMatch(/Bruno Lima.*\n.*Chen Wei.*\n\(3 rows\)/);
    expect(stderr).toContain("3 of 4 checks failed");
    for (const value of ["bruno Lima", "555-0199", "emil.example.com"]) expect(stderr).toContain(value);
    expect(stderr).not.toContain("Farah");
  });

  it("runs the library example", async () => {
    expect((await runScript("library.ts")).stdout).toMatch(/^committed.*validation failed.*name: 'Bruno'/s);
  });

  it("stores nothing after wrong settings, a mistyped path or a dry run", async () => {
    const list = "hoodie.precommit.validators";
    const { folder, run } = workspace({
      "good.csv": "id,name\n1,Ada\n",
      "hudi.properties": [
        `${list}=org.apache.hudi.client.validator.SqlQueryEqualityPreCommitValidator`,
        `${list}.single.value.sql.queries=select count(*) from people where name is null#0`,
      ].join("\n"),
    });
    const write = ["write", "t", "good.csv"];
    const [unpaired, named, mistyped, dry] = await Promise.all([
      run(...write, "--config", "hudi.properties"),
      run(...write, "--config", "hudi.properties", "--conf", `${list}=SqlQuerySingleResultPreCommitValidator`),
      run("write", "t", "god.csv", "--schema", "id int, name string"),
      run("write", "dry", "good.csv", "--check", NO_NULL_NAMES, "--dry-run"),
    ]);
    expect([unpaired.status, named.status, mistyped.status, dry.status]).toEqual([2, 2, 2, 0]);
    expect(unpaired.stderr).toContain(
      `SqlQueryEqualityPreCommitValidator, but ${list}.equality.sql.queries is not set`,
    );
    expect(named.stderr).toContain("names the table people. Write <TABLE_NAME>");
    expect(mistyped.stderr).toContain("god.csv");
    expect(dry.stdout).toContain("Dry run passed");
    expect(existsSync(join(folder, "t"))).toBe(false);
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.map(({ name }) => name).sort()).toEqual(["good.csv", "hudi.properties"]);
  });
});
