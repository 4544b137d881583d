import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { conform, INFERRED, inferSchema, ROW } from "../../src/dataset/conform/index.ts";
import { readFiles } from "../../src/dataset/files/index.ts";
import { readInput } from "../../src/dataset/input.ts";
import { readJsonRows } from "../../src/engine/duckdb/rows.ts";
import { columnsOf, dataTypeOf } from "../../src/engine/duckdb/types.ts";
import { fixedSource } from "../../src/engine/relation.ts";
import { formatSchema } from "../../src/schema/ddl.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { saved } from "../support/environment.ts";
import { failure, openSession, readFile, readObjects, readPaths } from "./support.ts";

const csvParts = (session, ...texts) =>
  readFiles(
    session,
    texts.map((text, index) => saved(`${index}.csv`, text)),
  );

describe("a batch", () => {
  it("matches columns ignoring case and order, and numbers rows across parts", async () => {
    const session = openSession();
    const parts = await csvParts(session, "NAME,rowid\na,7\nb,8\n", "rowid\n9\n");
    const batch = await conform(session, parts, parseSchema("rowid int, name string, age int"));
    expect(await readJsonRows(session, batch.relation)).toEqual([
      { rowid: 7, name: "a", age: null, [ROW]: 0 },
      { rowid: 8, name: "b", age: null, [ROW]: 1 },
      { rowid: 9, name: null, age: null, [ROW]: 2 },
    ]);
    expect(batch.rowCount).toBe(3);
    expect([...batch.provided]).toEqual(["rowid", "name"]);
    expect(batch.describeRow(2)).toMatch(/^row 1 of .*1\.csv$/);
    expect(batch.unconvertible).toBeUndefined();
  });

  it("may have no parts", async () => {
    const session = openSession();
    const batch = await conform(session, [], parseSchema("id int"));
    expect([batch.rowCount, await readJsonRows(session, batch.relation)]).toEqual([0, []]);
  });

  it("refuses unknown and reserved columns", async () => {
    const session = openSession();
    const schema = parseSchema("id int, name string");
    const parts = await csvParts(session, "id,nmae\n1,a\n");
    await expect(conform(session, parts, schema)).rejects.toThrow(/"nmae".*also has "name".*mergeSchema/);
    expect((await conform(session, parts, schema, { ignoreUnknown: true })).rowCount).toBe(1);
    await expect(readObjects([{ [ROW]: 1 }])).rejects.toThrow(/reserved/);
  });

  it("keeps the first row of a file with no header out of the message", async () => {
    const error = await failure(readFile("a.csv", "1,secret\n2,b\n", { schema: "id int, name string" }));
    expect(error.message).toMatch(/header/);
    expect(error.message).not.toContain("secret");
  });

  it.each([
    ["id bigint, v double, tags array<string>", 0],
    ["id decimal(19,0), v double, tags array<string>, more date", 0],
    ["id int, v bigint, tags array<string>", 1],
    ["id int, v bigint, tags array<date>", 2],
  ])("takes objects to %s in %i statements", async (ddl, statements) => {
    const session = openSession();
    const parts = await readInput(session, [{ id: 1n, v: 2, tags: ["2026-01-02"] }]);
    const run = vi.spyOn(session, "run");
    const base = parseSchema(ddl);
    expect(await inferSchema(session, parts, { base })).toBe(base);
    await conform(session, parts, base);
    expect(run).toHaveBeenCalledTimes(statements);
  });

  it("has exactly the schema's types, whatever the input's", async () => {
    const session = openSession();
    const types =
      "boolean tinyint bigint float double decimal(9,2) string binary date timestamp timestamp_ntz array<int> struct<a:struct<b:date>> map<int,string> array<struct<a:int>>";
    const given = [
      true,
      1.5,
      2n,
      "x",
      new Date(0),
      new Uint8Array(1),
      [1],
      { a: {} },
      new Map([[1, 1]]),
      [{ a: 1 }],
      null,
    ];
    const schema = parseSchema(
      types
        .split(" ")
        .map((type, index) => `c${index} ${type}`)
        .join(", "),
    );
    for (const value of given) {
      const parts = await readInput(session, [Object.fromEntries(schema.map(({ name }) => [name, value]))]);
      const { relation } = await conform(session, parts, schema, { tolerate: () => true, ignoreUnknown: true });
      const actual = await columnsOf(session, await session.select(relation));
      expect(actual.slice(0, -1).map(({ type }) => dataTypeOf(type))).toEqual(schema.map(({ type }) => type));
    }
  });

  it("runs a query once", async () => {
    const session = openSession();
    const schema = parseSchema("v double");
    const relation = fixedSource(schema, "SELECT random() AS v FROM range(5)");
    const batch = await conform(session, [{ relation, origin: "typed", label: "the query" }], schema);
    expect(await readJsonRows(session, batch.relation)).toEqual(await readJsonRows(session, batch.relation));
  });
});

