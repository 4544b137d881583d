import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { DuckDBResult } from "@duckdb/node-api";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { readIntegerColumns, readJsonRows, readRows } from "../../src/engine/duckdb/rows.ts";
import { Session, withSession } from "../../src/engine/duckdb/session.ts";
import { columnsOf, dataTypeOf } from "../../src/engine/duckdb/types.ts";
import { fixedSource, query } from "../../src/engine/relation.ts";
import { formatSchema } from "../../src/schema/ddl.ts";
import { field } from "../../src/schema/types.ts";
import { HOST_FUNCTION } from "../../src/sql/index.ts";

const describeStatement = async (session, statement) =>
  (await columnsOf(session, statement)).map(({ name, type }) => field(name, dataTypeOf(type)));

const ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000) t(i)";

const inSession = (work) => withSession(undefined, work);
const read = (reader, statement) =>
  inSession(async (session) => reader(session, fixedSource(await describeStatement(session, statement), statement)));

describe("a session", () => {
  it.each([0, 50])("interrupts a query when aborted after %i ms, and leaves the engine usable", async (delay) => {
    await inSession((session) => session.run("SELECT 1"));
    const controller = new AbortController();
    const running = withSession(controller.signal, (session) => session.run(ENDLESS));
    setTimeout(() => controller.abort(new Error("enough")), delay);
    await expect(running).rejects.toThrow("enough");
    expect(await read(readRows, "SELECT 1 AS a")).toEqual([{ a: 1 }]);
  });

  it("stops what is still running when it closes, and refuses more", async () => {
    const session = new Session();
    const running = session.run(ENDLESS).catch((error) => error);
    await new Promise((resolve) => setTimeout(resolve, 20));
    await session.close();
    expect((await running).message).toMatch(/already ended/);
    await expect(session.run("SELECT 1")).rejects.toThrow(/already ended/);
  });

  it("throws when a stream fails midway", async () => {
    let rows = 0;
    const reading = inSession(async (session) => {
      const statement = "SELECT CASE WHEN i = 4000000 THEN error('boom') ELSE i END FROM range(5000000) t(i)";
      for await (const chunk of session.stream(statement)) rows += chunk.rowCount;
    });
    await expect(reading).rejects.toMatchObject({ kind: "invalid", detail: "boom" });
    expect(rows).toBeGreaterThan(0);
  });

  it("throws when a stream is aborted between chunks", async () => {
    const controller = new AbortController();
    const reading = withSession(controller.signal, async (session) => {
      for await (const _ of session.stream("FROM range(1000000)")) controller.abort(new Error("enough"));
    });
    await expect(reading).rejects.toThrow("enough");
  });

  it("can leave a stream whose threads are calling JavaScript", () =>
    inSession(async (session) => {
      const numbers = fixedSource([field("n", "string")], "SELECT i::VARCHAR AS n FROM range(250000) t(i)");
      const rows = query("select soundex(concat('é', n)) from t", { t: await session.hold(numbers) });
      const statement = await session.select(rows);
      expect(statement).toContain(HOST_FUNCTION);
      for (let attempt = 0; attempt < 2; attempt++) for await (const _ of session.stream(statement)) break;
    }));

  it("has no fetch waiting for JavaScript between chunks, which would make an exit hang", () =>
    inSession(async (session) => {
      const fetchChunk = vi.spyOn(DuckDBResult.prototype, "fetchChunk");
      onTestFinished(() => fetchChunk.mockRestore());
      const t = fixedSource([field("n", "string")], "SELECT i::VARCHAR AS n FROM range(5000) t(i)");
      const statement = await session.select(query("select soundex(concat('é', n)) from t", { t }));
      let chunks = 0;
      for await (const _ of session.stream(statement)) expect(fetchChunk).toHaveBeenCalledTimes(++chunks);
      expect(chunks).toBeGreaterThan(1);
    }));

  it("frees its tables and folders, even if one cleanup fails", async () => {
    const session = new Session();
    session.onClose(() => Promise.reject(new Error("stuck")));
    const held = await session.hold(fixedSource([field("a", "integer")], "SELECT 1 AS a"));
    const folder = await session.folder();
    expect(await inSession((other) => readRows(other, held))).toEqual([{ a: 1 }]);
    await expect(session.close()).rejects.toThrow("stuck");
    expect(existsSync(folder)).toBe(false);
    await expect(inSession((other) => readRows(other, held))).rejects.toThrow(/does not exist/);
  });

  it("frees a collected dataset's rows, keeps a derived one's, and lets the process exit", async () => {
    const script = `
      import { datasetFrom } from "./src/dataset/open.ts";
      const kept = (await datasetFrom([{ a: 1 }])).filter("a = 1");
      const tables = () => kept.sql("select count(*)::int n from duckdb_tables()", { dialect: "duckdb" }).toArray();
      const collect = async () => { gc(); await new Promise((resolve) => setTimeout(resolve, 20)); };
      const [before] = await tables();
      const dropped = [await datasetFrom([{ a: 2 }])];
      const [during] = await tables();
      dropped.pop();
      for (let tries = 0; tries < 100 && (await tables())[0].n > before.n; tries++) await collect();
      const [after] = await tables();
      await kept.sql("from range(100000000)", { dialect: "duckdb" })[Symbol.asyncIterator]().next();
      console.log(JSON.stringify([during.n > before.n, after.n === before.n, await kept.toArray()]));`;
    const flags = ["--expose-gc", "--import", "tsx", "--input-type=module", "-e", script];
    const { stdout } = await promisify(execFile)(process.execPath, flags, { timeout: 60_000 });
    expect(JSON.parse(stdout)).toEqual([true, true, [{ a: 1 }]]);
  });
});

