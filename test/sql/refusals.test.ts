import { describe, expect, it } from "vitest";
import { query } from "../../src/engine/relation.ts";
import { FUNCTIONS } from "../../src/sql/functions/index.ts";
import { rowsOf, views } from "./support.ts";

const refusal = (kind, message) => expect.objectContaining({ kind, message: expect.stringMatching(message) });

describe("before anything runs", () => {
  it.each([
    ["select 1; select 2", "invalid", /second statement/],
    ["set threads = 1", "invalid", /can only read/],
    ["with a as (select 1) insert into t select * from a", "invalid", /expected SELECT/],
    ["select * from 'rows.csv'", "unsupported", /reading a file/],
    ["select * from parquet.`rows.parquet`", "invalid", /no table/],
    ["select * from read_csv('rows.csv')", "unsupported", /table function read_csv/],
    ["select * from information_schema.tables", "invalid", /no table/],
    ["select current_setting('threads')", "unsupported", /function current_setting/],
    ["select constructor(1)", "unsupported", /function constructor/],
    ["select emial from t", "invalid", /no column emial. The nearest names are: email/],
    ["select addr.zap from t", "invalid", /no field zap. The nearest names are: zip/],
    ["select lenght(name) from t", "unsupported", /nearest names are: length/],
    ["select _hoodie_record_key from t", "unsupported", /_hoodie_record_key.*key columns/],
    ["select id from t a, t b", "invalid", /ambiguous.*a.id or b.id/],
    ["select name, count(*) from t", "invalid", /name is neither in GROUP BY/],
    ["select 1 from t where sum(qty) > 1", "invalid", /aggregate function cannot be used in WHERE/],
    ["select 1 from t where qty", "invalid", /WHERE needs a boolean/],
    ["select status from t group by rollup(status)", "unsupported", /ROLLUP/],
    ["select ship_date - order_date from t", "unsupported", /interval as a value/],
    ["select date_format(ts, 'YYYY') from t", "invalid", /week-based/],
    ["select to_date(name, note) from t", "unsupported", /literal as argument 2/],
    ["select name rlike '(a' from t", "invalid", /never closed/],
    ["select name rlike '(?x)a' from t", "unsupported", /\(\?x\)/],
    ["select name rlike r'(a)?\\1' from t", "unsupported", /may not have matched/],
    ["select regexp_extract(name, 'a') from t", "invalid", /asks for group 1/],
    ["select\n  (1", "invalid", /line 2, column 5/],
  ])("refuses %s", (sql, kind, message) => expect(() => query(sql, views)).toThrow(refusal(kind, message)));

  it("refuses wrong arguments to every function in words, never with a crash", () => {
    const kinds = ["null", "1", "'a'", "tags", "attrs", "x -> x", "*"];
    const lists = [
      [],
      ...kinds.flatMap((first) => [[first], [first, first, first], ...kinds.map((second) => [first, second])]),
    ];
    for (const name of new Set([...FUNCTIONS.values()].map((entry) => entry.name))) {
      for (const args of lists) {
        const sql = `select \`${name}\`(${args}) from t`;
        try {
          query(sql, views);
        } catch (error) {
          expect(error.kind, `${sql}: ${error.stack}`).toBeDefined();
        }
      }
    }
  });
});

describe("limits", () => {
  const doubling = Array.from({ length: 40 }, (_, index) => `a${index} + a${index} as a${index + 1}`);
  it.each([
    ["length", `select '${"x".repeat(1_000_000)}'`, /limit is 1000000/],
    ["parentheses", `select ${"(".repeat(50_000)}1`, /levels deep/],
    ["a chain", `select 1${" + 1".repeat(50_000)}`, /levels deep/],
    ["signs", `select ${"~ ".repeat(50_000)}1`, /levels deep/],
    ["sub-queries", "select * from (".repeat(50_000), /levels deep/],
    ["a type", `select cast(null as ${"array<".repeat(50_000)}`, /levels deep/],
    ["a regex", `select 'a' rlike '${"(".repeat(5000)}'`, /levels deep/],
    ["aliases", `select id as a0, ${doubling} from t`, /parts/],
  ])("stops at too much of %s", (_, sql, message) =>
    expect(() => query(sql, views)).toThrow(refusal("invalid", message)),
  );

  it("takes long lists", async () => {
    const numbers = Array.from({ length: 1500 }, (_, index) => index + 39);
    expect(
      await rowsOf(
        `select id from t where id in (${numbers}) and (${numbers.map((each) => `id = ${each}`).join(" or ")})`,
      ),
    ).toEqual([[39], [40]]);
  });
});

describe("while running", () => {
  it.each(["id + 2147483647 > 0", "int(big)", "tinyint(qty * 1.0)", "sum(big)", "-(-2147483647 - id % 2)"])(
    "raises where %s would wrap around",
    async (sql) => {
      await expect(rowsOf(`select ${sql} from t`)).rejects.toEqual(refusal("invalid", /overflows|out of range/));
    },
  );

  it("stops a regex that backtracks without end, and keeps the row out of the message", async () => {
    const failure = await rowsOf("select (repeat('a', 60 + id) || '!') rlike '(?<!b)(a+)+$' from t").catch(
      (error) => error,
    );
    expect(failure).toEqual(refusal("invalid", /time limit/));
    expect(failure.message).not.toContain("aaa");
  });
});
