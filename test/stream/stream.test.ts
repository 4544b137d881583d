import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { resolveOptions, singleResult, Table } from "../../src/index.ts";
import { iterableSource, stream } from "../../src/stream/index.ts";
import { brokenBy, errorsOf, rule } from "../side/support.ts";
import { newTable, rejection, rowsOf } from "../support/tables.ts";
import { idsOf, keyedMessages, replayed, unreadableIn, withIds } from "./support.ts";

const schema = "id bigint";
const never = new Promise(() => {});

describe("the position", () => {
  test("survives the pruning of every commit, and goes back with a restore", async () => {
    const table = await newTable({ schema });
    await stream(table, replayed(withIds(1, 2)));
    await stream(table, replayed(withIds(1, 2, 3)));
    await table.restore({ version: 1 });
    expect((await stream(table, replayed(withIds(1, 2, 3)))).rows.inserted).toBe(1);

    await table.checkpoint();
    const log = join(table.location, "_delta_log");
    for (const name of readdirSync(log)) if (/^\d+\.json$/.test(name)) rmSync(join(log, name));
    const reopened = await Table.open(table.location);
    await stream(reopened, replayed(withIds(1, 2, 3, 4)));
    expect(await idsOf(reopened)).toEqual([1, 2, 3, 4]);
  });

  test("lets only one of two copies commit a batch, and keeps other streams apart", async () => {
    const table = await newTable({ schema });
    const gate = {};
    const opened = new Promise((resolve) => Object.assign(gate, { open: resolve }));
    const started = new Promise((resolve) => Object.assign(gate, { start: resolve }));
    async function* late() {
      gate.start();
      await opened;
      yield* withIds(1, 2);
    }
    const reading = stream(await Table.open(table.location), replayed(late()));
    await started;
    await stream(table, replayed(withIds(1, 2)));
    gate.open();
    await expect(reading).rejects.toMatchObject({ kind: "conflict" });
    await stream(table, replayed(withIds(3), "test#count"));
    expect((await stream(table, replayed(withIds(1, 2)))).batches).toBe(0);
    expect(await idsOf(table)).toEqual([1, 2, 3]);
  });

  test("moves for a batch that changes no row", async () => {
    const table = await newTable({ schema });
    const transform = "select * from <TABLE_NAME> where id > 5";
    expect((await stream(table, replayed(withIds(1)), { transform })).batches).toBe(1);
    expect((await stream(table, replayed(withIds(1)))).batches).toBe(0);
  });

  test("hands a function its count and cursor, and keeps only the last cursor", async () => {
    const table = await newTable({ schema });
    const seen = [];
    const pages = ({ count, cursor }) => seen.push([count, cursor]) && withIds(count + 1, count + 2);
    const source = iterableSource(pages, { name: "pages", cursor: ({ id }) => `page ${id}` });
    await stream(table, source);
    await stream(table, source, { batchRows: 1 });
    await table.checkpoint();
    await stream(await Table.open(table.location), source);
    expect(seen).toEqual([
      [0, undefined],
      [2, "page 2"],
      [4, "page 4"],
    ]);
  });

  test("is never guessed at", async () => {
    const table = await newTable({ schema });
    expect(() => iterableSource([], { name: "x" })).toThrow(/replays/);
    await stream(table, replayed(withIds(1, 2)));
    await expect(stream(table, replayed(withIds(3)))).rejects.toThrow(/does not replay/);
    await stream(table, keyedMessages([[null, '{"id":3}']]));
    await expect(stream(table, replayed([]), { name: "pairs" })).rejects.toThrow(/another source's/);
  });
});

describe("batches", () => {
  const sizes = async (source, options) => {
    const seen = [];
    await stream(await newTable({ schema }), source, {
      ...options,
      onBatch: ({ report }) => seen.push(report.rows.input),
    });
    return seen;
  };

  test("close by rows and by bytes", async () => {
    expect(await sizes(replayed(withIds(1, 2, 3, 4, 5)), { batchRows: 2 })).toEqual([2, 2, 1]);
    expect(await sizes(replayed(['{"id":1}', '{"id":2}', '{"id":3}']), { batchBytes: 20 })).toEqual([2, 1]);
  });

  test("close by time, and a stop does not wait for a silent source", async () => {
    const table = await newTable({ schema });
    const stop = new AbortController();
    async function* stalls() {
      yield { id: 1 };
      await never;
    }
    await stream(table, replayed(stalls()), { batchMs: 20, signal: stop.signal, onBatch: () => stop.abort() });
    expect(await idsOf(table)).toEqual([1]);
  });

  test("read ahead only so far, and a stop writes all that was read", async () => {
    const table = await newTable({ schema });
    const stop = new AbortController();
    let pulled = 0;
    let closed = false;
    function* endless() {
      try {
        for (;;) yield { id: ++pulled };
      } finally {
        closed = true;
      }
    }
    const onBatch = () => sleep(50).then(() => stop.abort());
    await stream(table, replayed(endless()), { batchRows: 10, batchMs: 60_000, signal: stop.signal, onBatch });
    expect([pulled, (await idsOf(table)).length, closed]).toEqual([30, 30, true]);
  });

  test("that came before a source's error are written", async () => {
    const table = await newTable({ schema });
    function* breaks() {
      yield { id: 1 };
      throw new Error("the feed broke");
    }
    await expect(stream(table, replayed(breaks()))).rejects.toThrow("the feed broke");
    expect(await idsOf(table)).toEqual([1]);
  });
});

describe("checks", () => {
  const validators = [singleResult("select count(*) from <TABLE_NAME> where id = 3#0")];

  test("stop the stream before the batch that they reject", async () => {
    const table = await newTable({ schema, validators });
    await rejection(stream(table, replayed(withIds(1, 2, 3, 4, 5)), { batchRows: 2 }));
    expect(await idsOf(table)).toEqual([1, 2]);
    await stream(table, replayed(withIds(1, 2, 33, 4, 5)));
    expect(await idsOf(table)).toEqual([1, 2, 4, 5, 33]);
  });

  test("can have a batch quarantined whole, for a replay", async () => {
    const table = await newTable({ schema, key: "id", validators });
    const messages = ['{"id":1}', '{"id":2}', '{"id":3}', '{"id":4}', '{"id":null}', "{", '{"id":7}'];
    const rejections = [];
    const onBatch = ({ rejection }) => rejections.push(rejection?.kind);
    await stream(table, replayed(messages), { batchRows: 2, onRejected: "quarantine", onBatch });
    expect(rejections).toEqual([undefined, "rejected", "invalid", undefined]);
    expect((await errorsOf(table)).map((row) => [row.id, ...brokenBy(row)])).toEqual([
      ["3", "accepted batch"],
      ["4", "accepted batch"],
      [null, "accepted batch"],
      [null, "readable input"],
    ]);
    await table.replay({ where: "id = 4" });
    expect(await idsOf(table)).toEqual([1, 2, 4, 7]);
  });

  test("judge what the transform gives", async () => {
    const table = await newTable({ schema, validators: [rule("small", "id < 25", "drop")] });
    const transform = async (batch) => (await batch.toArray()).map(({ n }) => ({ id: Number(n) * 10 }));
    const { rows } = await stream(table, replayed(['{"n":1}', '{"n":3}']), { transform });
    expect([rows.dropped, await idsOf(table)]).toEqual([1, [10]]);
    const options = {
      name: "sql",
      transform: "select coalesce(n, 7) as id from <TABLE_NAME>",
      sourceSchema: "n int, m int",
    };
    await stream(table, replayed(['{"m":1}']), options);
    expect(await idsOf(table)).toEqual([7, 10]);
  });

  test("can have a batch quarantined that does not fit the source's schema, but not one whose SQL is wrong", async () => {
    const table = await newTable({ schema });
    const options = { sourceSchema: "n int", batchRows: 1, onRejected: "quarantine" };
    const run = (transform) => stream(table, replayed(['{"n":1}', '{"n":"x"}']), { ...options, transform });
    await expect(run("select typo as id from <TABLE_NAME>")).rejects.toThrow(/typo/);
    await run("select n as id from <TABLE_NAME>");
    expect([await idsOf(table), (await errorsOf(table)).map(({ n }) => n)]).toEqual([[1], ["x"]]);
  });

  test.each([
    [{}, "failed"],
    [{ "streaming.offset.tolerance.percentage": 25 }, "passed"],
    [{ "failure.policy": "WARN_LOG" }, "warned"],
  ])("include Hudi's offset validator, with %o", async (more, status) => {
    const prefix = "hoodie.precommit.validators";
    const settings = Object.fromEntries(Object.entries(more).map(([key, value]) => [`${prefix}.${key}`, value]));
    settings[prefix] = "org.apache.hudi.utilities.streamer.validator.SparkKafkaOffsetValidator";
    const table = await newTable({ ...(await resolveOptions({ settings })), schema, key: "id" });
    const messages = [1, 2, 3, 3].map((id, offset) => ({ offset, value: Buffer.from(`{"id":${id}}`) }));
    const source = { name: "log", read: () => Readable.from([{ messages, origin: "log", offsets: 4, position: {} }]) };
    const reports = [];
    await stream(table, source, { onBatch: ({ report }) => reports.push(report) }).catch((error) =>
      reports.push(error.report),
    );
    expect(reports[0].checks).toMatchObject([{ name: "kafka offsets", status, expected: 4, actual: 3 }]);
    expect((await idsOf(table)).length).toBe(status === "failed" ? 0 : 3);
  });
});

describe("messages", () => {
  test("keep every digit, and those that do not parse are held with their bytes and position", async () => {
    const table = await newTable({ schema: "id bigint, price decimal(38,18)" });
    const bad = [
      "{",
      "[1]",
      "",
      "null",
      "{}",
      '{"id":1,"ID":2}',
      '{"":1}',
      '{"__lakegate_row":1}',
      '{"id":1}{"id":2}',
      '{"id":\x1e1}',
      '{"id":"\\ud800"}',
      "\0",
    ]
      .map((text) => Buffer.from(text))
      .concat(Buffer.from([0x7b, 0xff]));
    const good = ' {\n "id": 9007199254740993, "price": 12345678901234567890.123456789012345678}\n';
    await stream(table, replayed([...bad, good]));
    const exact = (await table.snapshot()).sql("select string(id) as id, string(price) as price from <TABLE_NAME>");
    expect(await exact.toArray()).toEqual([
      { id: "9007199254740993", price: "12345678901234567890.123456789012345678" },
    ]);
    expect(await unreadableIn(table)).toEqual(bad.map((bytes, index) => [`test@${index + 1}`, bytes]));
  });

  test("that cannot be held stop the stream", async () => {
    const table = await newTable({ schema, errorTable: false });
    await expect(stream(table, replayed(["{"]))).rejects.toThrow(/would be lost/);
  });

  test("are the lines of a byte stream, however it is cut", async () => {
    const text = Buffer.from('\ufeff{"id":1,"name":"é"}\r\n\n{"id":2}\n{"id":3}');
    const cuts = fc.uniqueArray(fc.integer({ min: 1, max: text.length - 1 }));
    const property = fc.asyncProperty(cuts, async (places) => {
      const ends = [0, ...places.sort((a, b) => a - b), text.length];
      const chunks = ends.slice(1).map((end, index) => text.subarray(ends[index], end));
      const source = replayed(Readable.from(chunks, { objectMode: false }));
      const lines = [];
      for await (const { messages } of source.read({ position: new Map(), batchRows: 2 })) {
        lines.push(...messages.map(({ offset, value }) => [offset, JSON.parse(value).id]));
      }
      expect(lines).toEqual([
        [1, 1],
        [3, 2],
        [4, 3],
      ]);
    });
    await fc.assert(property, { seed: 7, numRuns: 100 });
  });
});

describe("tombstones", () => {
  test("name their row by a bare, quoted or structured key", async () => {
    const table = await newTable({ schema: "id string", key: "id" });
    await table.insert(withIds("a", "b", "c", "12", "012", "kept"));
    const keys = ["a", '"b"', '{"ID":"c"}', "12", "012", '{"other":1}', "\0\0\0\x01", null];
    await stream(table, keyedMessages(keys.map((key) => [key, null])));
    expect(await rowsOf(table)).toEqual(withIds("kept"));
    expect((await unreadableIn(table)).map(([position]) => position)).toEqual(["pairs@5", "pairs@6", "pairs@7"]);
  });

  test("give the same rows under an ordering however the batches fall", async () => {
    const event = fc.tuple(fc.integer({ min: 1, max: 3 }), fc.option(fc.integer({ min: 1, max: 4 }), { freq: 3 }));
    const events = fc.array(event, { minLength: 8, maxLength: 12 });
    const property = fc.asyncProperty(events, fc.integer({ min: 2, max: 12 }), async (list, batchRows) => {
      const table = await newTable({ schema: "id int, ts int, n int", key: "id", ordering: "ts" });
      const model = new Map();
      for (const [n, [id, ts]] of list.entries()) {
        if (ts === null) model.delete(id);
        else if (ts >= (model.get(id)?.ts ?? 0)) model.set(id, { id, ts, n });
      }
      const pairs = list.map(([id, ts], n) => [`${id}`, ts && JSON.stringify({ id, ts, n })]);
      await stream(table, keyedMessages(pairs), { batchRows });
      expect(await rowsOf(table)).toEqual([...model.values()].sort((a, b) => a.id - b.id));
    });
    await fc.assert(property, { seed: 7, numRuns: 6 });
  });

  test("must be kept by a transform", async () => {
    const table = await newTable({ schema, key: "id" });
    const source = keyedMessages([
      ["1", '{"id":1}'],
      ["2", '{"id":2}'],
      ["1", null],
    ]);
    await expect(stream(table, source, { transform: "select id from <TABLE_NAME>" })).rejects.toThrow(/has deletes/);
    await stream(table, source, {
      transform: "select id + 10 as id, _hoodie_is_deleted from <TABLE_NAME>",
      batchRows: 2,
    });
    expect(await idsOf(table)).toEqual([12]);
  });
});
