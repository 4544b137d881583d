import { once } from "node:events";
import { text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { finished, workspace } from "./support.ts";

const preload = (source) => ["--import", `data:text/javascript,${encodeURIComponent(source)}`];
const validator = (body) => `export default { name: "v", validateRecordsBeforeAndAfter() { ${body} } };`;

describe("the process", () => {
  it("gives help with examples without loading the library", async () => {
    const hook = `export function load(url, context, next) {
      if (/@duckdb|apache-arrow|jiti|src\\/(index|sql|table)/.test(url)) throw new Error("loaded " + url);
      return next(url, context);
    }`;
    const register = `import { register } from "node:module"; register(${JSON.stringify(preload(hook)[1])});`;
    const help = await finished(workspace().start(["write", "--help"], preload(register)));
    expect(help).toMatchObject({ status: 0, stdout: expect.stringContaining("Examples:\n  lakegate write") });
  });

  it("gives errors as JSON, and never quotes a setting", async () => {
    const { json } = workspace();
    const results = await Promise.all([
      json("write", "t", "a.csv", "--op", "merge"),
      json("write", "t", "a.csv", "--conf", "hunter2"),
      json("timeline", "nowhere"),
    ]);
    expect(results.map(({ status, body }) => [status, body.error.kind])).toEqual([
      [2, "invalid"],
      [2, "invalid"],
      [2, "not-found"],
    ]);
    expect(JSON.stringify(results)).not.toContain("hunter2");
  });

  it("prints the value that does not fit its column", async () => {
    const { run } = workspace({ "a.csv": "id\n12.7\n" });
    expect(await run("write", "t", "a.csv", "--schema", "id int")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("12.7"),
    });
  });

  it("escapes control characters on a terminal, and keeps them in a pipe", async () => {
    const { start } = workspace({ "a.jsonl": `${JSON.stringify({ a: "\x1b[2J\u202e" })}\n` });
    const args = ["query", "a.jsonl", "--format", "csv"];
    const [piped, shown] = await Promise.all(
      [start(args), start(args, preload("process.stdout.isTTY = true"))].map(finished),
    );
    expect(piped.stdout).toContain("\x1b[2J\u202e");
    expect(shown.stdout).toContain("\\u001b[2J\\u202e");
  });

  it("ends quietly when its reader goes", async () => {
    const child = workspace({ "a.csv": `a\n${"some text\n".repeat(200_000)}` }).start([
      "query",
      "a.csv",
      "--format",
      "csv",
    ]);
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [0, null]]);
  });

  it("shows progress on a terminal, and commits nothing when interrupted", async () => {
    const { start, json } = workspace({
      "a.csv": "id\n1\n",
      "slow.mjs": validator("return new Promise(() => {});"),
    });
    const child = start(["write", "t", "a.csv", "--plugin", "slow.mjs"], preload("process.stderr.isTTY = true"));
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
      if (!child.killed && stderr.includes("] checking, 1 row")) child.kill("SIGINT");
    });
    expect(await once(child, "close")).toEqual([130, null]);
    expect(stderr).toMatch(/error: Stopped by SIGINT\.\n$/);
    const states = (await json("timeline", "t")).body.map(({ state }) => state);
    expect(states.filter((state) => state === "completed" || state === "inflight")).toEqual([]);
  });

  it.each([["write", "t"], ["validate"]])("lets a plugin configure the engine for %s", async (...command) => {
    const { run } = workspace({
      "a.csv": "id\n1\n",
      "tuned.mjs": `import { configureEngine } from "lakegate"; configureEngine({ threads: 1 }); ${validator("")}`,
    });
    expect(await run(...command, "a.csv", "--plugin", "tuned.mjs")).toMatchObject({ status: 0 });
  });

  it("does not pass off a crash as a rejection", async () => {
    const { run } = workspace({
      "a.csv": "id\n1\n",
      "crash.mjs": validator('setTimeout(() => { throw new Error("boom"); }); return new Promise(() => {});'),
    });
    expect(await run("validate", "a.csv", "--plugin", "crash.mjs")).toMatchObject({
      status: 3,
      stderr: expect.stringContaining("error: boom"),
    });
  });
});
