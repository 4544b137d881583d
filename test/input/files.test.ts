import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { conform } from "../../src/dataset/conform/index.ts";
import { readFiles } from "../../src/dataset/files/index.ts";
import { quoteText } from "../../src/sql/duckdb/text.ts";
import { saved, tempFolder } from "../support/environment.ts";
import { failure, openSession, readFile, readPaths } from "./support.ts";

const CLEAN = "id,name,price\n1,Zoë €,1.5\n2,Bo,\n";
const EXPECTED = {
  schema: "id bigint, name string, price double",
  rows: [
    { id: 1, name: "Zoë €", price: 1.5 },
    { id: 2, name: "Bo", price: null },
  ],
};

describe("CSV", () => {
  it.each([
    ["a byte-order mark", `\ufeff${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["mixed line endings", CLEAN.replace("\n", "\r\n")],
    ["no final line ending", CLEAN.trim()],
    ["semicolons", CLEAN.replaceAll(",", ";")],
    ["tabs", CLEAN.replaceAll(",", "\t")],
    ["a sep= line", `sep=^\n${CLEAN.replaceAll(",", "^")}`],
    ["empty rows", `\n,,\n${CLEAN.replaceAll("\n", "\n  \n,,\n,\n")}`],
    ["padding", CLEAN.replaceAll(",", " , ").replace("Bo", '"Bo"')],
    ["trailing delimiters", CLEAN.replaceAll("\n", ",,\n")],
    ["trailing delimiters below the header", "id,name,price\n1,Zoë €,1.5,\n2,Bo,,\n"],
    ["an empty column with no name", CLEAN.replace(/^(?=.)/gm, ",")],
    ["a title", `Prices\n${CLEAN}`],
    ["two titles over semicolons", `Prices\nMay 2026\n\n${CLEAN.replaceAll(",", ";")}`],
    ["a title padded with delimiters", `Prices,,\n,,\n${CLEAN}`],
    ["a title to skip", `Prices, "new\n\n${CLEAN}`, { skipRows: 1 }],
    ["decimal commas", CLEAN.replaceAll(",", ";").replace(".", ","), { decimalSeparator: "," }],
    ["a word for null", CLEAN.replace("Bo,", "Bo, NA"), { nullText: "NA" }],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), { encoding: "utf-16le" }],
    ["Windows-1252", Buffer.from(CLEAN.replace("€", "\x80"), "latin1"), { encoding: "windows-1252" }],
  ])("reads the same with %s", async (_, content, options = {}) => {
    expect(await readFile("a.csv", content, options)).toEqual(EXPECTED);
  });

  it.each([
    ["a short row", "a,b\n1,2\n\n3\n", /Line 4 .* has 1 cell, but the header has 2/],
    ["a long row", 'a,b\n"1\n1",2\n3,4,5\n', /Line 4 .* has 3 cells/],
    ["a shifted row that ends in an empty cell", "a,b,c\n1,x,\n2,Smith, Jo,\n", /Line 3 .* has 4 cells/],
    ["what may be a title or one column", "name\nSmith, Jo\nDoe, Al\n", /skipRows/],
    ["a title over rows with no header", "Prices\na;1\nb;2\n", /skipRows/],
    ["a header that lacks its first name", ",a\nx,y\nz,1\n", /column 1, which has no name/],
    ["a short row below a title", `Prices\n\n${CLEAN}${"3,a,1\n".repeat(30)}4\n`, /Line 36 .* has 1 cell/],
    ["values in a column with no name", ",a\n0,1\n", /column 1, which has no name/],
    ["duplicate names", "a,b,A\n1,2,3\n", /Columns 1 and 3 .* duplicate/],
    ["a second header", CLEAN + CLEAN, /Line 4 .* repeats the header/],
    ["an unclosed quote", 'a,b\n1,2\n3,"x\n4,5\n', /Line 3 .* never closed/],
    ["text after a quote", 'a,b\n1,"x"y\n', /Line 2 .* after a closing quote/],
    ["two possible delimiters", "a,b;c\n1,5;2\n", /delimiter/],
    ["decimal commas", "a;b\n1,5;2\n", /decimalSeparator/],
    ["a point that may separate thousands", "a;b\n1.234;2\n", /decimalSeparator/],
    ["dates in an open order", "a\n01/02/2026\n", /dateOrder/],
    ["Latin-1", Buffer.from("a\nZoë\n", "latin1"), /not UTF-8.*encoding/],
    ["UTF-16 with no mark", Buffer.from("a,b\n1,2\n", "utf16le"), /not UTF-8.*encoding/],
    ["a row of totals", "id,n\n1,2\nTotal,2\n", /row 2 .* totals/],
    ["a workbook", "PK\x03\x04", /spreadsheet/],
    ["JSON", '{"a":1}\n', /holds JSON/],
    ["nothing", "", /is empty/],
  ])("refuses %s", async (_, content, reason) => {
    const error = await failure(readFile("a.csv", content));
    expect([error.kind, error.message]).toEqual(["invalid", expect.stringMatching(reason)]);
  });

  it("gives no rows for a header alone", async () => {
    expect(await readFile("a.csv", "a,b")).toEqual({ schema: "a string, b string", rows: [] });
  });

  it("keeps what is in quotes", async () => {
    const { rows } = await readFile("a.csv", 'a,b,c,d\n""," x ","NA",5" pipe\n,x,NA,"1\r\n2"\n', { nullText: "NA" });
    expect(rows).toEqual([
      { a: "", b: " x ", c: "NA", d: '5" pipe' },
      { a: null, b: "x", c: null, d: "1\r\n2" },
    ]);
  });

  it("reads a cell of several megabytes", async () => {
    const long = "é".repeat(3_000_000);
    expect((await readFile("a.csv", `a,b\n1,x\n2,${long}\n`)).rows[1].b === long).toBe(true);
  });

  it.each(["\n", "\r\n"])("reads back any text, across chunks, with %j", async (ending) => {
    const text = fc.string({ unit: fc.constantFrom(...'ab ,;"\r\n\t\\#é😀\0') });
    const rows = fc
      .sample(fc.record({ a: fc.option(text), b: fc.option(text) }), { seed: 11, numRuns: 30_000 })
      .map((row, id) => ({ id, ...row }));
    const cell = (value) =>
      value === null ? "" : /^$|[\s",]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
    const lines = rows.map(({ id, a, b }) => `${id},${cell(a)},${cell(b)}`);
    expect((await readFile("a.csv", ["id,a,b", ...lines].join(ending))).rows).toEqual(rows);
  });
});

