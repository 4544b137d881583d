import { describe, expect, it } from "vitest";
import { readInput } from "../../src/dataset/input.ts";
import { datasetFrom } from "../../src/dataset/open.ts";
import { ROW } from "../../src/dataset/source.ts";
import { readRows } from "../../src/engine/duckdb/rows.ts";
import { withSession } from "../../src/engine/duckdb/session.ts";
import { Timestamp } from "../../src/engine/timestamp.ts";
import { formatSchema } from "../../src/schema/ddl.ts";
import { parseSchema } from "../../src/sql/index.ts";

/** The parts as they are before conforming. */
function partsOf(input, ddl?) {
  return withSession(undefined, async (session) => {
    const parts = await readInput(session, input, { schema: ddl && parseSchema(ddl) });
    return Promise.all(
      parts.map(async ({ relation }) => ({
        schema: formatSchema(relation.schema),
        rows: await readRows(session, relation),
      })),
    );
  });
}

const column = (...values) => values.map((a) => ({ a }));
const rowsOf = async (input, schema?) => (await datasetFrom(input, { schema })).toArray();

describe("objects as input", () => {
  it.each([
    ["double", [1, -0, Number.NaN, undefined], [1, -0, Number.NaN, null]],
    ["bigint", [1, -(2n ** 63n)], [1n, -(2n ** 63n)]],
    ["decimal(38,0)", [1, 2n ** 63n], ["1", "9223372036854775808"]],
    ["string", [10n ** 38n], [`1${"0".repeat(38)}`]],
    ["string", [1.5, 2n, -0, true, new Date(0), "x"], ["1.5", "2", "-0", "true", "1970-01-01T00:00:00.000Z", "x"]],
    ["string", ["", "\ufeffé", "a\0b", "😀".repeat(9)], ["", "\ufeffé", "a\0b", "😀".repeat(9)]],
    ["timestamp", [new Timestamp(-1, 999), new Date(5)], [new Timestamp(-1, 999), new Date(5)]],
    ["binary", [Buffer.from([255, 0])], [new Uint8Array([255, 0])]],
    ["void", [null], [null]],
    ["array<double>", [new Float32Array([0.5]), [], null], [[0.5], [], null]],
    ["map<bigint,struct<b:boolean>>", [new Map([[1n, { b: true }]])], [new Map([[1n, { b: true }]])]],
  ])("types a column as %s", async (type, given, expected) => {
    expect(await partsOf(column(...given))).toStrictEqual([{ schema: `a ${type}`, rows: column(...expected) }]);
  });

  it("matches keys whatever their order and case, and fills the gaps with null", async () => {
    expect(await rowsOf([{ id: 1, rowid: "x" }, { extra: true, ID: 2 }, {}])).toStrictEqual([
      { id: 1, rowid: "x", extra: null },
      { id: 2, rowid: null, extra: true },
      { id: null, rowid: null, extra: null },
    ]);
  });

  it("treats __proto__ as a key like any other", async () => {
    const text = '[{"__proto__":{"__proto__":"x"},"constructor":1}]';
    expect(JSON.stringify(await rowsOf(JSON.parse(text)))).toBe(text);
  });

  it("starts a new part when a kind changes late, and keeps the order", async () => {
    async function* stream() {
      yield Array.from({ length: 5000 }, (_, a) => ({ a }));
      yield { a: "5000" };
    }
    expect((await partsOf(stream())).map(({ schema }) => schema)).toEqual(["a double", "a string"]);
    expect(await rowsOf(stream(), "a int")).toEqual(Array.from({ length: 5001 }, (_, a) => ({ a })));
  });

  it("numbers a large input's rows in order, with no gaps", () =>
    withSession(undefined, async (session) => {
      const [part] = await readInput(
        session,
        Array.from({ length: 260_000 }, (_, a) => ({ a })),
      );
      const result = await session.run(`SELECT count(*) FROM (${part.numbered}) WHERE a = ${ROW}`);
      expect([part.rowCount, await result.getRows()]).toEqual([260_000, [[260_000n]]]);
    }));

  it("copies each row as it comes, so a source may reuse its objects", async () => {
    function* reusing() {
      const row = { at: new Date(0), bytes: Buffer.alloc(1), list: [0] };
      for (const step of [1, 2]) {
        row.at.setTime(step);
        row.bytes[0] = row.list[0] = step;
        yield row;
      }
    }
    const expected = [1, 2].map((step) => ({ at: new Date(step), bytes: new Uint8Array([step]), list: [step] }));
    expect(await rowsOf(reusing())).toStrictEqual(expected);
  });

  it("reads a plain object as a map where the schema has one", async () => {
    expect(await rowsOf(column([{ k: 1, K: 2 }, {}]), "a array<map<string,int>>")).toStrictEqual(
      column([new Map(Object.entries({ k: 1, K: 2 })), new Map()]),
    );
  });

  it("tells an empty object from null", async () => {
    expect(await rowsOf(column({}, null), "a struct<b:int>")).toStrictEqual(column({ b: null }, null));
    expect(await rowsOf([{}], "a int")).toStrictEqual(column(null));
  });

  const cycle: { self?: unknown[] } = {};
  cycle.self = [cycle, cycle];
  it.each([
    [column("ok", "secret\ud800"), /row 2 of the input, column a holds half of a surrogate pair/],
    [column({ b: [new Date(Number.NaN)] }), /column a\.b\.element is an invalid Date/],
    [column("secret", ["secret"]), /is an array, where an earlier value was a single value/],
    [column(new Set(["secret"])), /object of class Set/],
    [column(() => 1), /is a function/],
    [column(cycle), /nests more than 32 levels/],
    [column(new Map([[null, 1]])), /null key/],
    [column(new Map().set(1, 1).set(1n, 2)), /same key twice/],
    [[{ id: 1, ID: 2 }], /differ only in case/],
    [[{ "": 1 }], /key that is empty/],
    [[Object.fromEntries(Array.from({ length: 10_001 }, (_, key) => [key, 1]))], /past 10000/],
    [[{ a: 1 }, null], /Row 2 of the input is not a plain object/],
    [[["secret"]], /Row 1 of the input is not a plain object/],
    [{ a: "secret" }, /Put a single row in an array/],
    ["people.csv", /Dataset\.open/],
  ])("refuses bad input without quoting it: %#", async (input, message) => {
    const error = await partsOf(input).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: "invalid", message: expect.stringMatching(message) });
    expect(error.message).not.toContain("secret");
  });

  it.each([[[2 ** 53]], [["1", 2 ** 53]], [[2 ** 53, 1n]]])("refuses a number past 2^53 for a long: %#", (values) =>
    expect(rowsOf(column(...values), "a bigint")).rejects.toMatchObject({ kind: "invalid" }),
  );

  it("passes on a stream's own error, and closes a stream that it refuses", async () => {
    const failure = new Error("the socket closed");
    let closed = false;
    async function* stream(last) {
      try {
        yield { a: 1 };
        yield last();
      } finally {
        closed = true;
      }
    }
    await expect(partsOf(stream(() => 5))).rejects.toThrow(/not a plain object/);
    expect(closed).toBe(true);
    await expect(partsOf(stream(() => Promise.reject(failure)))).rejects.toBe(failure);
  });

  it("stops waiting for a stalled stream when aborted", async () => {
    async function* stalled() {
      yield await new Promise(() => {});
    }
    await expect(datasetFrom(stalled(), { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
  });

  it("lets timers run while it reads an endless iterable", async () => {
    function* endless() {
      for (;;) yield { a: 1 };
    }
    await expect(datasetFrom(endless(), { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
  });
});
