import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Dataset, Table } from "../../src/index.ts";
import { openStore } from "../../src/store/open.ts";
import { describeWith, peerPython, tempFolder } from "../support/environment.ts";
import { filesHolding } from "../support/erasure.ts";
import { describeWithMinio } from "../support/minio.ts";
import { newTable } from "../support/tables.ts";
import { expectSameRows, usePeer } from "./readers.ts";

const definition = {
  schema: "id int, ts int, region string, name string",
  key: "id",
  ordering: "ts",
  partitionBy: "region",
};
const row = (id, ts, name = "plain") => ({ id, ts, region: id % 2 ? "eu" : "us", name });

describeWith(peerPython, "run scripts/install-peers", "delta-rs", () => {
  const peer = usePeer(peerPython);

  it.each(["merge-on-read", "copy-on-write"])(
    "reads a %s table after each alter, restore and purge",
    async (tableType) => {
      const table = await newTable({ ...definition, tableType });
      await table.upsert([1, 2, 3, 4, 5].map((id) => row(id, 1)));
      await table.upsert([row(1, 2)], { idempotencyKey: "second" });
      const steps = [
        () => table.restore({ version: 1 }),
        () => table.alter({ rename: { region: "area" }, retype: { ts: "bigint" }, drop: "name" }),
        () => table.restore({ version: 2 }),
        () => table.purge([{ id: 3 }]),
        () => table.upsert([row(2, 2)]),
        () => table.alter({ rename: { name: "full name" } }),
        () => table.restore({ version: 7 }),
      ];
      for (const step of steps) {
        await step();
        await expectSameRows(peer, "delta_rs", table.location);
      }
    },
  );
});

describeWithMinio("a purge on S3", (newBucket) => {
  it("leaves the rows in no object and not in the cache", async () => {
    const { location, s3 } = await newBucket();
    const table = await Table.create(location, { ...definition, s3 });
    await table.upsert([row(1, 1), row(3, 1, "zz-secret")]);
    await table.addSavepoint("kept");
    await table.upsert([row(3, 2, "zz-secret")]);
    expect(await filesHolding(s3.cache.folder, "zz-secret")).not.toEqual([]);
    await table.purge([{ id: 3 }]);

    const store = await openStore(location, { s3 });
    const copy = tempFolder();
    for (const { path } of await store.list("", { recursive: true }))
      writeFileSync(join(copy, randomUUID()), await store.get(path));
    for (const folder of [copy, s3.cache.folder]) expect(await filesHolding(folder, "zz-secret")).toEqual([]);
    expect(await (await Dataset.open(location, { s3 })).toArray()).toEqual([row(1, 1)]);
    expect((await table.verify()).problems).toEqual([]);
  });
});
