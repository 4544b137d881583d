import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { MemoryStore } from "../../src/store/memory.ts";
import { bytesOf, storeConformance } from "./conformance.ts";

describe("MemoryStore", () => {
  storeConformance(() => new MemoryStore());

  it("keeps local copies private, and only until they are released", async () => {
    const store = new MemoryStore();
    await store.put("a", bytesOf("x"));
    const local = await store.localize([{ path: "a", size: 1 }]);
    expect(statSync(dirname(dirname(local.paths[0]))).mode & 0o077).toBe(0);
    await local.release();
    expect(existsSync(local.paths[0])).toBe(false);
  });
});