describe("tolerated columns", () => {
  const schema = parseSchema("id int, n int, tags array<int>");
  const tolerate = (column) => column !== "id";

  it.each([
    ["a file", (session) => csvParts(session, "id,n\n1,5\n", 'id,n,tags\n2,12.7,"[1,""x""]"\n3,007,\n')],
    [
      "objects",
      (session) =>
        readInput(session, [
          { id: 1, n: "5" },
          { id: 2, n: "12.7", tags: ["1", "x"] },
          { id: 3, n: "007" },
        ]),
    ],
  ])("of %s become NULL and keep their original text", async (_, read) => {
    const session = openSession();
    const batch = await conform(session, await read(session), schema, { tolerate });
    expect((await readJsonRows(session, batch.relation)).map(({ n, tags }) => [n, tags])).toEqual([
      [5, null],
      [null, null],
      [7, null],
    ]);
    expect(await readJsonRows(session, batch.unconvertible)).toEqual([{ [ROW]: 1, columns: ["n", "tags"] }]);
    expect((await readJsonRows(session, batch.original()))[1]).toEqual({
      [ROW]: 1,
      id: "2",
      n: "12.7",
      tags: expect.stringMatching(/^\["?1"?,"x"\]$/),
    });
  });

  it("do not excuse the others", async () => {
    const session = openSession();
    const parts = await csvParts(session, "id,n\n1,x\ny,2\n");
    await expect(conform(session, parts, schema, { tolerate })).rejects.toThrow(/row 2 .*"id"/);
  });

  it("hold exactly the decimals that fit, for any digits and exponent", async () => {
    const session = openSession();
    const number = fc.tuple(fc.bigInt(-99999n, 99999n), fc.nat(4), fc.integer({ min: -8, max: 4 }));
    const cases = fc.sample(number, { seed: 3, numRuns: 3000 }).map(([digits, zeros, exponent]) => {
      const units = digits * 10n ** BigInt(zeros + exponent + 10);
      const fits = units % 10n ** 8n === 0n && units < 10n ** 14n && units > -(10n ** 14n);
      return {
        text: `${digits * 10n ** BigInt(zeros)}e${exponent}`,
        expected: fits ? (Number(units) / 1e10).toFixed(2) : null,
      };
    });
    const parts = await csvParts(session, `v\n${cases.map(({ text }) => text).join("\n")}`);
    const batch = await conform(session, parts, parseSchema("v decimal(6,2)"), { tolerate });
    const rows = await readJsonRows(session, batch.relation);
    expect(cases.filter(({ expected }, index) => rows[index].v !== expected)).toEqual([]);
  });
});

describe("inference", () => {
  it.each([
    [["1", "-2", ""], "bigint"],
    [["1", "2.5", "NaN"], "double"],
    [["1", "0123"], "string"],
    [["+4930123"], "string"],
    [["", '""'], "string"],
    [["9007199254740993", "0.5"], "decimal(38,1)"],
    [["0.12345678901234567891"], "decimal(38,20)"],
    [["true", "FALSE"], "boolean"],
    [["true", "1"], "string"],
    [["2026-01-02", "25 Jan 2026"], "date"],
    [["2026-01-02", "2026-01-02T03:04:05Z"], "timestamp"],
    [["2026-01-02", "2026-02-30"], "string"],
    [["555-123-4567", "10.100.200.1", "1.2.3", "01020304"], "string"],
  ])("takes the cells %j for %s", async (cells, type) => {
    const text = `id,v\n${cells.map((cell) => `1,${cell}`).join("\n")}`;
    expect((await readFile("a.csv", text)).schema).toBe(`id bigint, v ${type}`);
  });

  it("looks at every row and every file", async () => {
    const { rows } = await readFile("a.csv", `v\n${"1\n".repeat(50_000)}0123456789\n`);
    expect(rows.at(-1)).toEqual({ v: "0123456789" });
    const { schema } = await readPaths([saved("a.csv", "a,b,c\n1,,1\n"), saved("b.csv", "A,b,c,d\n1.5,2,x,true\n")]);
    expect(schema).toBe("a double, b bigint, c string, d boolean");
  });

  it("makes JavaScript numbers doubles, except whole ones where it is told", async () => {
    const session = openSession();
    const parts = await readInput(session, [{ id: 1, at: 1.5, n: 1, s: { k: 2 }, none: null, list: [], skip: 1 }]);
    const schema = await inferSchema(session, parts, { wholeNumbers: ["ID", "at", "s.k"], ignore: ["skip"] });
    expect(formatSchema(schema)).toBe(
      "id bigint, at double, n double, s struct<k:bigint>, none string, list array<string>",
    );
  });

  it("makes a key of whole numbers a long, though a file gives them a point", async () => {
    const session = openSession();
    const parts = await readFiles(session, [saved("a.csv", "a,b\n1.0,1.0\n"), saved("a.json", '{"a":2.0,"b":2.50}')]);
    expect(formatSchema(await inferSchema(session, parts, { wholeNumbers: ["a", "b"] }))).toBe("a bigint, b double");
  });

  it("adds only what the base lacks, and marks it", async () => {
    const session = openSession();
    const base = parseSchema("id int, items array<struct<a:int>>");
    const parts = await readFiles(session, [saved("a.json", '[{"id":1,"items":[{"a":1},{"b":true}],"n":2}]')]);
    const schema = await inferSchema(session, parts, { base });
    expect(formatSchema(schema)).toBe("id int, items array<struct<a:int,b:boolean>>, n bigint");
    expect(schema.map(({ metadata }) => metadata?.[INFERRED])).toEqual([undefined, undefined, true]);
  });

  it("does not let a later batch lose a leading zero to a guess", async () => {
    const session = openSession();
    const schema = await inferSchema(session, await csvParts(session, "phone\n123\n"));
    await expect(readFile("b.csv", "phone\n0123\n", { schema })).rejects.toThrow(/inferred to be bigint.*leading zero/);
  });
});
