import { randomBytes } from "node:crypto";
import { readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { readFileRanges } from "../../src/store/ranges.ts";
import { tempFolder } from "../support/environment.ts";

vi.mock("node:fs", async (original) => {
  const real = await original();
  return { ...real, readSync: vi.fn(real.readSync) };
});
afterEach(() => vi.restoreAllMocks());

describe.each([
  ["from memory", 0.005, 500],
  ["that wait for a quick disk", 0.04, 23],
  ["that wait for a slow disk", 10, 1],
])("scattered reads %s", (_, milliseconds, blocking) => {
  const content = randomBytes(100_000);
  const ranges = Array.from({ length: 500 }, (_, n) => ({ start: 200 * n, end: 200 * n + 1 + (n % 150) }));

  function fileOf(bytes) {
    const path = join(tempFolder(), "file");
    writeFileSync(path, bytes);
    readSync.mockClear();
    vi.spyOn(performance, "now").mockImplementation(() => readSync.mock.calls.length * milliseconds);
    return path;
  }

  it(`give their bytes in order, with ${blocking} of them on the main thread`, async () => {
    const bytes = await readFileRanges(fileOf(content), ranges);
    expect(readSync).toHaveBeenCalledTimes(blocking);
    expect(bytes).toEqual(Buffer.concat(ranges.map(({ start, end }) => content.subarray(start, end))));
  });

  it("give nothing from a file that is cut short", async () => {
    expect(await readFileRanges(fileOf(content.subarray(0, 99_810)), ranges)).toBeUndefined();
  });
});