describe("reading rows", () => {
  const VALUES = `SELECT 9007199254740993 AS big, 5::BIGINT AS small, -0.05::DECIMAL(4,2) AS price, 0.1::FLOAT AS ratio,
    'nan'::DOUBLE AS nan, DATE '1969-12-31' AS day, TIMESTAMP '1969-12-31 23:59:59.999999' AS wall,
    TIMESTAMPTZ '2026-01-02 03:04:05.000006Z' AS instant, 'ab'::BLOB AS bytes, MAP {1: [NULL, 'x']} AS tags`;

  it("gives each type its JavaScript value", async () => {
    const [{ instant, ...row }] = await read(readRows, VALUES);
    expect(row).toStrictEqual({
      big: 9007199254740993n,
      small: 5n,
      price: "-0.05",
      ratio: Math.fround(0.1),
      nan: Number.NaN,
      day: "1969-12-31",
      wall: "1969-12-31T23:59:59.999999",
      bytes: new Uint8Array([97, 98]),
      tags: new Map([[1, [null, "x"]]]),
    });
    expect(instant).toBeInstanceOf(Date);
    expect(instant.toISOString()).toBe("2026-01-02T03:04:05.000006Z");
  });

  it("gives JSON data that loses no digit", async () => {
    expect(await read(readJsonRows, VALUES)).toStrictEqual([
      {
        big: "9007199254740993",
        small: 5,
        price: "-0.05",
        ratio: 0.1,
        nan: "NaN",
        day: "1969-12-31",
        wall: "1969-12-31T23:59:59.999999",
        instant: "2026-01-02T03:04:05.000006Z",
        bytes: "YWI=",
        tags: { 1: [null, "x"] },
      },
    ]);
  });

  it("reads integer columns across chunks", async () => {
    const statement = "SELECT (i - 2500) * 4294967297 AS a, nullif(i, 1)::INT AS b FROM range(5000) t(i)";
    const [a, b] = await read(readIntegerColumns, statement);
    expect([...a]).toEqual(Array.from({ length: 5000 }, (_, i) => (i - 2500) * 4294967297));
    expect([...b.subarray(0, 3)]).toEqual([0, Number.NaN, 2]);
  });

  it("refuses to read a column as a type that it does not have", async () => {
    const mislabelled = fixedSource([field("a", "string")], "SELECT 1 AS a");
    await expect(inSession((session) => readRows(session, mislabelled))).rejects.toMatchObject({ kind: "system" });
  });

  it("refuses a timestamp that no Date can hold", async () => {
    await expect(read(readRows, "SELECT 'infinity'::TIMESTAMP AS a")).rejects.toThrow(/outside JavaScript's years/);
  });

  it("describes DuckDB's other types as the nearest of Delta's", async () => {
    const statement = "SELECT 1::UINTEGER a, 1::UBIGINT b, 1::HUGEINT c, uuid() d, [1, 2]::INT[2] e, NULL f, (1, 2) g";
    expect(formatSchema(await inSession((session) => describeStatement(session, statement)))).toBe(
      "a bigint, b decimal(20,0), c decimal(38,0), d string, e array<int>, f void, g struct<col1:int,col2:int>",
    );
  });
});
