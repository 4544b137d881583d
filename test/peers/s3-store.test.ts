import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HeadObjectCommand, ListMultipartUploadsCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { describe, expect, it, vi } from "vitest";
import { mapConcurrently } from "../../src/store/concurrency.ts";
import { openStore } from "../../src/store/open.ts";
import { bytesOf, stage, storeConformance, textOf } from "../store/conformance.ts";
import { projectRoot, tempFolder } from "../support/environment.ts";
import { describeWithMinio, KMS_KEY } from "../support/minio.ts";

/** A fault that strikes the next requests, one each, and then stops. */
const inTurn =
  (...faults) =>
  () =>
    faults.shift();

describeWithMinio("S3Store", (newBucket) => {
  async function open(options = {}) {
    const place = await newBucket();
    return { ...place, store: await openStore(place.location, { s3: { ...place.s3, ...options } }) };
  }

  describe("as a store", () => storeConformance(async () => (await open()).store));

  it("works from the environment alone, or from a client, and stays under its prefix", async () => {
    const { location, client } = await newBucket();
    await (await openStore(location)).put("a", bytesOf("x"));
    await (await openStore(`${location}2`)).put("b", bytesOf("y"));
    const store = await openStore(location, { s3: { client } });
    expect(await store.putIfAbsent("a", bytesOf("z"))).toBe(false);
    expect(await store.list("", { recursive: true })).toMatchObject([{ path: "a" }]);
  });

  it("needs no more than the policy in the manual, which reaches no other table", async () => {
    const { location, bucket } = await newBucket();
    const [, policy] = /```json\n(.*?)```/s.exec(readFileSync(join(projectRoot, "docs/s3.md"), "utf8"));
    const session = new AssumeRoleCommand({
      RoleArn: "arn:aws:iam::000000000000:role/any",
      RoleSessionName: "test",
      Policy: policy.replaceAll(":lake", `:${bucket}`).replaceAll("/customers", "/table"),
    });
    const { AccessKeyId, SecretAccessKey, SessionToken } = (
      await new STSClient({ endpoint: process.env.AWS_ENDPOINT_URL }).send(session)
    ).Credentials;
    const credentials = { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
    const s3 = { client: new S3Client({ credentials }), cache: { folder: tempFolder() } };

    const store = await openStore(location, { s3 });
    expect(await store.get("log/0")).toBeUndefined();
    expect(await store.putIfAbsent("log/0", bytesOf("x"))).toBe(true);
    await store.upload([{ localPath: await stage(store, Buffer.alloc(9 << 20)), path: "big" }]);
    await store.delete(["big"]);
    expect(await store.list("", { recursive: true })).toMatchObject([{ path: "log/0" }]);
    await expect((await openStore(`${location}2`, { s3 })).get("a")).rejects.toThrow("AccessDenied");
  });

  it("leaves no dead connection behind after losing a race", async () => {
    const { location } = await newBucket();
    const store = await openStore(location, { s3: { client: new S3Client({ maxAttempts: 1 }) } });
    const won = [];
    for (let round = 0; round < 5; round++) won.push(await store.putIfAbsent("a", bytesOf("x")));
    expect(won).toEqual([true, false, false, false, false]);
  });

  it("tells a missing bucket from a missing file", async () => {
    await expect((await openStore("s3://no-such-bucket/t")).get("a")).rejects.toMatchObject({ kind: "not-found" });
  });

  it("lists and deletes more than a page of keys, and passes over folder markers", async () => {
    const { store, client, bucket } = await open();
    const paths = Array.from({ length: 1005 }, (_, index) => `log/${String(index).padStart(4, "0")}`);
    const put = (path) => client.send(new PutObjectCommand({ Bucket: bucket, Key: `table/${path}`, Body: "x" }));
    await mapConcurrently(["log/", ...paths], 16, put);
    expect((await store.list("log")).map(({ path }) => path)).toEqual(paths);
    await store.delete(paths);
    expect(await store.list("log")).toEqual([]);
  });

  it.each([
    [{ type: "sse-s3" }, "AES256"],
    [{ type: "sse-kms", keyId: KMS_KEY }, "aws:kms"],
  ])("encrypts every kind of write with %j", async (encryption, algorithm) => {
    const { store, client, bucket } = await open({ encryption });
    await store.put("a", bytesOf("x"));
    await store.putIfAbsent("b", bytesOf("x"));
    await store.upload([{ localPath: await stage(store, Buffer.alloc(9 << 20)), path: "c" }]);
    for (const name of ["a", "b", "c"]) {
      const head = await client.send(new HeadObjectCommand({ Bucket: bucket, Key: `table/${name}` }));
      expect(head.ServerSideEncryption).toBe(algorithm);
    }
  });

  describe("under faults", () => {
    async function probed(options) {
      const opened = await open(options);
      await opened.store.putIfAbsent("first", bytesOf("0123456789".repeat(1000)));
      return opened;
    }

    it.each(["drop-request", { status: 503, code: "SlowDown" }, { status: 409, code: "ConditionalRequestConflict" }])(
      "puts again after %j",
      async (fault) => {
        const { store, proxy } = await probed();
        proxy.fault = inTurn(fault, fault);
        expect(await store.putIfAbsent("a", bytesOf("ours"))).toBe(true);
      },
    );

    it("never takes an undecided put for a lost one", async () => {
      const { store, proxy } = await probed();
      proxy.fault = () => ({ status: 409, code: "ConditionalRequestConflict" });
      await expect(store.putIfAbsent("a", bytesOf("ours"))).rejects.toMatchObject({ kind: "system" });
    });

    it("lets a put whose answer was lost be recognised by reading it back", async () => {
      const { store, proxy } = await probed();
      proxy.fault = inTurn("drop-response");
      expect(await store.putIfAbsent("a", bytesOf("ours"))).toBe(false);
      expect(textOf(await store.get("a"))).toBe("ours");
    });

    it("passes the probe though answers are lost", async () => {
      const { store, proxy } = await open();
      let drops = 8;
      proxy.fault = ({ method }) => (method === "PUT" && drops-- > 0 ? "drop-response" : undefined);
      expect(await store.putIfAbsent("a", bytesOf("ours"))).toBe(true);
    });

    it.each(["cut-body", "stall-body"])("reads again after %s", async (fault) => {
      const { store, proxy } = await probed({ timeout: 2000 });
      proxy.fault = inTurn(fault);
      expect(await store.get("first")).toHaveLength(10_000);
    });
  });

  describe("a large file", () => {
    const content = randomBytes(20 << 20);
    const isPart = ({ url }) => url.includes("partNumber");
    const openParts = async ({ client, bucket }) =>
      (await client.send(new ListMultipartUploadsCommand({ Bucket: bucket, Prefix: "table/big" }))).Uploads ?? [];

    it("goes up and comes down in parts", async () => {
      const { store, proxy, location, s3 } = await open();
      await store.upload([{ localPath: await stage(store, content), path: "big" }]);
      expect(proxy.requests.filter(isPart)).toHaveLength(3);
      const cold = await openStore(location, { s3: { ...s3, cache: { folder: tempFolder() } } });
      const { paths } = await cold.localize([{ path: "big", size: content.length }]);
      expect(readFileSync(paths[0]).equals(content)).toBe(true);
      expect(Math.max(...proxy.requests.map(({ received }) => received))).toBe(4 << 20);
    });

    it.each(["fails", "is aborted"])("leaves no parts behind when its upload %s", async (ending) => {
      const opened = await open();
      const { store, proxy } = opened;
      const control = new AbortController();
      proxy.fault = ({ url }) => {
        if (!url.includes("partNumber=2")) return undefined;
        return ending === "fails" ? { status: 403, code: "AccessDenied" } : control.abort(new Error("stop"));
      };
      const upload = store.upload([{ localPath: await stage(store, content), path: "big" }], {
        signal: control.signal,
      });
      await expect(upload).rejects.toThrow(ending === "fails" ? "AccessDenied" : "stop");
      await vi.waitFor(async () => expect(await openParts(opened)).toEqual([]), 20_000);
      expect(proxy.requests.some(({ method }) => method === "DELETE")).toBe(true);
      expect(await store.list("")).toEqual([]);
    });
  });
});
