import { execFile } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { example, workspace } from "../cli/support.ts";
import { resultsOf } from "../project/support.ts";
import { describeWith, peerPython, tempFolder } from "../support/environment.ts";

const exec = promisify(execFile);

/** Version 0 has the novels, version 1 adds one that Dickens did not write, and version 2 takes it out. */
const WRITE_WITH_DELTA_RS = `
import sys, deltalake, pyarrow as pa, pyarrow.csv
deltalake.write_deltalake(sys.argv[1], pyarrow.csv.read_csv(sys.argv[2]))
deltalake.write_deltalake(sys.argv[1], pa.table({"title": ["Middlemarch"], "year": [1871]}), mode="append")
deltalake.DeltaTable(sys.argv[1]).delete("year > 1870")
`;

describeWith(peerPython, "run scripts/install-peers", "the suite about Dickens's novels", () => {
  it("is saved, run by a checkpoint on a table that delta-rs wrote, and then guards that table", async () => {
    const { folder, run, json } = workspace({
      "late.csv": "title,year\nMiddlemarch,1871\n",
      "again.csv": "title,year\nOliver Twist,1838\n",
      "carol.csv": "title,year\nA Christmas Carol,1843\n",
    });
    const drafts = tempFolder();
    await exec(process.execPath, ["--import", "tsx", example("dickens/novels.ts"), drafts]);
    copyFileSync(join(drafts, "dickens.json"), join(folder, "dickens.json"));
    copyFileSync(example("dickens/lakegate.yml"), join(folder, "lakegate.yml"));
    await exec(peerPython, ["-c", WRITE_WITH_DELTA_RS, join(folder, "novels"), example("dickens/novels.csv")]);

    const passed = await json("checkpoint");
    expect(passed).toMatchObject({ status: 0, body: { run_id: { run_name: expect.stringMatching(/^\d{8}-shelf$/) } } });
    const [key] = Object.keys(passed.body.run_results);
    const stored = JSON.parse(readFileSync(join(folder, "uncommitted/validations", `${key}.json`), "utf8"));
    expect(stored.statistics).toMatchObject({ evaluated_expectations: 3, successful_expectations: 3 });

    const failed = await json("checkpoint", "shelf", "--batch", "version=1");
    expect(failed.status).toBe(1);
    expect(resultsOf(failed.body)[0].results[0].result.partial_unexpected_list).toEqual([1871]);

    expect((await run("contract", "set", "novels", "--suite", "dickens.json")).status).toBe(0);
    expect(await run("write", "novels", "late.csv")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("be_between(year)"),
    });
    expect(await run("write", "novels", "again.csv")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("be_unique(title)"),
    });
    expect((await json("write", "novels", "carol.csv")).body).toMatchObject({ outcome: "committed", version: 4 });
  });
});
