import { PutObjectCommand } from "@aws-sdk/client-s3";
import { expect, it } from "vitest";
import { Project } from "../../src/expectations.ts";
import { numbers, writeFiles } from "../project/support.ts";
import { tempFolder } from "../support/environment.ts";
import { describeWithMinio } from "../support/minio.ts";

describeWithMinio("a project on S3", (newBucket) => {
  it("lists assets, and hands out the latest batch", async () => {
    const { client, bucket, s3 } = await newBucket();
    for (const count of [2, 10]) {
      await client.send(
        new PutObjectCommand({ Bucket: bucket, Key: `in/orders/o ${count}.csv`, Body: numbers(count) }),
      );
    }
    const location = `s3://${bucket}/in/`;
    const datasources = { listed: { location, assets: { orders: { glob: "orders/*.csv" } } }, loose: { location } };
    const project = await Project.open(writeFiles(tempFolder(), { "lakegate.yml": { datasources } }), { s3 });
    const counts = [];
    for (const asset of await project.assets()) counts.push(await (await project.batch(asset)).dataset.count());
    expect(counts).toEqual([10, 12]);
  });
});
