import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Cursor, comparisonIn, hasAggregate, readingTableAs } from "../../src/sql/index.ts";
import { formatSql } from "../../validators/rules/params.ts";

describe("taking a condition apart", () => {
  it.each([
    ["sum(x) > 0.5", "sum(x)", "> 0.5"],
    ["sum(a) + 1 >= -2", "sum(a) + 1", ">= -2"],
    ["5 < count(*)", "count(*)", "> 5"],
    ["avg(x) BETWEEN 2 AND 9", "avg(x)", "BETWEEN 2 AND 9"],
    ["count(*) > 2 and count(*) < 9", "count(*)", "> 2 and < 9"],
    ["((count(*) > 2) and (9 > count(*)))", "count(*)", "> 2 and < 9"],
    [
      "(select max(g) from t where a > 1 and b = '>') == 'EU'",
      "(select max(g) from t where a > 1 and b = '>')",
      "== 'EU'",
    ],
    ["max(g) not in ('a', 'b')", "max(g)", "not in ('a', 'b')"],
    ["max(d) is not null", "max(d)", "is not null"],
    ["max(d) > date '2026-01-01'", "max(d)", "> date '2026-01-01'"],
  ])("%s", (condition, subject, test) => {
    expect(comparisonIn(condition)).toEqual({ subject, test });
  });

  it("names a side that has to be computed", () => {
    expect(comparisonIn("sum(a) = sum(b) * 2")?.bound).toEqual({ operator: "=", operand: "sum(b) * 2" });
  });

  it.each([
    "sum(a) > 1 or sum(a) < 0",
    "sum(a) > 1 and sum(b) > 1",
    "not (sum(a)) > 1",
    "(sum(a) > 1) is false",
    "bool_and(x)",
    "(select a > 1)",
  ])("leaves %s whole", (condition) => expect(comparisonIn(condition)).toBeUndefined());

  it("tells an aggregate from a window and from a sub-query's", () => {
    const conditions = [
      "cast(max(x) as int) > 1",
      "count(*) over (partition by x) = 1",
      "x <= (select max(v) from lim)",
    ];
    expect(conditions.map(hasAggregate)).toEqual([true, false, false]);
  });

  it("renames tables, but not columns, text or what WITH defines", () => {
    const condition = "(select t.t from T join db.t u where 't' = t) = (with t as (select 1) select * from t)";
    expect(readingTableAs(condition, ["t", "db.t"])).toBe(
      "(select t.t from <TABLE_NAME> T join <TABLE_NAME> u where 't' = t) = (with t as (select 1) select * from t)",
    );
  });
});

it("keeps any parameter between quotes as text", () => {
  const text = fc.string({ unit: fc.constantFrom(..."'\"\\`{}$&@-/*\n a") });
  fc.assert(
    fc.property(text, (value) => {
      const { tokens } = new Cursor(formatSql("'<{p}>' `<{p}>` r'<{p}>'", { p: value }));
      expect(tokens.map((token) => token.value)).toEqual([...Array(3).fill(`<${value}>`), ""]);
    }),
    { seed: 4 },
  );
});
