import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { singleResult } from "../../src/index.ts";
import { compact } from "../../src/upkeep/compact.ts";
import { planCompaction } from "../../src/upkeep/compact-plan.ts";
import { rowsOf, validator } from "../support/tables.ts";
import { agingTable, row, setProperties } from "./aging-table.ts";

describe("compaction", () => {
  it("merges each partition's files, applies deletion vectors and changes no row", async () => {
    const { table, writer, head } = await agingTable({
      partitionBy: "p",
      validators: [singleResult("select count(*) from <TABLE_NAME> where ts < 0#0"), validator("absent", () => {})],
    });
    await table.upsert([row(1), row(2), row(3, 1, null), row(4, 1, "b"), row(6, 1, "null")]);
    await table.upsert([row(1, 2), row(5, 1, null)]);
    const [rows, before] = [await rowsOf(table), await head()];

    expect(await compact(writer)).toEqual({ version: 3, filesRemoved: 4, filesAdded: 2, rows: 4 });
    const { snapshot, state } = await head();
    expect(await rowsOf(table)).toEqual(rows);
    expect(snapshot.files.map((file) => file.deletionVector)).toEqual(Array(4).fill(undefined));
    expect(snapshot.lastCommit.flatMap(({ add, remove }) => (add ?? remove)?.dataChange ?? [])).not.toContain(true);
    expect(state.metrics).toEqual(before.state.metrics);
    expect((await compact(writer)).version).toBeNull();
    expect((await table.upsert([row(1, 3), row(2, 0)])).rows).toMatchObject({ updated: 1, skipped: 1 });
  });

  it("sorts each partition on request", async () => {
    const { table, writer } = await agingTable({ partitionBy: "p" });
    await table.upsert(Array.from({ length: 5000 }, (_, id) => row(id, (id * 7919) % 5000, id % 2 ? "a" : "b")));
    await compact(writer, { sortBy: "ts" });
    const stored = await (await table.snapshot()).toArray();
    for (const partition of ["a", "b"]) {
      const order = stored.filter(({ p }) => p === partition).map(({ ts }) => ts);
      expect(order).toHaveLength(2500);
      expect(order).toEqual(order.toSorted((a, b) => a - b));
    }
    await expect(compact(writer, { sortBy: "nope" })).rejects.toMatchObject({ kind: "invalid" });
  });

  it.each(["delta.appendOnly", "delta.enableChangeDataFeed"])("works with %s", async (property) => {
    const { table, writer } = await agingTable();
    for (const id of [1, 2]) await table.insert([row(id)]);
    await setProperties(writer, { [property]: "true" });
    expect(await compact(writer)).toMatchObject({ filesRemoved: 2, filesAdded: 1 });
  });

  it.each([
    ["keeps its files when the winner left theirs alone", [row(9)], [row(1), row(2), row(3), row(9)], 1],
    ["starts again when the winner deleted from them", [row(1, 2)], [row(1, 2), row(2), row(3)], 2],
  ])("that loses a race %s", async (_name, batch, expected, rewrites) => {
    const { table, store, writer, paths, head } = await agingTable();
    await table.upsert([row(1), row(2)]);
    await table.upsert([row(3)]);
    const upload = store.upload.bind(store);
    const rewritten = [];
    vi.spyOn(store, "upload").mockImplementation(async (files) => {
      await upload(files);
      rewritten.push(...files.filter(({ path }) => /^part-.{36}-0-\d/.test(path)));
    });
    const staged = await table.stage("upsert", batch);
    const put = store.putIfAbsent.bind(store);
    vi.spyOn(store, "putIfAbsent").mockImplementationOnce(async (path, bytes) => {
      await staged.publish();
      return put(path, bytes);
    });

    expect((await compact(Object.assign(writer, { queue: "another process" }))).version).toBe(4);
    expect(await rowsOf(table)).toEqual(expected);
    expect(rewritten).toHaveLength(rewrites);
    expect(await paths(/^part-.{36}-0-\d/)).toHaveLength(1);
    expect((await head()).snapshot.files).toHaveLength(2);
  });
});

describe("what is due after a write", () => {
  const shape = { schema: [{ name: "p", type: { kind: "string" } }], partitionColumns: ["p"] };
  const table = (files) => ({ ...shape, protocol: {}, metadata: { configuration: {} }, files });
  const file = (p, rows, deleted = 0) => ({
    partitionValues: { p: String(p) },
    size: 900 + 50 * rows,
    stats: `{"numRecords":${rows}}`,
    rows,
    ...(deleted > 0 && { deletionVector: { cardinality: deleted } }),
  });

  /** Appends the batches, compacting as a writer would. */
  function age(batches, partitions) {
    let [files, most, rewritten] = [[], 0, 0];
    for (const rows of batches) {
      files.push(...Array.from({ length: partitions }, (_, p) => file(p, rows)));
      most = Math.max(most, files.length);
      const groups = planCompaction(table(files), "due");
      const gone = new Set(groups.flat());
      files = files.filter((each) => !gone.has(each));
      for (const group of groups) {
        const total = group.reduce((sum, each) => sum + each.rows, 0);
        rewritten += total;
        files.push(file(group[0].partitionValues.p, total));
      }
    }
    return { most, rewritten };
  }

  it("is nothing for 31 small files, or for a small file that lost rows", () => {
    const files = Array.from({ length: 31 }, () => file("a", 100, 90));
    expect(planCompaction(table(files), "due")).toEqual([]);
  });

  it("is a large file that has lost a third of its rows", () => {
    const [worn, sound] = [file("a", 1e6, 350_000), file("a", 1e6, 100_000)];
    expect(planCompaction(table([worn, sound]), "due")).toEqual([[worn]]);
  });

  it("bounds the files, and how often a row is rewritten, whatever the batches' sizes", () => {
    const property = fc.property(fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1 }), (sizes) => {
      const batches = Array.from({ length: 2000 }, (_, index) => sizes[index % sizes.length]);
      const { most, rewritten } = age(batches, 1);
      const rows = batches.reduce((sum, each) => sum + each, 0);
      expect(most).toBeLessThanOrEqual(33 + rows / 250_000);
      expect(rewritten / rows).toBeLessThan(8);
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it("bounds the total with a thousand partitions", () => {
    expect(age(Array(100).fill(10), 1000).most).toBeLessThanOrEqual(8000);
  });
});
