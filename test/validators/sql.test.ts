import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { sparkLiteral } from "../../src/sql/index.ts";
import { equality, inequality, singleResult } from "../../validators/sql/index.ts";

const COUNT = "select count(*) from <TABLE_NAME>";
const parts = (text) => singleResult(text).map((check) => [check.sql, check.expect.value]);

describe("singleResult", () => {
  it("gives one plain check for each entry, trimmed", () => {
    expect(singleResult(` ${COUNT}\n  where name is null # 0 ;\n${COUNT}#3;`)).toEqual([
      {
        kind: "query",
        name: `${COUNT} where name is null#0`,
        sql: `${COUNT} where name is null`,
        expect: { kind: "value", value: "0" },
        scope: "table",
      },
      { kind: "query", name: `${COUNT}#3`, sql: COUNT, expect: { kind: "value", value: "3" }, scope: "table" },
    ]);
  });

  it("does not split inside literals, names or comments", () => {
    const text = `${COUNT} /* a;b#c */ where \`x;#\` = 'p;q#r' -- don't; #1\n or y = "#;"#0; -- the end`;
    expect(parts(text)).toEqual([[`${COUNT} where \`x;#\` = 'p;q#r' or y = "#;"`, "0"]]);
  });

  it.each([
    ["O'Brien", "O'Brien"],
    ["#ff0000", "#ff0000"],
    ["a -- b", "a -- b"],
    ["'a;b'", "a;b"],
    ['"say ""hi""; go"', 'say "hi"; go'],
    ["' padded '", " padded "],
    ["''", ""],
  ])("reads the expected value %s, and the entry after it", (written, value) => {
    expect(parts(`${COUNT}#${written}; ${COUNT} where a = ';#'#1`)).toEqual([
      [COUNT, value],
      [`${COUNT} where a = ';#'`, "1"],
    ]);
  });

  it.each([
    [COUNT, /no expected value/],
    [`${COUNT};#0`, /no ; before the #/],
    [`${COUNT}; ${COUNT}#0`, /no expected value/],
    [`${COUNT} -- none#0`, /inside a comment/],
    [`${COUNT}#`, /is missing/],
    [`${COUNT}#'open`, /opens a quote/],
    [`${COUNT}#0 ${COUNT}#1`, /end it with ;/],
    [`${COUNT}#a;b`, /no expected value/],
    ["#0", /no query before it/],
    [" ; ", /at least one query/],
    [`${COUNT} where#0`, /SQL/],
    ["select 0#0", /must read <TABLE_NAME>/],
    ["select '<TABLE_NAME>'#0", /must read <TABLE_NAME>/],
    ["select count(*) from customers#0", /names the table customers/],
    [`${COUNT} join other using (id)#0`, /names the table other/],
  ])("refuses %s", (text, message) => {
    expect(() => singleResult(text)).toThrow(message);
  });

  it("names a check the same however it is laid out, and differently in another scope", () => {
    const [plain] = singleResult(`${COUNT} where a is null#0`);
    expect(singleResult(`${COUNT}\r\n\twhere /* why */ a is null # '0'`)).toEqual([plain]);
    expect(singleResult(plain.name, { scope: "batch" })[0].name).toBe(`[batch] ${plain.name}`);
  });

  it("numbers several checks under a given name", () => {
    expect(singleResult(`${COUNT}#0`, { name: "n" }).map(({ name }) => name)).toEqual(["n"]);
    expect(singleResult(`${COUNT}#0;${COUNT}#1`, { name: "n" }).map(({ name }) => name)).toEqual(["n-1", "n-2"]);
  });

  it("reads back any literal and any quoted value, and its own names", () => {
    const text = fc.string({ unit: fc.constantFrom(..."a ;#'\"`\\-/*\n") });
    const property = fc.property(fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 4 }), (pairs) => {
      const entries = pairs.map(([literal, value]) => [`${COUNT} where a = ${sparkLiteral(literal)}`, value]);
      const joined = entries.map(([sql, value]) => `${sql}#'${value.replaceAll("'", "''")}'`).join(";");
      expect(parts(joined)).toEqual(entries);
      const names = singleResult(joined).map(({ name }) => name);
      expect(parts(names.join(";"))).toEqual(entries);
    });
    fc.assert(property, { seed: 2 });
  });
});

describe("equality and inequality", () => {
  it("give differently named checks for one query", () => {
    const checks = [...equality(`${COUNT}; ${COUNT} where a = ';';`), ...inequality(COUNT)];
    expect(checks.map((check) => [check.name, check.expect.kind])).toEqual([
      [`unchanged: ${COUNT}`, "unchanged"],
      [`unchanged: ${COUNT} where a = ';'`, "unchanged"],
      [`changed: ${COUNT}`, "changed"],
    ]);
  });

  it("refuse an expected value, a query on no table and an unknown scope", () => {
    expect(() => equality(`${COUNT}#0`)).toThrow(/take no #expected/);
    expect(() => inequality("select 1")).toThrow(/must read/);
    expect(() => equality(COUNT, { scope: "partition" })).toThrow(/one of table, partitions, batch/);
  });
});
