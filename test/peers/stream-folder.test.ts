import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { expect, it } from "vitest";
import { Table } from "../../src/index.ts";
import { folderSource, stream } from "../../src/stream/index.ts";
import { drop, idsOf, replayed, withIds } from "../stream/support.ts";
import { describeWith, peerPython, tempFolder } from "../support/environment.ts";
import { describeWithMinio } from "../support/minio.ts";
import { expectEachOnceDespiteKills, KILLS_TIMEOUT, RECORDS, record } from "../support/stream-kills.ts";
import { newTable } from "../support/tables.ts";

it("lands each record of a folder once, through kill -9", { timeout: KILLS_TIMEOUT }, async () => {
  const folder = tempFolder();
  const perFile = 2900;
  for (let first = 0; first < RECORDS; first += perFile) {
    const lines = Array.from({ length: Math.min(perFile, RECORDS - first) }, (_, index) => record(first + index));
    drop(folder, `${first}.jsonl`, lines.join("\n"));
  }
  await expectEachOnceDespiteKills(folder);
});

describeWithMinio("a stream on S3", (newBucket) => {
  it("reads each object of a prefix once, late ones too", async () => {
    const { client, bucket, location, s3 } = await newBucket();
    const put = (Key, Body) => client.send(new PutObjectCommand({ Bucket: bucket, Key, Body }));
    const table = await Table.create(location, { schema: "id bigint", s3 });
    const drain = () => stream(table, folderSource(`s3://${bucket}/in/`, { s3 }), { once: true });
    expect((await drain()).batches).toBe(0);
    await Promise.all([put("in/b/2.jsonl", '{"id":2}'), put("inbox.csv", "id\n9\n")]);
    await drain();
    await put("in/a 1.csv", "id\n1\n");
    await drain();
    expect(await idsOf(table)).toEqual([1, 2]);
  });
});

describeWith(peerPython, "run scripts/install-peers", "a stream's position", () => {
  it("survives a checkpoint by delta-rs that expires transactions", async () => {
    const table = await newTable({ schema: "id bigint", guarded: false });
    await stream(table, replayed(withIds(1)));
    const script = `import sys, time, deltalake
table = deltalake.DeltaTable(sys.argv[1])
table.alter.set_table_properties({"delta.setTransactionRetentionDuration": "interval 1 second"})
time.sleep(1.1)
table.create_checkpoint()`;
    await promisify(execFile)(peerPython, ["-c", script, table.location]);
    const log = join(table.location, "_delta_log");
    for (const name of readdirSync(log)) if (/^0+[01]\.json$/.test(name)) rmSync(join(log, name));
    const reopened = await Table.open(table.location);
    await stream(reopened, replayed(withIds(1, 2)));
    expect(await idsOf(reopened)).toEqual([1, 2]);
  });
});
