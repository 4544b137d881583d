import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { expect, it } from "vitest";
import { Dataset, Table } from "../../src/index.ts";
import { finished, NO_NULL_NAMES } from "../cli/support.ts";
import { projectRoot, tempFolder } from "../support/environment.ts";
import { describeWithMinio } from "../support/minio.ts";

describeWithMinio("input on S3", (newBucket) => {
  async function bucketWith(objects) {
    const { client, bucket, s3, env } = await newBucket();
    const put = (Key, Body) => client.send(new PutObjectCommand({ Bucket: bucket, Key, Body }));
    for (const [key, body] of Object.entries(objects)) await put(key, body);
    const root = `s3://${bucket}`;
    const read = async (path, options) => (await Dataset.open(root + path, { s3, ...options })).toArray();
    return { root, s3, env, put, read };
  }

  it("reads files and folders, and never a stale copy", async () => {
    const parquet = join(tempFolder(), "a.parquet");
    await (await Dataset.from([{ id: 3n }])).toFile(parquet);
    const { read, put } = await bucketWith({
      "in/city=a b/10.parquet": readFileSync(parquet),
      "in/city=a b/2.jsonl": '{"id":2}',
      "in/1.csv": "id\n1\n",
      "in/_SUCCESS": "",
      "inbox.csv": "id\n8\n",
    });
    expect(await read("/in")).toEqual([
      { id: 1n, city: null },
      { id: 2n, city: "a b" },
      { id: 3n, city: "a b" },
    ]);
    expect(await read("/in/")).toHaveLength(3);
    expect(await read("")).toHaveLength(4);
    expect(await read("/inbox.csv")).toEqual([{ id: 8n }]);
    await put("inbox.csv", "id\n9\n");
    expect(await read("/inbox.csv")).toEqual([{ id: 9n }]);
  });

  it("names the URL of a file that is missing or wrong", async () => {
    const { read, root } = await bucketWith({ "bad.csv": "a,b\n1\n", "empty.csv": "" });
    await expect(read("/none.csv")).rejects.toMatchObject({ kind: "not-found" });
    await expect(read("/bad.csv")).rejects.toThrow(`Line 2 of ${root}/bad.csv`);
    await expect(read("/empty.csv")).rejects.toThrow(`${root}/empty.csv is empty`);
  });

  it("reads a table at a version, and never as a folder of files", async () => {
    const { read, root, s3 } = await bucketWith({});
    const table = await Table.create(`${root}/lake/t`, { key: "id", s3 });
    for (const name of ["a", "b"]) await table.upsert([{ id: 1, name }]);
    expect(await read("/lake/t")).toEqual([{ id: 1n, name: "b" }]);
    expect(await read("/lake/t", { version: 0 })).toEqual([{ id: 1n, name: "a" }]);
    await expect(read("/lake")).rejects.toThrow(/is a Delta table/);
  });

  it("is taken by write, query and validate", async () => {
    const { root, env } = await bucketWith({ "a.csv": "id,name\n1,\n" });
    const cli = join(projectRoot, "dist/src/cli/main.js");
    const run = (...args) => finished(spawn(process.execPath, [cli, ...args], { env: { ...process.env, ...env } }));
    expect(await run("write", `${root}/t`, `${root}/a.csv`)).toMatchObject({ status: 0 });
    expect(await run("query", `${root}/t`, "--format", "csv")).toMatchObject({ stdout: "id,name\n1,\n" });
    expect(await run("validate", `${root}/a.csv`, "--check", NO_NULL_NAMES)).toMatchObject({ status: 1 });
  });
});
