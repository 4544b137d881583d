import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { deletionVectorPath, extendDeletionVectors, readDeletedRows } from "../../src/delta/deletion-vector.ts";
import { liveRowCount } from "../../src/delta/stats.ts";
import { MemoryStore } from "../../src/store/memory.ts";
import { fileBench } from "../support/data-files.ts";

const dataFile = (numRecords, path = "a.parquet") => ({
  path,
  stats: JSON.stringify({ numRecords }),
  dataChange: false,
});

function extend(store, file, positions, uuid = randomUUID()) {
  return extendDeletionVectors(store, [{ file, positions: Uint32Array.from(positions) }], uuid);
}

/** A store that nothing is cached for. */
async function storeWith(...files) {
  const store = new MemoryStore();
  for (const { path, bytes } of files) await store.put(path, bytes);
  return store;
}

async function sample() {
  const { file, changes } = await extend(
    new MemoryStore(),
    dataFile(10),
    [9, 0],
    "61d16c75-6994-46b7-a15b-8b538852e50e",
  );
  return { file, add: changes[0].after };
}

describe("deletion vectors", () => {
  it("writes what Spark writes for the same rows", async () => {
    const { file, add } = await sample();
    expect(file.path).toBe("deletion_vector_61d16c75-6994-46b7-a15b-8b538852e50e.bin");
    expect(Buffer.from(file.bytes).toString("hex")).toMatch(/^0100000024d1d339640100000000000000[\da-f]{48}2a671846$/);
    expect(add).toEqual({
      path: "a.parquet",
      dataChange: true,
      stats: '{"numRecords":10,"tightBounds":false}',
      deletionVector: {
        storageType: "u",
        pathOrInlineDv: "vBn[lx{q8@P<9BNH/isA",
        offset: 1,
        sizeInBytes: 36,
        cardinality: 2,
      },
    });
  });

  it("reads a vector under a prefix, at an absolute path, and inline", async () => {
    const { file, add } = await sample();
    const store = await storeWith({ ...file, path: `ab/${file.path}` }, { ...file, path: "my vector.bin" });
    const inline = "^Bg9^0rr910000000000iXQKl0rr91000315c8Xg000r9";
    for (const where of [
      { pathOrInlineDv: `ab${add.deletionVector.pathOrInlineDv}` },
      { storageType: "p", pathOrInlineDv: `${store.location}/my%20vector.bin` },
      { storageType: "i", pathOrInlineDv: inline, offset: undefined },
    ]) {
      const deletionVector = { ...add.deletionVector, ...where };
      expect([...(await readDeletedRows(store, { ...add, deletionVector }))]).toEqual([0, 9]);
    }
  });

  it("refuses a vector outside the table", async () => {
    const { add } = await sample();
    const deletionVector = { ...add.deletionVector, pathOrInlineDv: `..${add.deletionVector.pathOrInlineDv}` };
    expect(() => deletionVectorPath({ ...add, deletionVector }, "/lake/t")).toThrow(/outside its own folder/);
  });

  it("fails on a missing file, a short one, any flipped byte and a wrong count", async () => {
    const { file, add } = await sample();
    const fails = async (store, message, target = add) =>
      expect(readDeletedRows(store, target)).rejects.toMatchObject({
        kind: "corrupt",
        message: expect.stringMatching(message),
      });
    await fails(await storeWith(), /is missing/);
    await fails(await storeWith({ ...file, bytes: file.bytes.subarray(0, 20) }), /size/);
    for (let index = 1; index < file.bytes.length; index++) {
      const bytes = Uint8Array.from(file.bytes, (byte, at) => (at === index ? byte ^ 1 : byte));
      await fails(await storeWith({ ...file, bytes }), /size|checksum/);
    }
    await fails(await storeWith(file), /as many rows/, {
      ...add,
      deletionVector: { ...add.deletionVector, cardinality: 3 },
    });
  });

  it("holds the union of all deletions, for a reader with no cache too", async () => {
    const rowCount = 2 ** 32;
    const run = fc.tuple(fc.nat(200_000), fc.nat(3000), fc.integer({ min: 1, max: 3 }));
    const positions = fc.oneof(
      fc.array(fc.integer({ min: 0, max: rowCount - 1 })),
      run.map(([start, length, step]) => Array.from({ length }, (_, index) => start + index * step)),
    );
    const commits = fc.array(fc.tuple(positions, positions, positions), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(commits, async (deletions) => {
      const store = new MemoryStore();
      const cold = new MemoryStore();
      let files = ["a", "b", "c"].map((path) => dataFile(rowCount, path));
      for (const lists of deletions) {
        const asked = files.map((file, index) => ({ file, positions: Uint32Array.from(lists[index]) }));
        const { file, changes } = await extendDeletionVectors(store, asked, randomUUID());
        if (file) await cold.put(file.path, file.bytes);
        files = files.map((add) => changes.find(({ before }) => before === add)?.after ?? add);
      }
      for (const [index, add] of files.entries()) {
        const expected = Uint32Array.from(new Set(deletions.flatMap((lists) => lists[index]))).sort();
        expect((await readDeletedRows(cold, add)).join()).toBe(expected.join());
        expect((await readDeletedRows(store, add)).join()).toBe(expected.join());
        expect(liveRowCount(add)).toBe(rowCount - expected.length);
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 40 });
  });

  it("drops a file with no row left, and leaves alone one that loses none", async () => {
    const store = new MemoryStore();
    const before = (await extend(store, dataFile(3), [0, 2])).changes[0].after;
    expect(await extend(store, before, [1, 1])).toEqual({ changes: [{ before, after: undefined }] });
    expect(await extend(store, before, [2])).toEqual({ changes: [] });
    await expect(extend(store, before, [3])).rejects.toThrow(/past the end/);
  });

  it("counts the rows of a file that has no statistics", async () => {
    const { foreignFile, store } = fileBench();
    const { changes } = await extend(store, await foreignFile("FROM range(7)"), [1]);
    expect(changes[0].after.stats).toBe('{"numRecords":7,"tightBounds":false}');
  });
});
