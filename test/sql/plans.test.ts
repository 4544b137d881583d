import { describe, expect, it } from "vitest";
import { withSession } from "../../src/engine/duckdb/session.ts";
import { query } from "../../src/engine/relation.ts";
import { backquote } from "../../src/schema/ddl.ts";
import { compileQuery, emitDuckDb, parseSchema } from "../../src/sql/index.ts";
import { execute, rowsOf, views } from "./support.ts";

const schemas = { t: parseSchema("a int, b bigint, day date, s string"), u: parseSchema("a int, z string") };

function show({ kind, name, value, args }) {
  return kind === "literal" ? String(value) : args.length > 0 ? `${name ?? kind}(${args.map(show).join(" ")})` : name;
}

function reads(sql) {
  const uses = [...compileQuery(sql, schemas).reads].map(([view, { columns, filter }]) => [
    view,
    `${[...columns].sort()}${filter ? ` | ${show(filter)}` : ""}`,
  ]);
  return Object.fromEntries(uses);
}

function enginePlan(sql) {
  return withSession(undefined, async (session) => {
    const result = await session.run(`EXPLAIN (FORMAT json) ${await session.select(query(sql, views))}`);
    return String((await result.getRows())[0][1]);
  });
}

describe("what a query reads", () => {
  it.each([
    ["select count(*) from T", { t: "" }],
    [
      "select A from (select * from t) where b > 1 and day = '2024-2-9'",
      { t: "a,b,day | and(>(b 1) =(day 2024-02-09))" },
    ],
    ["with w as (select * from t), unused as (select * from u) select s from w", { t: "s" }],
    ["select a from t where a = 1 union all select a from t where b = 2", { t: "a,b | or(=(a 1) =(b 2))" }],
    ["select a from t where a = 1 and b > (select max(b) from t)", { t: "a,b" }],
    ["select 1 from t left join u on t.a = u.a where z is null and b = 1", { t: "a,b | =(b 1)", u: "a,z" }],
    ["select 1 from t where not exists (select * from u where u.a = t.a and z = 'x')", { t: "a", u: "a,z | =(z x)" }],
    ["select r from (select a, rank() over (order by b) r from t) where a = 1", { t: "a,b" }],
    ["select a from (select * from t limit 3) where a = 1", { t: "a" }],
    ["select a from (select distinct a, b from t)", { t: "a,b" }],
    ["select a from t where a > rand()", { t: "a" }],
  ])("%s", (sql, expected) => expect(reads(sql)).toEqual(expected));
});

it("knows what depends on the clock or on chance", () => {
  const varies = (sql) => !compileQuery(`select ${sql} from t`, schemas).deterministic;
  expect(["current_date", "now()", "unix_timestamp()", "rand()", "(select uuid())"].filter(varies)).toHaveLength(5);
  expect(varies("unix_timestamp(day)")).toBe(false);
});

it("reuses a compiled query only for the same schemas", () => {
  const first = compileQuery("select a from t", { t: parseSchema("a int") });
  expect(compileQuery("select a from t", { t: parseSchema("a int") })).toBe(first);
  expect(compileQuery("select a from t", { t: parseSchema("a string") }).schema[0].type.kind).toBe("string");
});

describe("emitted SQL", () => {
  it.each(["t.country = ref.code", "t.country <=> ref.code and t.qty = ref.max_qty"])(
    "joins on %s by hashing",
    async (test) => {
      for (const type of ["inner", "left", "semi", "anti"]) {
        expect(await enginePlan(`select id from t ${type} join ref on ${test}`)).toContain("HASH_JOIN");
      }
    },
  );

  it("lets a filter reach the file", async () => {
    expect(
      await enginePlan("select name from (select *, qty + 1 as more from t) where order_date > '2024-02-01'"),
    ).toMatch(/"Filters": "[^"]*order_date/);
  });

  it.each([
    "upper(@)",
    "string(int(@))",
    "nullif(@, 'x')",
    "substring(@, -2)",
    "string(@ between 'a' and 'b')",
    "regexp_replace(@, 'a$', '')",
  ])("grows by addition when %s nests", (shape) => {
    const size = (depth) => {
      const sql = Array.from({ length: depth }).reduce((inner) => shape.replace("@", () => inner), "s");
      return emitDuckDb(compileQuery(`select ${sql} from t`, schemas), { t: "" }).length;
    };
    expect(size(20)).toBeLessThan(3 * size(10));
  });

  it("computes a random value once where it is used twice", async () => {
    expect(await rowsOf("select count_if(rand() between 0.6 and 0.4) from t, ref")).toEqual([["0"]]);
  });

  it("keeps the user's names apart from its own", async () => {
    const names = ["c0", "c1", "_t0", "_0", "_1", "e", "i", "n2", "_v1", 'a"b', "$1", "it's"].map(backquote);
    const given = { w: query(`select ${names.map((name, index) => `${index} as ${name}`)}`, {}) };
    const sql = `select ${names.map((name) => `string(array_remove(array(${name} + 1, 0), ${name} * 0)) as ${name}`)} from w order by c1`;
    const { rows, schema, names: actual } = await execute(sql, given);
    expect(rows).toEqual([names.map((_, index) => `[${index + 1}]`)]);
    expect(actual).toEqual(schema.map(({ name }) => name));
  });

  it("gives every result column a name of its own", async () => {
    expect((await execute("select ID, id, addr.zip, qty+1 from t")).names).toEqual(["id", "id_1", "zip", "qty+1"]);
  });
});
