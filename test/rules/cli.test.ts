import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { example, workspace } from "../cli/support.ts";
import { brokenRules, statsCounts } from "./support.ts";

const people = example("rules/people.csv");
const rules = ["--rules", example("rules/people.yaml"), "--env", "prod"];

describe("--rules", () => {
  it("gates a first write, and later ones without being told", async () => {
    const { folder, json } = workspace();
    const first = await json("write", "people", people, ...rules);
    expect(first).toMatchObject({ status: 0, body: { rows: { inserted: 3, dropped: 2 } } });
    const table = { location: join(folder, "people") };
    expect((await brokenRules(table)).map(([id]) => id)).toEqual([3, 5]);
    expect(await statsCounts(table)).toEqual([[5, 2, 3]]);
    expect((await json("write", "people", people)).body.rows.dropped).toBe(2);
  });

  it("writes nothing when the rules are for another table", async () => {
    const { folder, run } = workspace();
    const { status, stderr } = await run("write", "staff", people, ...rules);
    expect([status, existsSync(join(folder, "staff"))]).toEqual([2, false]);
    expect(stderr).toContain("No rule matches the table staff");
    expect((await run("write", "staff", people, "--env", "prod")).stderr).toContain("go with --rules");
  });

  it("finds a table's rules by its stored name, to validate it or to store them", async () => {
    const { run, json } = workspace();
    await run("write", "staff", people, "--name", "people");
    const { body } = await json("validate", "staff", ...rules);
    expect(body.checks.map(({ name, failedRows, actual }) => [name, failedRows ?? actual])).toEqual([
      ["age_present", 1],
      ["age_plausible", 2],
      ["has_rows (source)", 5],
      ["has_rows (target)", expect.any(Number)],
    ]);
    expect((await run("contract", "set", "staff", ...rules, "--from-now-on")).status).toBe(0);
    expect((await json("write", "staff", people)).body.rows.dropped).toBe(2);
  });

  it("validates a file, with parameters and views", async () => {
    const { json } = workspace({
      "known.csv": "id\n1\n2\n",
      "rules.csv":
        "table_name,rule_type,rule,expectation,action_if_failed\nt,row_dq,known,id in (select id from {v}),fail",
    });
    const flags = ["--rules", "rules.csv", "--param", "v=known", "--view", "known=known.csv"];
    expect(await json("validate", people, ...flags)).toMatchObject({
      status: 1,
      body: { checks: [{ failedRows: 3 }] },
    });
  });
});