describe("JSON", () => {
  const lines = EXPECTED.rows.map((row) => JSON.stringify(row));

  it.each([
    ["a.json", JSON.stringify(EXPECTED.rows, null, 2)],
    ["a.jsonl", `\ufeff${lines.join("\r\n\r\n")}`],
    ["a.json", lines.join("\n").replace('"id":2', '"ID":2')],
  ])("reads %s", async (name, content) => {
    expect(await readFile(name, content)).toEqual(EXPECTED);
  });

  it("keeps every digit, at any depth, and leaves strings alone", async () => {
    const content = String.raw`{"id": 9007199254740993, "s": "a,1.10, \": 2.50]", "o": {"d": [-1.00000000000000000001]}, "z": "7", "t": true}`;
    expect(await readFile("a.json", content)).toEqual({
      schema: "id bigint, s string, o struct<d:array<decimal(38,20)>>, z string, t boolean",
      rows: [{ id: "9007199254740993", s: 'a,1.10, ": 2.50]', o: { d: ["-1.00000000000000000001"] }, z: "7", t: true }],
    });
  });

  it("takes any name literally", async () => {
    const row = {
      "a/b": 1,
      "~0": 2,
      "*": 3,
      "$.x": 4,
      'it\'s "q"': 5,
      "a\\1 b": 6,
      É: 7,
      0: 8,
      record: 9,
      members: 10,
      name: 11,
    };
    const rows = [{ ...row, inner: row, list: [row] }];
    expect((await readFile("a.json", JSON.stringify(rows))).rows).toEqual(rows);
  });

  it("reads back any strings beside long numbers", async () => {
    const text = fc.string({ unit: fc.constantFrom(...'":,[]{} \\-e', "1.50", "2e3") });
    const texts = fc.sample(text, { seed: 5, numRuns: 3000 });
    const content = texts.map((s) => `{"s":${JSON.stringify(s)},"n":0.12345678901234567891}`).join("\n");
    expect((await readFile("a.jsonl", content)).rows).toEqual(texts.map((s) => ({ s, n: "0.12345678901234567891" })));
  });

  it("holds mixed values as text", async () => {
    const { rows } = await readFile("a.json", '[{"v":1.50},{"v":"x"},{"v":{"a":[2.50]}},{}]');
    expect(rows.map(({ v }) => v)).toEqual(["1.50", "x", '{"a":[2.50]}', null]);
  });

  it("reads deep nesting, and refuses to infer past its limit", async () => {
    const nest = (depth) => (depth === 0 ? 1 : { a: [nest(depth - 1)] });
    expect((await readFile("a.json", JSON.stringify(nest(5)))).rows).toEqual([nest(5)]);
    const chain = (depth) => (depth === 0 ? 1.5 : { n: depth, a: chain(depth - 1) });
    expect((await readFile("a.json", JSON.stringify(chain(15)))).rows).toEqual([chain(15)]);
    await expect(readFile("a.json", JSON.stringify(nest(7)))).rejects.toThrow(/nested more than 6/);
    await expect(readFile("a.json", JSON.stringify(nest(50)))).rejects.toThrow(/nested more than/);
  });

  it("gives no rows for an empty array", async () => {
    expect((await readFile("a.json", "[]", { schema: "id int" })).rows).toEqual([]);
  });

  it.each([
    ['{"a":1}\n{"a":secret}\n{"a":3}\n', /not valid JSON near row 2/],
    ['[{"a":1},{"a":"secret"', /not valid JSON/],
    ['[{"a":1},{"a":"secret"}', /not valid JSON/],
    ['[{"a":1}]\n[{"a":"secret"}]', /not valid JSON/],
    ['{"a":1}\n{"a":"secret', /not valid JSON/],
    ['[{"a":1},"secret"]', /Row 2 .* not an object/],
    ['[{"a":1},null]', /Row 2 .* not an object/],
    ['{"a":1,"a":2}', /duplicate/],
    ['{"a":{"b":1,"B":2}}', /distinct names/],
    [" \n", /is empty/],
  ])("refuses %s", async (content, reason) => {
    const { message } = await failure(readFile("a.json", content));
    expect(message).toMatch(reason);
    expect(message).not.toContain("secret");
  });
});

