import { expect, it, vi } from "vitest";
import { expectOrFail, MemoryStore, Table, expect as warnUnless } from "../../src/index.ts";
import { iterableSource, stream } from "../../src/stream/index.ts";
import { agingTable } from "../upkeep/aging-table.ts";

const ENDS = ["committed", "passed", "duplicate", "rejected", "failed", "discarded"];

async function listenedTo(names, validators = [warnUnless("small", "id < 10"), expectOrFail("positive", "id > 0")]) {
  const heard = [];
  const on = Object.fromEntries(names.map((name) => [name, (event) => heard.push({ name, ...event })]));
  const options = { name: "t", schema: "id bigint", key: "id", statsTable: false, errorTable: false };
  return { heard, table: await Table.create(new MemoryStore(), { ...options, validators, on }) };
}

it("tells of a write's start, steps, checks and end, in order", async () => {
  const { table, heard } = await listenedTo(["start", "step", "check", "warned", ...ENDS]);
  const report = await table.upsert([{ id: 10 }]);
  expect(heard.map(({ name, step, result }) => step ?? result?.name ?? name).join(" ")).toBe(
    "start reading waiting screening merging writing checking publishing recording small positive committed warned",
  );
  expect(new Set(heard.map(({ write }) => write)).size).toBe(1);
  const [committed, warned] = heard.slice(-2);
  expect(committed).toMatchObject({ report, write: { table: "t", operation: "upsert", dryRun: false } });
  expect(warned.warnings).toMatchObject([{ name: "small" }]);
  const steps = heard.filter(({ step }) => step).reduce((total, { durationMs }) => total + durationMs, 0);
  expect(steps / committed.durationMs).toBeCloseTo(1, 0);
});

it("ends every write exactly once", async () => {
  const { table, heard } = await listenedTo(ENDS);
  const works = [
    () => table.upsert([{ id: 1 }], { idempotencyKey: "a" }),
    () => table.upsert([{ id: 1 }], { idempotencyKey: "a" }),
    () => table.delete("id = 7"),
    () => table.upsert([{ id: 0 }]),
    () => table.upsert([{ id: "x" }]),
    async () => (await table.stage("upsert", [{ id: 2 }])).publish(),
    async () => (await table.stage("upsert", [{ id: 0 }])).publish(),
    () => table.stage("upsert", "text"),
    () => table.alter({ add: "name string" }),
    () => table.stage("insert", [{ id: 3 }]),
    () => table.close(),
  ];
  for (const work of works) await work().catch(() => {});
  expect(heard.map(({ name }) => name).join(" ")).toBe(
    "committed duplicate passed rejected failed committed rejected failed committed discarded",
  );
});

it("tells once of a stream that stops, whether its source or a batch was at fault", async () => {
  const { table, heard } = await listenedTo(ENDS);
  const error = new Error("gone");
  const dying = { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(error) }) };
  await expect(stream(table, iterableSource(dying, { name: "a", replays: true }))).rejects.toThrow("gone");
  await expect(stream(table, iterableSource([{ id: 0 }], { name: "b", replays: true }))).rejects.toThrow("positive");
  expect(heard).toMatchObject([{ name: "failed", error }, { name: "rejected" }]);
});

it("gives writes that share a commit their own events", async () => {
  const { table, heard } = await listenedTo(["committed", "step"]);
  await Promise.all([[1], [2, 3], [4, 5, 6]].map((ids) => table.upsert(ids.map((id) => ({ id })))));
  const reports = heard.flatMap(({ report }) => report ?? []);
  expect(reports.map(({ version, rows }) => `${version}:${rows.inserted}`)).toEqual(["1:1", "2:2", "2:3"]);
  expect(heard.filter(({ step }) => step === "publishing")).toHaveLength(3);
});

it("lets no listener fail or hold up a write", async () => {
  const { table, heard } = await listenedTo(["error"]);
  const fail = () => expect.unreachable("on purpose");
  const removers = [table.on("start", fail), table.on("committed", async () => fail()), table.on("error", fail)];
  table.on("step", () => new Promise(() => {}));
  expect((await table.upsert([{ id: 1 }])).outcome).toBe("committed");
  for (const remove of removers) remove();
  await table.upsert([{ id: 2 }]);
  expect(heard.map(({ source }) => source)).toEqual(["listener", "listener"]);
  expect(() => table.on("commit", fail)).toThrow(/no event "commit"/);
});

it("tells of failed upkeep by an event, and prints nothing", async () => {
  const warning = vi.spyOn(process, "emitWarning");
  const properties = { "delta.checkpointInterval": "1" };
  const { table, store } = await agingTable({ upkeep: undefined, properties });
  const heard = [];
  table.on("error", (event) => heard.push(event));
  const get = store.get.bind(store);
  const error = new Error("bad");
  const remove = table.on("committed", () => {
    store.get = (path, options) => (path.includes("_last_checkpoint") ? Promise.reject(error) : get(path, options));
    for (const verb of ["put", "putIfAbsent"]) store[verb] = () => Promise.reject(error);
  });
  expect((await table.upsert([{ id: 1, ts: 1 }])).outcome).toBe("committed");
  remove();
  expect(heard).toEqual([{ source: "upkeep", error }]);
  expect(warning).not.toHaveBeenCalled();
});
