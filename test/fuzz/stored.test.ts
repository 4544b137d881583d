/** Damage to each kind of file in a table. */

import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, it } from "vitest";
import { decodeContract } from "../../src/contract/contract.ts";
import { decodeCommit } from "../../src/delta/actions.ts";
import { passesChecksum } from "../../src/delta/checkpoint/checksum.ts";
import { readCheckpoint } from "../../src/delta/checkpoint/read.ts";
import { writeCheckpoint } from "../../src/delta/checkpoint/write.ts";
import { extendDeletionVectors, readDeletedRows } from "../../src/delta/deletion-vector.ts";
import { frameBitmap } from "../../src/delta/deletion-vector-format.ts";
import { checkpointPath, commitPath } from "../../src/delta/paths.ts";
import { applyCommit } from "../../src/delta/snapshot.ts";
import { MemoryStore, Table } from "../../src/index.ts";
import { readRun } from "../../src/keys/run.ts";
import { readParquet } from "../../src/preflight/parquet.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { recordIn } from "../../src/timeline/record.ts";
import { planChecks } from "../../src/validation/plan.ts";
import { projectRoot } from "../support/environment.ts";
import { altered, damaged, fuzz, options } from "./support.ts";

const ROOT = join(projectRoot, "test/fixtures/format-1/people");
const FILES = Object.fromEntries(
  readdirSync(ROOT, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => [relative(ROOT, path).replaceAll("\\", "/"), readFileSync(path)]),
);
const pathOf = (ending) => Object.keys(FILES).find((path) => path.endsWith(ending));
const linesOf = (version) =>
  FILES[commitPath(version)]
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

async function storeOf(files) {
  const store = new MemoryStore();
  for (const [path, bytes] of Object.entries(files)) await store.put(path, Buffer.from(bytes));
  return store;
}

const data = { path: "a.parquet", size: 1, stats: '{"numRecords":900000}' };
/** A list, a bitset and a run, which are the three forms that a bitmap's parts take. */
const positions = Uint32Array.from([
  ...[1, 7, 500],
  ...Array.from({ length: 4100 }, (_, index) => 65_536 + 2 * index),
  ...Array.from({ length: 50 }, (_, index) => 200_000 + index),
]);

async function vectorOf(rows) {
  const uuid = "00000000-0000-0000-0000-000000000001";
  const { file, changes } = await extendDeletionVectors(new MemoryStore(), [{ file: data, positions: rows }], uuid);
  return { ...file, add: changes[0].after };
}

it("gives a deletion vector's own rows or none", options, async () => {
  const { path, bytes, add } = await vectorOf(positions);
  const longer = Buffer.concat([bytes, Buffer.alloc(1000)]);
  await fuzz(300, damaged(longer), async (other) => {
    const rows = await readDeletedRows(await storeOf({ [path]: other }), add);
    expect(Buffer.from(rows.buffer).equals(Buffer.from(positions.buffer))).toBe(true);
  });
});

it("gives ascending rows from a damaged bitmap whose checksum is right", options, async () => {
  const few = positions.filter((row) => row < 65_550 || row >= 200_000);
  const { path, bytes, add } = await vectorOf(few);
  await fuzz(1000, damaged(bytes.subarray(21, -4)), async (bitmap) => {
    const frame = frameBitmap(bitmap);
    const store = await storeOf({ [path]: Buffer.concat([bytes.subarray(0, 1), frame]) });
    const deletionVector = { ...add.deletionVector, sizeInBytes: frame.length - 8 };
    const rows = await readDeletedRows(store, { ...add, deletionVector });
    expect([rows.length, rows.every((row, at) => at === 0 || rows[at - 1] < row)]).toEqual([few.length, true]);
  });
});

it("decodes commits", options, () =>
  fuzz(1000, damaged(FILES[commitPath(3)]), (bytes) => recordIn(decodeCommit(bytes))),
);

it("gives a checkpoint's own table or none", options, async () => {
  const store = new MemoryStore();
  await writeCheckpoint(store, applyCommit(undefined, 0, decodeCommit(FILES[commitPath(0)])));
  const path = checkpointPath(0);
  const read = async (bytes) =>
    (await readCheckpoint(await storeOf({ [path]: bytes }), { paths: [path] })).finish(0, []);
  const bytes = await store.get(path);
  const intact = await read(bytes);
  await fuzz(1000, damaged(bytes), async (other) => expect(await read(other)).toEqual(intact));
});

// A decoder that believes a damaged length never returns, or ends the process.
it("ends on a checkpoint that has no checksum, as another engine's has not", options, async () => {
  const path = pathOf(".checkpoint.parquet");
  const bytes = Buffer.from(FILES[path].toString("latin1").replace("lakegate.crc32", "stranger.crc32"), "latin1");
  expect(passesChecksum(bytes)).toBeUndefined();
  await fuzz(1000, damaged(bytes), async (other) =>
    readCheckpoint(await storeOf({ [path]: other }), { paths: [path] }),
  );
});

it("ends on a Parquet file that is given to preflight", options, () =>
  fuzz(1000, damaged(FILES[pathOf(".checkpoint.parquet")]), (other) => readParquet(new Uint8Array(other))),
);

it("plans a stored contract", options, () => {
  const { configuration } = linesOf(0).find((line) => line.metaData).metaData;
  const schema = parseSchema("id int, ts int, region string, email string, amount int");
  return fuzz(500, altered(JSON.parse(configuration["lakegate.contract"])), ({ value }) => {
    planChecks(decodeContract(JSON.stringify(value)).checks, schema, {});
  });
});

it("takes an index run whole or not at all", options, async () => {
  const [file] = Object.values(linesOf(3)[0].commitInfo.lakegate.state.indexes).flat();
  const store = await storeOf(FILES);
  const contents = ({ covers, offsets, checksums, buckets }) => [covers, offsets, checksums, buckets.byteLength];
  const intact = contents(await readRun(store, file));
  const bytes = FILES[file.path];
  const ofBytes = async (other) =>
    expect((await readRun(await storeOf({ [file.path]: other }), file)) !== undefined).toBe(other.equals(bytes));
  await fuzz(500, damaged(bytes), ofBytes, { refusals: false });
  const { path, ...sizes } = file;
  await fuzz(200, altered(sizes), async ({ value }) => {
    const lakegate = linesOf(3)[0].commitInfo.lakegate;
    lakegate.state.indexes = { key: [{ path, ...value }] };
    const run = await readRun(store, recordIn([{ commitInfo: { lakegate } }]).state.indexes.key[0]);
    if (run) expect(contents(run)).toEqual(intact);
  });
});

it.each([
  ["the newest commit", 3, {}],
  ["the first commit", 0, { [pathOf(".checkpoint.parquet")]: undefined, "_delta_log/_last_checkpoint": undefined }],
])("reads and writes a table with a member of %s changed", options, (_, version, gone) =>
  fuzz(12, altered(linesOf(version)), async ({ value }) => {
    const commit = value.map((line) => JSON.stringify(line)).join("\n");
    const files = Object.entries({ ...FILES, ...gone, [commitPath(version)]: commit }).filter(([, bytes]) => bytes);
    const table = await Table.open(await storeOf(Object.fromEntries(files)));
    try {
      await table.timeline();
      await table.savepoints();
      await (await table.snapshot()).filter("id > 0").toArray();
      await table.upsert([{ id: 4, ts: 9, region: "eu", email: "u4@example.com", amount: 7 }]);
    } finally {
      await table.close();
    }
  }),
);
