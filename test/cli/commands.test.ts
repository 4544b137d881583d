import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { preflight } from "../../src/preflight/index.ts";
import { saved } from "../support/environment.ts";
import { NO_NULL_NAMES, workspace } from "./support.ts";

const PEOPLE = "id,name,email\n1,Ada,ada@example.com\n2,,bo@example.com\n";

describe("commands", () => {
  it("store the names of side tables in the contract", async () => {
    const { folder, run } = workspace({ "a.csv": PEOPLE });
    await run("write", "t", "a.csv");
    expect((await run("contract", "set", "t", "--stats-table", "./far")).status).toBe(2);
    await run("contract", "set", "t", "--stats-table", "attempts", "--error-table", "held");
    await run("write", "t", "a.csv");
    expect(readdirSync(folder).sort()).toEqual(["a.csv", "attempts", "t"]);
    await run("contract", "set", "t", "--no-stats-table");
    const { stdout } = await run("contract", "show", "t", "--json");
    expect(JSON.parse(stdout)).toMatchObject({ errorTable: "held", statsTable: false });
  });

  it("export a contract that preflight checks rows against", async () => {
    const { run, json } = workspace({ "a.csv": PEOPLE });
    await run("write", "t", "a.csv", "--key", "id");
    const contract = JSON.parse((await run("contract", "export", "t")).stdout);
    expect(await json("contract", "export", "t")).toEqual({ status: 0, body: contract });
    expect((await json("contract", "export", "missing")).body.error.kind).toBe("not-found");
    expect((await preflight([{ id: 3 }], contract)).outcome).toBe("passed");
    expect((await preflight([{ name: "Cy" }], contract)).outcome).toBe("rejected");
  });

  it("merge, delete, go back in time and save", async () => {
    const { folder, run, json } = workspace({ "a.csv": PEOPLE, "b.jsonl": '{"id":2,"name":"Bo","city":"Oslo"}\n' });
    await run("write", "t", "a.csv", "--key", "id", "--table-type", "copy-on-write");
    expect((await json("write", "t", "b.jsonl", "--partial", "--merge-schema")).body.rows.updated).toBe(1);
    expect(await run("write", "t", "--op", "delete", "--where", "name = 'Ada'", "--check", NO_NULL_NAMES)).toEqual({
      status: 0,
      stdout: expect.stringContaining("1 deleted"),
      stderr: expect.stringContaining("did not store 1 check"),
    });

    const [now] = await Promise.all([
      run("query", "t", "--format", "jsonl"),
      run("query", "t", "select * from <TABLE_NAME> order by id", "--version", "0", "--output", "old.csv"),
    ]);
    expect(JSON.parse(now.stdout)).toEqual({ id: 2, name: "Bo", email: "bo@example.com", city: "Oslo" });
    expect(readFileSync(join(folder, "old.csv"), "utf8")).toBe(PEOPLE);
  });

  it("change the contract, and validate against it", async () => {
    const { run, json } = workspace({ "a.csv": PEOPLE });
    await run("write", "t", "a.csv", "--key", "id", "--sensitive", "email");
    const [unchecked, refused] = await Promise.all([
      run("validate", "t"),
      json("contract", "set", "t", "--check", NO_NULL_NAMES),
    ]);
    expect(unchecked).toMatchObject({ status: 2, stderr: expect.stringContaining("no checks to run") });
    expect(refused).toMatchObject({ status: 1, body: { outcome: "rejected" } });

    const set = await run("contract", "set", "t", "--check", NO_NULL_NAMES, "--from-now-on", "--sensitive", "name");
    expect(set.stdout).toContain(NO_NULL_NAMES);
    const [shown, verdict] = await Promise.all([json("contract", "show", "t"), run("validate", "t")]);
    expect(shown.body).toMatchObject({ key: ["id"], sensitive: ["email", "name"], checks: [{ name: NO_NULL_NAMES }] });
    expect(verdict).toMatchObject({ status: 1, stdout: expect.stringContaining("Sample rows (1 of 1)") });
    expect(verdict.stdout).not.toContain("bo@example.com");
  });

  it("validate a file with a plugin from a package, whose own output stays out of the JSON", async () => {
    const { folder, json } = workspace({ "a.csv": PEOPLE });
    const manifest = { name: "rules", type: "module", exports: { ".": { import: "./main.js" } } };
    saved("node_modules/rules/package.json", JSON.stringify(manifest), folder);
    saved(
      "node_modules/rules/main.js",
      `import { PreCommitValidator } from "lakegate";
       export default class extends PreCommitValidator {
         name = "at-most";
         async validateRecordsBeforeAndAfter(before, after, partitions, { settings }) {
           console.log("chatter");
           setInterval(() => {}, 1000);
           if ((await after.count()) > Number(settings["rules.most"])) throw new Error("too many");
         }
       }`,
      folder,
    );
    expect(await json("validate", "a.csv", "--plugin", "rules", "--conf", "rules.most=1")).toMatchObject({
      status: 1,
      body: { passed: false, checks: [{ name: "at-most", message: "too many" }] },
    });
  });
});
