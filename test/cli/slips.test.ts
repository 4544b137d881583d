import { describe, expect, it } from "vitest";
import { NO_NULL_NAMES, workspace } from "./support.ts";

const files = { "a.csv": "id,name\n1,Ada\n" };
const saying = (status, text) => ({ status, stderr: expect.stringContaining(text) });

describe("a slip on the command line", () => {
  it("in a first write is named when it stops the next, and can be replaced", async () => {
    const { run } = workspace(files);
    expect(await run("write", "t", "a.csv", "--key", "idd", "--check", NO_NULL_NAMES)).toMatchObject({ status: 2 });
    expect(await run("write", "t", "a.csv")).toMatchObject(saying(2, "earlier write gave it: --key idd, 1 check"));
    expect((await run("write", "t", "a.csv", "--key", "id")).stdout).toContain("1 check passed");
  });

  it("in a check's column is wrong usage, not a rejection", async () => {
    const check = NO_NULL_NAMES.replace("where name", "where nam");
    expect(await workspace(files).run("write", "t", "a.csv", "--check", check)).toMatchObject(saying(2, "no column"));
  });

  it("in a first write's rule leaves no statistics tables", async () => {
    const { run } = workspace({ ...files, "r.sql": "CONSTRAINT named EXPECT (nam IS NOT NULL) ON VIOLATION DROP ROW" });
    expect(await run("write", "t", "a.csv", "--rules", "r.sql")).toMatchObject(saying(2, "no column"));
    expect(await run("query", "t_stats")).toMatchObject({ status: 2 });
  });

  it("that a rule only warns of is not counted as passed", async () => {
    const rules = "CONSTRAINT big EXPECT (id > 5), CONSTRAINT named EXPECT (name IS NOT NULL)";
    const { stdout } = await workspace({ ...files, "r.sql": rules }).run("write", "t", "a.csv", "--rules", "r.sql");
    expect(stdout).toContain("1 check passed, 1 warned.");
  });

  it("in an output path under a file is wrong usage", async () => {
    for (const path of ["a.csv/out.csv", "a.csv/deeper/out.csv"]) {
      expect(await workspace(files).run("query", "a.csv", "--output", path)).toMatchObject(saying(2, "is a file"));
    }
  });

  it("in the temporary folder is named", async () => {
    const ran = await workspace(files).run("query", "a.csv", "--temp-directory", "nowhere");
    expect(ran).toMatchObject(saying(2, "There is no folder nowhere"));
  });

  it("does not let validate pass a check that needs a write", async () => {
    const { run } = workspace(files);
    const ids = "select id from <TABLE_NAME>";
    await run("write", "t", "a.csv", "--check", NO_NULL_NAMES, "--inequality", ids);
    expect(await run("validate", "t")).toMatchObject(saying(0, "did not run"));
    expect(await run("validate", "t", "--equality", ids)).toMatchObject(saying(2, "judges a write"));
  });
});

it("writes one table's rows to another", async () => {
  const { run, json } = workspace(files);
  await run("write", "t", "a.csv");
  expect(await json("write", "u", "t")).toMatchObject({ status: 0, body: { rows: { inserted: 1 } } });
});
