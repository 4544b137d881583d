import { spawnSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { chmodSync, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import fc from "fast-check";
import { afterAll, describe, expect, it, vi } from "vitest";
import { Table } from "../../src/index.ts";
import { openStore } from "../../src/store/open.ts";
import { isAmazonS3 } from "../../src/store/s3/client.ts";
import { merge, split, subtract } from "../../src/store/s3/ranges.ts";
import { tempFolder } from "../support/environment.ts";
import { sendError, serve } from "../support/loopback.ts";
import { awsEnvironment } from "../support/minio.ts";
import { bytesOf } from "./conformance.ts";

afterAll(() => vi.unstubAllEnvs());

async function storeAt(handler, s3 = {}) {
  const endpoint = await serve(handler);
  for (const [name, value] of Object.entries(awsEnvironment(endpoint))) vi.stubEnv(name, value);
  return openStore("s3://bucket/table", { s3: { cache: { folder: tempFolder() }, ...s3 } });
}

/** A little of S3, with `conditionalPut` in place of the test for an existing key. */
function mockS3(conditionalPut, objects = new Map()) {
  return async (request, response) => {
    const key = request.url.split("?")[0];
    const body = await buffer(request);
    if (request.method === "POST") return response.end("<DeleteResult/>");
    if (request.url.includes("list-type")) return response.end("<ListBucketResult/>");
    if (request.method === "GET")
      return objects.has(key) ? response.end(objects.get(key)) : sendError(response, 404, "NoSuchKey");
    const refusal = await conditionalPut(
      () => objects.has(key),
      () => objects.set(key, body),
    );
    return refusal ? sendError(response, ...refusal) : response.end();
  };
}

const EXISTS = [412, "PreconditionFailed"];
const atomicPut = (exists, write) => (exists() ? EXISTS : void write());

describe("the conditional-put probe", () => {
  it.each([
    ["ignores the header", (_exists, write) => void write()],
    ["tests and then writes, with no lock", async (exists, write) => (exists() ? EXISTS : void write(await sleep(50)))],
    ["names one winner but keeps another's bytes", (exists, write) => [exists() && EXISTS, write()][0]],
    ["does not implement it", () => [501, "NotImplemented"]],
  ])("refuses a store that %s", async (_, conditionalPut) => {
    const objects = new Map();
    const store = await storeAt(mockS3(conditionalPut, objects));
    await expect(store.putIfAbsent("0.json", bytesOf("x"))).rejects.toMatchObject({ kind: "unsupported" });
    await expect(store.putIfAbsent("0.json", bytesOf("x"))).rejects.toMatchObject({ kind: "unsupported" });
    expect(objects.has("/bucket/table/0.json")).toBe(false);
  });

  it("passes an atomic store once, after an outage has passed", async () => {
    const conditionalPut = vi.fn(() => [403, "AccessDenied"]);
    const store = await storeAt(mockS3(conditionalPut));
    await expect(store.putIfAbsent("0.json", bytesOf("x"))).rejects.toMatchObject({ kind: "system" });
    conditionalPut.mockImplementation(atomicPut);
    expect(await store.putIfAbsent("0.json", bytesOf("x"))).toBe(true);
    conditionalPut.mockClear();
    expect(await store.putIfAbsent("1.json", bytesOf("x"))).toBe(true);
    expect(conditionalPut).toHaveBeenCalledOnce();
  });

  describe("that stalls", () => {
    const insert = async (store, signal) => (await Table.create(store)).insert([{ id: 1 }], { signal });

    /** The probe's puts go unanswered until `resume` is called. */
    async function stalling() {
      const [objects, events] = [new Map(), new EventEmitter()];
      const [stalled, resumed] = [once(events, "stalled"), once(events, "resumed")];
      const store = await storeAt(async (request, response) => {
        if (request.method === "PUT" && request.url.includes("/probes/")) {
          events.emit("stalled");
          await resumed;
        }
        return mockS3(request.headers["if-none-match"] ? atomicPut : (_, write) => void write(), objects)(
          request,
          response,
        );
      });
      return { store, objects, stalled, resume: () => events.emit("resumed") };
    }

    it.each([
      ["a put", (store, signal) => store.putIfAbsent("0.json", bytesOf("x"), { signal })],
      ["the creation of a table", (store, signal) => Table.create(store, { schema: "id int", signal })],
      ["a write", insert],
    ])(
      "does not hold up %s that is aborted, nor fail another that shares it",
      { timeout: 10_000 },
      async (_, begin) => {
        const { store, objects, stalled, resume } = await stalling();
        const controller = new AbortController();
        const aborted = begin(store, controller.signal).catch((error) => error);
        await stalled;
        const other = store.putIfAbsent("other", bytesOf("x"));
        // Long enough for a write to have only its commit left to do.
        await sleep(500);
        controller.abort();
        expect(await aborted).toBe(controller.signal.reason);
        resume();
        expect(await other).toBe(true);
        expect([...objects.keys()].filter((key) => key.endsWith("0.json"))).toEqual([]);
      },
    );
  });

  it("is spared only Amazon S3", () => {
    const amazon = ["b.s3.eu-west-1.amazonaws.com", "s3.amazonaws.com", "b.s3-fips.dualstack.us-east-1.amazonaws.com"];
    const others = ["ec2-1.compute.amazonaws.com", "s3-1.us-east-1.elb.amazonaws.com", "s3.amazonaws.com.example"];
    expect([...amazon, ...others].filter(isAmazonS3)).toEqual(amazon);
  });
});

describe("S3 settings and errors", () => {
  it("keeps secrets out of errors, though the server echoes them", async () => {
    const key = Buffer.alloc(32, "k");
    const seen = [];
    const store = await storeAt(
      (request, response) => {
        seen.push(request.headers);
        sendError(response, 403, "SignatureDoesNotMatch", `<CanonicalRequest>${request.rawHeaders}</CanonicalRequest>`);
      },
      { encryption: { type: "sse-c", key } },
    );
    vi.stubEnv("AWS_SESSION_TOKEN", "session-token");
    const errors = [
      await store.get("a").catch((error) => error),
      await store.put("a", bytesOf("x")).catch((error) => error),
    ];
    const sent = {
      "x-amz-security-token": "session-token",
      "x-amz-server-side-encryption-customer-key": key.toString("base64"),
    };
    expect(seen).toMatchObject([sent, sent]);
    expect(errors[0].message).toContain("s3://bucket/table/a: SignatureDoesNotMatch");
    const printed = inspect([errors, store], { depth: null, showHidden: true });
    for (const secret of [...Object.values(sent), process.env.AWS_SECRET_ACCESS_KEY])
      expect(printed).not.toContain(secret);
  });

  it.each([
    ["s3://key:hunter2@bucket/t", {}],
    ["s3://", {}],
    ["s3://bucket/a/../b", {}],
    ["s3://bucket/t", { endpoint: "key:hunter2@host" }],
    ["s3://bucket/t", { timeout: 0 }],
    ["s3://bucket/t", { client: {}, region: "eu-west-1" }],
    ["s3://bucket/t", { encryption: { type: "sse-c", key: "hunter2" } }],
    ["s3://bucket/t", { encryption: { type: "kms" } }],
    ["s3://bucket/t", { client: {}, cache: { maxBytes: -1 } }],
  ])("refuses %s with %j", async (location, s3) => {
    const error = await openStore(location, { s3 }).catch((thrown) => thrown);
    expect(error.kind).toBe("invalid");
    expect(error.message).not.toContain("hunter2");
  });

  it("gives a table one location however it is spelt", async () => {
    const stores = ["s3a://b/x/y/", "S3://b/x/y", "s3://b", "s3://b/"].map((url) =>
      openStore(url, { s3: { client: {} } }),
    );
    expect((await Promise.all(stores)).map(({ location }) => location)).toEqual([
      "s3://b/x/y",
      "s3://b/x/y",
      "s3://b",
      "s3://b",
    ]);
  });

  it("reports a key that could not be deleted, though the answer is 200", async () => {
    const refusal = "<DeleteResult><Error><Key>table/a</Key><Code>AccessDenied</Code></Error></DeleteResult>";
    const store = await storeAt((_, response) => response.end(refusal));
    await expect(store.delete(["a"])).rejects.toThrow("s3://bucket/table/a: AccessDenied");
  });

  it("gives up on a silent server, and at once when aborted", async () => {
    const store = await storeAt(() => {}, { timeout: 100 });
    await expect(store.get("a")).rejects.toMatchObject({ kind: "system", cause: { name: "TimeoutError" } });
    const signal = AbortSignal.timeout(20);
    expect(await store.get("a", { signal }).catch((error) => error)).toBe(signal.reason);
  });
});

describe("the cache's folder", () => {
  const storeCachingIn = (folder) => openStore("s3://bucket/t", { s3: { client: {}, cache: { folder } } });

  it("is private, and refused if it is not", async () => {
    const store = await storeCachingIn(tempFolder());
    const root = dirname(dirname(await store.stagingRoot()));
    expect(statSync(root).mode & 0o777).toBe(0o700);
    chmodSync(root, 0o755);
    await expect(store.stagingRoot()).rejects.toThrow("only you can use");
  });

  it("is cleared of what dead processes left, and of nothing else", async () => {
    const [first, second] = [tempFolder(), tempFolder()];
    const own = (await (await storeCachingIn(first)).stagingRoot()).replace(first, second);
    const folderOf = (pid) =>
      join(dirname(own), own.slice(dirname(own).length).replace(`@${process.pid}@`, `@${pid}@`));
    const [dead, alive] = [folderOf(spawnSync(process.execPath, ["--version"]).pid), folderOf(process.ppid)];
    for (const folder of [dead, alive]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    await (await storeCachingIn(second)).stagingRoot();
    expect([existsSync(dead), existsSync(alive)]).toEqual([false, true]);
  });
});

it("computes with ranges as with sets of bytes", () => {
  const ranges = fc.array(fc.record({ start: fc.nat(40), end: fc.nat(40) }), { maxLength: 5 });
  const bytesIn = (list) =>
    list.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, at) => start + at));
  const property = fc.property(ranges, ranges, (wanted, holes) => {
    const expected = [...new Set(bytesIn(wanted))].filter((at) => !bytesIn(holes).includes(at)).sort((a, b) => a - b);
    expect(bytesIn(subtract(wanted, holes).flatMap((range) => split(range, 3)))).toEqual(expected);
    expect(bytesIn(merge(wanted, 4))).toEqual(expect.arrayContaining(bytesIn(wanted)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
