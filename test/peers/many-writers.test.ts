import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { singleResult, Table } from "../../src/index.ts";
import { startChild } from "../support/children.ts";
import { tempFolder } from "../support/environment.ts";
import { describeWithMinio } from "../support/minio.ts";
import { rowsOf, versionOf } from "../support/tables.ts";

const EIGHT = [0, 1, 2, 3, 4, 5, 6, 7];

function suite(newPlace) {
  async function setUp(jobs, validators = []) {
    const { location, s3, env } = await newPlace();
    const table = await Table.create(location, { schema: "id int, writer int", key: "id", validators, s3 });
    const writers = jobs.map((job, id) => startChild("many-writers-child.mjs", [job, location, id], env));
    await Promise.all(writers.map(({ next }) => next()));
    return { table, writers };
  }

  function run({ send, next }) {
    send("go on");
    return next();
  }

  it("fill a table to exactly its limit, and no version passes it", { timeout: 300_000 }, async () => {
    const limit = singleResult("select count(*) <= 100 from <TABLE_NAME>#true");
    const { table, writers } = await setUp(Array(8).fill("fill"), [limit]);
    const acknowledged = await Promise.all(writers.map(run));

    const rows = await rowsOf(table);
    expect(rows).toHaveLength(100);
    expect(EIGHT.map((id) => rows.filter(({ writer }) => writer === id).length)).toEqual(acknowledged);
    const counts = [];
    for (let version = await versionOf(table); version >= 0; version--) {
      counts.unshift((await (await table.snapshot({ version })).toArray()).length);
    }
    expect(counts).toEqual(counts.toSorted((a, b) => a - b));
    expect((await table.verify()).problems).toEqual([]);
  });

  it("leave one row when all upsert the same new key", async () => {
    const { table, writers } = await setUp(Array(8).fill("sameKey"));
    const counts = await Promise.all(writers.map(run));
    expect(counts.map(({ inserted, updated }) => `${inserted} ${updated}`).sort()).toEqual([
      ...Array(7).fill("0 1"),
      "1 0",
    ]);
    expect(await rowsOf(table)).toHaveLength(1);
  });

  it("do not starve one whose checks take far longer than their commits", async () => {
    const { table, writers } = await setUp(["slow", "hammer", "hammer", "hammer"]);
    const [slow, ...quick] = writers;
    for (const { send } of quick) send("start");
    await vi.waitUntil(async () => (await rowsOf(table)).length === quick.length, { timeout: 60_000, interval: 200 });
    const before = await versionOf(table);
    expect(await run(slow)).toBeGreaterThan(before + 1);
    await Promise.all(quick.map(run));
    expect(await rowsOf(table)).toHaveLength(writers.length);
  });
}

describe("processes that write one table on disk", () => {
  suite(() => {
    const folder = tempFolder();
    return { location: join(folder, "table"), env: { TMPDIR: folder } };
  });
});

describeWithMinio("processes that write one table on S3", suite);
