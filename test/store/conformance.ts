import { randomBytes, randomUUID } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";

export const bytesOf = (text) => new TextEncoder().encode(text);
export const textOf = (bytes) => bytes && new TextDecoder().decode(bytes);
const pathsOf = (files) => files.map(({ path }) => path);

/** Writes a file where the store wants uploads prepared. */
export async function stage(store, bytes) {
  const folder = join(await store.stagingRoot(), randomUUID());
  await mkdir(folder, { recursive: true });
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  await writeFile(join(folder, "file"), bytes);
  return join(folder, "file");
}

/** The tests that every store must pass. `open` gives a new, empty one. */
export function storeConformance(open) {
  it("starts empty", async () => {
    const store = await open();
    expect(await store.get("a/b")).toBeUndefined();
    expect(await store.get("a/b", { range: { start: 0, end: 4 } })).toBeUndefined();
    expect(await store.list("")).toEqual([]);
    expect(await store.list("a/b", { recursive: true })).toEqual([]);
    await store.delete(["a/b"]);
    await store.delete([]);
  });

  it("puts, replaces and deletes files", async () => {
    const store = await open();
    await store.put("a/b/c", bytesOf("first"));
    await store.put("a/b/c", bytesOf("2nd"));
    await store.put("empty", new Uint8Array());
    expect(textOf(await store.get("a/b/c"))).toBe("2nd");
    expect(textOf(await store.get("empty"))).toBe("");
    await store.delete(["a/b/c", "missing"]);
    expect(await store.get("a/b/c")).toBeUndefined();
    expect(await store.putIfAbsent("a/b/c", bytesOf("again"))).toBe(true);
  });

  it("does not share memory with its callers", async () => {
    const store = await open();
    const bytes = Buffer.from("abc");
    await store.put("file", bytes);
    bytes.fill(0);
    (await store.get("file")).fill(0);
    expect(textOf(await store.get("file"))).toBe("abc");
  });

  it.each([
    [2, 5, "234"],
    [8, 100, "89"],
    [3, 3, ""],
    [10, 12, ""],
  ])("reads bytes %i up to %i", async (start, end, expected) => {
    const store = await open();
    await store.put("digits", bytesOf("0123456789"));
    expect(textOf(await store.get("digits", { range: { start, end } }))).toBe(expected);
  });

  it("reads many ranges of a file at once, unless it is missing or too short", async () => {
    const store = await open();
    const content = randomBytes(600_000);
    await store.put("run", content);
    const file = { path: "run", size: content.length };
    const ranges = [5, 65_530, 65_550, 599_990].map((start) => ({ start, end: start + 10 }));
    const expected = Buffer.concat(ranges.map(({ start, end }) => content.subarray(start, end)));
    expect(Buffer.from(await store.readRanges(file, ranges.slice(0, 1)))).toEqual(expected.subarray(0, 10));
    expect(Buffer.from(await store.readRanges(file, ranges))).toEqual(expected);
    expect(await store.readRanges({ ...file, path: "missing" }, ranges)).toBeUndefined();
    expect(await store.readRanges({ ...file, size: 600_010 }, [{ start: 599_995, end: 600_005 }])).toBeUndefined();
  });

  it("lets exactly one of many racing puts win, and keeps its bytes", async () => {
    const store = await open();
    for (let round = 0; round < 10; round++) {
      const path = `log/${round}.json`;
      const bodies = Array.from({ length: 8 }, (_, writer) => `${writer}`.repeat(1000 * (writer + 1)));
      const won = await Promise.all(bodies.map((body) => store.putIfAbsent(path, bytesOf(body))));
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(await store.putIfAbsent(path, bytesOf("late"))).toBe(false);
      expect(textOf(await store.get(path))).toBe(bodies[won.indexOf(true)]);
    }
    expect(await store.list("", { recursive: true })).toHaveLength(10);
  });

  it("never shows half a file", async () => {
    const store = await open();
    const size = 2 << 20;
    const writing = store.putIfAbsent("big", new Uint8Array(size));
    let seen = await store.get("big");
    while (!seen) seen = await store.get("big");
    expect(seen.length).toBe(size);
    await writing;
  });

  it("lists in order, one level or all, from a given path on", async () => {
    const store = await open();
    for (const path of ["log/2", "log/10", "log/sub/x", "log/1", "logs/y", "top"]) await store.put(path, bytesOf(path));
    expect(pathsOf(await store.list(""))).toEqual(["top"]);
    expect(pathsOf(await store.list("log"))).toEqual(["log/1", "log/10", "log/2"]);
    expect(pathsOf(await store.list("log", { startAfter: "log/1" }))).toEqual(["log/10", "log/2"]);
    expect(pathsOf(await store.list("log", { startAfter: "log/10", recursive: true }))).toEqual(["log/2", "log/sub/x"]);
    const [top] = await store.list("");
    expect(top.size).toBe(3);
    expect(Math.abs(top.modified - Date.now())).toBeLessThan(60_000);
  });

  it("keeps awkward names as they are", async () => {
    const store = await open();
    const paths = ["p=a%3Ab/x y+z", "p=a%3Ab/é&<#>", "p=a%3Ab/日本"];
    for (const path of paths) await store.put(path, bytesOf(path));
    expect(pathsOf(await store.list("p=a%3Ab"))).toEqual(paths);
    for (const path of paths) expect(textOf(await store.get(path))).toBe(path);
    await store.delete(paths);
    expect(await store.list("p=a%3Ab")).toEqual([]);
  });

  it.each(["../x", "a/../../x", "/etc/x", "a//b", "a/./b", "a/", "a\0b"])("refuses the path %j", async (path) => {
    const store = await open();
    const localPath = await stage(store, "x");
    const calls = [
      () => store.get(path),
      () => store.put(path, bytesOf("x")),
      () => store.putIfAbsent(path, bytesOf("x")),
      () => store.list(path),
      () => store.delete([path]),
      () => store.upload([{ localPath, path }]),
      () => store.localize([{ path, size: 1 }]),
    ];
    for (const call of calls) await expect(call()).rejects.toMatchObject({ kind: "invalid" });
  });

  it("uploads prepared files, more than once if asked, and gives them back as local files", async () => {
    const store = await open();
    const contents = [randomBytes(100), randomBytes(70_000)];
    const uploads = [
      { localPath: await stage(store, contents[0]), path: "a.parquet" },
      { localPath: await stage(store, contents[1]), path: "deep/er/b.parquet" },
    ];
    await store.upload(uploads);
    await store.upload(uploads);
    expect(await readFile(uploads[0].localPath)).toEqual(contents[0]);
    for (const { localPath } of uploads) await rm(localPath);

    expect(contents[1].equals(await store.get("deep/er/b.parquet"))).toBe(true);
    const local = await store.localize(uploads.map(({ path }, index) => ({ path, size: contents[index].length })));
    for (const [index, path] of local.paths.entries()) expect(contents[index].equals(await readFile(path))).toBe(true);
    await local.release();
  });

  it("reports an upload whose local file is missing", async () => {
    const store = await open();
    const localPath = join(await store.stagingRoot(), "missing");
    await expect(store.upload([{ localPath, path: "a" }])).rejects.toMatchObject({ kind: "system" });
    expect(await store.get("a")).toBeUndefined();
  });

  it("does nothing once aborted", async () => {
    const store = await open();
    await store.put("kept", bytesOf("x"));
    const reason = new Error("stop");
    const options = { signal: AbortSignal.abort(reason) };
    const localPath = await stage(store, "x");
    const calls = [
      () => store.get("kept", options),
      () => store.put("new", bytesOf("x"), options),
      () => store.putIfAbsent("new", bytesOf("x"), options),
      () => store.list("", options),
      () => store.delete(["kept"], options),
      () => store.upload([{ localPath, path: "new" }], options),
      () => store.localize([{ path: "kept", size: 1 }], options),
    ];
    for (const call of calls) await expect(call()).rejects.toBe(reason);
    expect(pathsOf(await store.list(""))).toEqual(["kept"]);
  });
}