describe("Parquet", () => {
  async function parquet(select, path = join(tempFolder(), "a.parquet")) {
    await openSession().run(`COPY (${select}) TO ${quoteText(path)} (FORMAT parquet)`);
    return path;
  }

  it("is conformed in place, with no statement", async () => {
    const session = openSession();
    const parts = await readFiles(session, [await parquet("SELECT range AS id, [{'a': 1}] AS l FROM range(3)")]);
    const run = vi.spyOn(session, "run");
    expect((await conform(session, parts, parts[0].relation.schema)).rowCount).toBe(3);
    expect(run).not.toHaveBeenCalled();
  });

  it("gets the nearest types that hold its values", async () => {
    const path = await parquet(
      "SELECT 18446744073709551615::UBIGINT AS u, '2026-01-02 03:04:05.000001'::TIMESTAMP_NS AS t, 7 AS file_row_number",
    );
    expect(await readPaths([path])).toEqual({
      schema: "u decimal(20,0), t timestamp_ntz, file_row_number int",
      rows: [{ u: "18446744073709551615", t: expect.stringMatching(/05\.000001$/), file_row_number: 7 }],
    });
  });

  it("refuses nanoseconds, and a file that is not Parquet", async () => {
    const path = await parquet("SELECT ['2026-01-02 03:04:05.000000001'::TIMESTAMP_NS] AS t");
    await expect(readPaths([path])).rejects.toThrow(/row 1 .*"t".*microsecond/);
    await expect(readFile("a.parquet", CLEAN)).rejects.toThrow(/as Parquet/);
  });

  it("takes a path literally", async () => {
    const folder = tempFolder();
    await parquet("SELECT 2 AS v", join(folder, "it's 1x.parquet"));
    expect((await readPaths([await parquet("SELECT 1 AS v", join(folder, "it's [1]*.parquet"))])).rows).toEqual([
      { v: 1 },
    ]);
  });
});

describe("paths", () => {
  it("may be gzipped, in upper case, or have no extension if the format is given", async () => {
    expect(await readFile("it's [a]*.CSV.GZ", gzipSync(CLEAN))).toEqual(EXPECTED);
    expect(await readFile("export", CLEAN, { format: "csv" })).toEqual(EXPECTED);
    await expect(readFile("export", CLEAN)).rejects.toThrow(/Set format/);
    await expect(readFile("a.csv.gz", gzipSync(CLEAN).subarray(0, -9))).rejects.toThrow(/cut short/);
    await expect(readFile("a.xlsx", "")).rejects.toThrow(/spreadsheet/);
  });

  it("may be a folder, whose name=value subfolders are columns", async () => {
    const folder = tempFolder();
    saved("city=a%2Fb/10.csv", "id\n10\n", folder);
    saved("city=a%2Fb/2.json", '{"id":2}', folder);
    saved("city=__HIVE_DEFAULT_PARTITION__/1.csv", "id\n1\n", folder);
    for (const name of ["_SUCCESS", ".hidden.csv", "README.md"]) saved(name, "x", folder);
    expect((await readPaths([folder])).rows).toEqual([
      { id: 1, city: null },
      { id: 2, city: "a/b" },
      { id: 10, city: "a/b" },
    ]);
    saved("_delta_log/0.json", "", folder);
    await expect(readPaths([folder])).rejects.toThrow(/Delta table/);
  });

  it("must exist", async () => {
    await expect(readPaths([join(tempFolder(), "a.csv")])).rejects.toMatchObject({ kind: "not-found" });
    await expect(readPaths([tempFolder()])).rejects.toMatchObject({ kind: "not-found" });
  });

  it.each([{ format: "xml" }, { delimiter: "ab" }, { encoding: "klingon" }, { skipRows: -1 }, { dateOrder: "x" }])(
    "come with checked options: %j",
    async (options) => {
      await expect(readPaths([saved("a.csv", CLEAN)], options)).rejects.toMatchObject({ kind: "invalid" });
    },
  );
});
