import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { formatSchema, formatType } from "../../src/schema/ddl.ts";
import {
  assertExpression,
  checkSyntax,
  compileQuery,
  countedRows,
  findOutsideLiterals,
  normalizeSql,
  parseSchema,
  parseType,
  sparkLiteral,
  splitOutsideLiterals,
} from "../../src/sql/index.ts";
import { rowsOf } from "./support.ts";

const awkwardText = fc.string({ unit: fc.constantFrom(..."'\"`\\\n\r\0$01;#%_-/*ré😀 "), maxLength: 12 });

describe("splitting", () => {
  it("passes over strings, names and comments", () => {
    const first = `select ';', "\\";", \`;\`, r'\\' /* ; /* ; */ ; */ -- ;\n`;
    expect(splitOutsideLiterals(`${first};select 2`, ";")).toEqual([first, "select 2"]);
  });

  it("is not stopped by a quote that never closes", () => {
    expect(findOutsideLiterals("q#O'Brien#", "#")).toEqual([1, 9]);
  });
});

describe("literals", () => {
  it("carry any text through the lexer and the engine unchanged", async () => {
    await fc.assert(
      fc.asyncProperty(awkwardText, async (text) => {
        const written = sparkLiteral(text);
        expect(findOutsideLiterals(written, ";")).toEqual([]);
        expect(
          await rowsOf(
            normalizeSql(`select ${written}, concat_ws(${written}, array('<', '>')), substring(${written}, 0)`),
          ),
        ).toEqual([[text, `<${text}>`, text]]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});

it("normalizes to one line without joining what a comment kept apart", () => {
  expect(normalizeSql("select 1 -/**/-1, -- why\n  'a\nb'\n")).toBe("select 1 - -1, 'a\\nb'");
});

it("lists the tables that a query needs", () => {
  const sql =
    "with a as (select * from a), b as (select * from a) select * from b, <table_name> where x in (select y from db.c)";
  expect(checkSyntax(sql).tables).toEqual(["a", "<TABLE_NAME>", "db.c"]);
});

it("takes exactly one expression", () => {
  expect(assertExpression("a > 1 -- why")).toBe("a > 1");
  for (const text of ["a) or (b", "a; b", "a, b", "a from t", ""])
    expect(() => assertExpression(text)).toThrow(/syntax error/);
});

describe("countedRows", () => {
  it("gives the rows and the predicate of a plain count", () => {
    expect(countedRows("SELECT count(1) AS n FROM <TABLE_NAME> WHERE a is null -- x\n;")).toEqual({
      rows: "select * FROM <TABLE_NAME> WHERE a is null",
      predicate: "a is null",
    });
    expect(countedRows("select count(*) from <TABLE_NAME>")?.predicate).toBe("true");
  });

  it.each(["<TABLE_NAME> t where t.a > 1", "<TABLE_NAME> where a in (select 1)", "other", "<TABLE_NAME> join b"])(
    "gives no predicate for %s",
    (source) => {
      expect(countedRows(`select count(*) from ${source}`)).toEqual({ rows: `select * from ${source}` });
    },
  );

  it.each([
    "count(a) from t",
    "count(null) from t",
    "count(distinct 1) from t",
    "count(*) + 1 from t",
    "count(*) from t group by a",
    "count(*) filter (where a) from t",
    "count(*) from t limit 0",
  ])("passes over select %s", (rest) => {
    expect(countedRows(`select ${rest}`)).toBeUndefined();
  });
});

describe("types", () => {
  it("reads what formatSchema writes", () => {
    const ddl = "id bigint not null, `a b` struct<c:array<array<decimal(10,2)>>,d:map<string,timestamp_ntz> not null>";
    expect(formatSchema(parseSchema(ddl))).toBe(ddl);
    expect(formatType(parseType("VARCHAR(10)"))).toBe("string");
  });

  it.each([
    ["a int, A int", /given twice/],
    ["a decimal(39,0)", /precision of 1 to 38/],
    ["a strng", /nearest names are: string/],
  ])("refuses %s", (ddl, message) => expect(() => parseSchema(ddl)).toThrow(message));
});

it("answers any jumble of tokens with a query or an error of its own", () => {
  const tokens =
    "select from t where a s ( ) , . * + - = in not null case when then end as cast int over by order group join on -> [ ] 1 '' count sum transform struct interval day union all values between and explode".split(
      " ",
    );
  const views = { t: parseSchema("a int, s array<string>") };
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...tokens), { maxLength: 7 }), (words) => {
      try {
        compileQuery(`select ${words.join(" ")} from t`, views);
      } catch (error) {
        expect(error.kind, error.stack).toMatch(/^(invalid|unsupported)$/);
      }
    }),
    { seed: 1, numRuns: 5000 },
  );
});
