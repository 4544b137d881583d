import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Table } from "../../src/index.ts";
import { finished, NO_NULL_NAMES, workspace } from "../cli/support.ts";
import { drop, idsOf } from "./support.ts";

test("stream chains a folder to a table to a table, and exits 1 at a rejected batch", async () => {
  const { folder, run, json } = workspace();
  const ingest = ["stream", "raw", "--from", "in", "--once", "--settle-ms", "0"];
  drop(folder, "in/1.csv", "id,name\n1,Ada\n2,Bo\n");
  expect((await run(...ingest, "--key", "id", "--check", NO_NULL_NAMES)).stdout).toMatch(/^Version 0: .*2 inserted/);
  const chained = await json(
    "stream",
    "clean",
    "--from",
    "raw",
    "--once",
    "--transform",
    "select id from <TABLE_NAME>",
  );
  expect(chained).toMatchObject({ status: 0, body: { outcome: "committed", rows: { inserted: 2 } } });
  drop(folder, "in/2.csv", "id,name\n3,\n");
  expect((await run(...ingest)).status).toBe(1);
});

test("SIGTERM finishes the batch in hand, and exits 0", async () => {
  const { folder, start } = workspace();
  drop(folder, "in/1.jsonl", '{"id":1}\n{"id":2}\n{"id":3}\n');
  const child = start(["stream", "t", "--from", "in", "--settle-ms", "0", "--batch-rows", "2", "--batch-ms", "600000"]);
  await once(child.stdout, "readable");
  child.kill("SIGTERM");
  expect(await finished(child)).toMatchObject({ status: 0, stderr: "" });
  expect(await idsOf(await Table.open(join(folder, "t")))).toEqual([1, 2, 3]);
});

test.each(["typo", "kafka://me:secret@127.0.0.1:1/topic"])("--from %s leaves no table behind", async (from) => {
  const { folder, run } = workspace();
  const { status, stderr } = await run("stream", "t", "--from", from);
  expect([status, stderr.includes("secret"), existsSync(join(folder, "t"))]).toEqual([2, false, false]);
});
