import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { filesHolding } from "../support/erasure.ts";
import { foreignTable } from "../support/foreign-commits.ts";
import { NO_NULL_NAMES, workspace } from "./support.ts";

describe("the commands for a table's history", () => {
  it("save, list changes, alter, restore, compact, purge, clean and verify", async () => {
    const { folder, run, json } = workspace({
      "first.csv": "id,name\n1,Ada\n2,Forgotten\n",
      "second.csv": "id,name\n1,Ada L.\n",
      "keys.csv": "id\n2\n",
    });
    const says = async (...args) => {
      const { status, stdout, stderr } = await run(...args);
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
      return stdout;
    };
    await says("write", "t", "first.csv", "--key", "id", "--retention", "30 days", "--check", NO_NULL_NAMES);
    expect(await says("savepoint", "add", "t", "start")).toContain("version 0");
    await says("write", "t", "second.csv", "--idempotency-key", "second");
    expect(await says("changes", "t", "--from", "2", "--format", "csv")).toMatch(
      /1,Ada,update_preimage,2,.*\n1,Ada L.,update_postimage,2,/s,
    );
    expect((await run("alter", "t", "--drop", "name")).status).toBe(2);
    expect(await says("alter", "t", "--rename", "id=person", "--add", "age int")).toContain(
      "Committed version 3: alter.",
    );
    expect(await says("restore", "t", "--savepoint", "start", "--force")).toContain("checks were not run");
    expect(await says("compact", "t", "--sort-by", "name")).toContain("1 file became 1 file");
    expect(await says("purge", "t", "keys.csv", "--dry-run")).toContain("nothing was stored: purge, 1 deleted");
    expect(await says("purge", "t", "keys.csv")).toContain("Earlier versions are erased");
    expect(await filesHolding(join(folder, "t"), "Forgotten")).toEqual([]);
    expect((await json("savepoint", "list", "t")).body).toMatchObject([{ name: "start", version: 0 }]);
    await says("savepoint", "remove", "t", "start");
    expect(await says("clean", "t", "--dry-run")).toContain("Would delete");
    expect(await says("verify", "t")).toContain("is sound: 1 file, 1 row");
    for (const name of readdirSync(join(folder, "t"))) if (name.endsWith(".parquet")) rmSync(join(folder, "t", name));
    expect(await json("verify", "t")).toMatchObject({ status: 3, body: { ok: false, problems: [{ kind: "file" }] } });
  });

  it("adopt another engine's table", async () => {
    const location = await foreignTable("id int, ts int", [{ id: 1, ts: 1 }]);
    const { stdout } = await workspace().run(
      "contract",
      "set",
      location,
      "--key",
      "id",
      "--ordering",
      "ts",
      "--retention",
      "2 weeks",
    );
    expect(stdout).toMatch(/key +id.*ordering +ts.*guarded +no.*retention +2 weeks/s);
  });

  it("refuse encryption flags that contradict each other", async () => {
    const { status, stderr } = await workspace().run("verify", "t", "--sse", "s3", "--sse-kms-key-id", "k");
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining("goes with --sse kms") });
  });
});
