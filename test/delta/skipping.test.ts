import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { FILE, scanTable } from "../../src/dataset/delta-scan.ts";
import { mayMatch } from "../../src/delta/skipping.ts";
import { query } from "../../src/engine/relation.ts";
import { compileQuery } from "../../src/sql/index.ts";
import { emptyTable, fileBench } from "../support/data-files.ts";

function testOf(table, predicate) {
  const { filter } = compileQuery(`select 1 from t where ${predicate}`, { t: table.schema }).reads.get("t");
  return filter ? mayMatch(table, filter) : () => true;
}

function isRead(type, min, max, predicate, nullCount = 0) {
  const stats = `{"numRecords":5,"minValues":{"x":${min}},"maxValues":{"x":${max}},"nullCount":{"x":${nullCount}}}`;
  return testOf(emptyTable(`x ${type}`), predicate)({ stats, partitionValues: {} });
}

describe("skipping files", () => {
  it.each([
    ["int", 10, 20, "x = 9"],
    ["int", 10, 20, "20 < x"],
    ["int", 10, 20, "x > 20.5"],
    ["int", 10, 20, "x < -1"],
    ["int", 10, 20, "x in (1, 21, null)"],
    ["int", 10, 20, "not (x between 10 and 20)"],
    ["int", 10, 20, "x is null or x > 3000000000"],
    ["int", 10, 20, "x <=> null"],
    ["int", 10, 10, "x not in (10, 11)"],
    ["bigint", 1, "9007199254740992", "x = 9007199254740993"],
    ["decimal(5,2)", "1.50", "2.50", "x > 2.5"],
    ["double", 1.5, 2.5, "x < 1"],
    ["string", '"b"', '"d"', "x = 'e'"],
    ["string", '"😀"', '"😀"', "x <= '\uffff'"],
    ["date", '"2024-01-01"', '"2024-01-31"', "x >= '2024-02-01'"],
    [
      "timestamp",
      '"2024-01-01T00:00:00.000Z"',
      '"2024-01-01T12:00:00.000+02:00"',
      "x > timestamp '2024-01-01 10:00:01'",
    ],
    ["struct<y:int>", '{"y":1}', '{"y":2}', "x.y = 3"],
  ])("skips a %s file from %s to %s for %s", (type, min, max, predicate) => {
    expect(isRead(type, min, max, predicate)).toBe(false);
  });

  it("skips a file of NULLs for any comparison, and reads it for `is null`", () => {
    const read = ["x = 1", "x != 1", "x is not null", "x is null"].map((test) => isRead("int", null, null, test, 5));
    expect(read).toEqual([false, false, false, true]);
  });

  it.each([
    [
      "a maximum cut to the millisecond",
      "timestamp",
      '"2024-01-01T00:00:00.000Z"',
      "x = timestamp '2024-01-01 00:00:00.000999'",
    ],
    ["a maximum cut to a prefix", "string", '"abc"', "x = 'abc😀'"],
    ["a string cut inside a character", "string", '"a\\ud83d"', "x = 'a😀'"],
    ["a hidden NaN", "double", 1, "x > 100"],
    ["a float's short spelling", "float", 0.1, "x <= cast(0.1 as float)"],
    ["a decimal rounded through a double", "decimal(38,6)", "1e32", `x = ${"9".repeat(32)}.999999`],
    ["a decimal rounded down", "decimal(19,2)", "12345678901234568", "x = 12345678901234568.99"],
    ["a decimal held to 64 bits", "decimal(38,0)", "9223372036854775807", `x = 1${"0".repeat(30)}`],
    ["bounds of the wrong type", "int", '"soon"', "x = 1"],
    ["a cast that wraps round", "int", 257, "cast(x as tinyint) = 1"],
    ["an unknown function", "int", -5, "abs(x) = 5"],
  ])("is not misled by %s", (_, type, bound, predicate) => {
    expect(isRead(type, bound, bound, predicate)).toBe(true);
  });

  it.each([undefined, "", "{}", '{"numRecords":1}', "{oops"])("reads a file whose statistics are %j", (stats) => {
    for (const predicate of ["x = 'B'", "x is null", "x is not null"]) {
      expect(testOf(emptyTable("x string"), predicate)({ stats, partitionValues: {} })).toBe(true);
    }
  });

  it("skips by partition value, where empty text is NULL", () => {
    const table = emptyTable("id int, p string", ["p"]);
    const files = ["a", "ab", "", null].map((p) => ({ partitionValues: { p } }));
    expect(files.map(testOf(table, "p = 'a' and id > 0"))).toEqual([true, false, false, false]);
    expect(files.map(testOf(table, "p != 'a'"))).toEqual([false, true, false, false]);
    expect(files.map(testOf(table, "p is null"))).toEqual([false, false, true, true]);
  });

  const VALUES = {
    int: ["-2147483648", "-1", "0", "1", "2147483647"],
    bigint: ["-9223372036854775808", "1", "9007199254740992", "9007199254740993"],
    "decimal(38,6)": ["-0.000001", "0.5", "1", `${"9".repeat(32)}.999999`],
    float: ["-Infinity", "-0.0", "0.1", "1", "NaN"],
    double: ["-1e300", "0", "0.1", "1", "Infinity", "NaN"],
    string: ["a", "ab", "B", "\uffff", "😀", "z".repeat(70), `${"z".repeat(70)}a`],
    boolean: ["true", "false"],
    date: ["0001-01-01", "1969-12-31", "2024-02-29"],
    timestamp: ["1969-12-31 23:59:59.999999", "2024-02-29 00:00:00", "2024-02-29 00:00:00.000001"],
  };
  const NUMBERS = ["-1", "1", "0.5", "0.1", "0.1d", "9007199254740993"];

  it.each(Object.entries(VALUES))("never skips a %s file that has a matching row", async (type, values) => {
    const { append, deleteRows, read, session, store } = fileBench();
    const stored = fc.constantFrom("null", ...values.map((text) => `'${text}'`));
    const groups = fc.sample(fc.tuple(stored, fc.array(stored, { minLength: 1, maxLength: 3 })), {
      seed: 3,
      numRuns: 16,
    });
    const tuples = groups.flatMap(([p, xs], file) => xs.map((x) => `(${file}, ${p}, ${x})`));
    const empty = emptyTable(`file int, p ${type}, x ${type}, s struct<y:${type}>`, ["file", "p"]);
    const written = await append(empty, `SELECT *, {y: x} s FROM (VALUES ${tuples}) t(file, p, x)`);
    const table = await deleteRows(written, [[0], [], [0]]);
    const t = await session.hold(scanTable(store, table, { positions: true }));

    const column = fc.constantFrom("x", "p", "s.y");
    const plain = /int|dec|float|double/.test(type)
      ? NUMBERS
      : values.map((text) => (type === "boolean" ? text : `'${text}'`));
    const typed = values.map((text) => (/int|dec/.test(type) ? text : `cast('${text}' as ${type})`));
    const operand = fc.oneof(fc.constantFrom("null", ...typed, ...plain), column);
    const operator = fc.constantFrom("=", "!=", "<", "<=", ">", ">=", "<=>");
    const simple = fc.oneof(
      { weight: 4, arbitrary: fc.tuple(column, operator, operand).map((parts) => parts.join(" ")) },
      fc.tuple(column, operand, operand).map(([x, a, b]) => `${x} in (${a}, ${b})`),
      column.map((x) => `${x} is null`),
    );
    const negated = (inner) => fc.tuple(fc.constantFrom("", "not "), inner).map(([not, test]) => `${not}(${test})`);
    const joined = fc.tuple(negated(simple), fc.constantFrom(" and ", " or "), negated(simple));
    const predicates = fc.sample(
      negated(
        fc.oneof(
          simple,
          joined.map((parts) => parts.join("")),
        ),
      ),
      { seed: 5, numRuns: 150 },
    );

    // Predicates in the select list are the oracle: nothing is skipped for them.
    const verdicts = await read(
      query(`select ${FILE}, ${predicates.map((test, n) => `${test} as c${n}`)} from t`, { t }),
    );
    let skipped = 0;
    for (const [index, predicate] of predicates.entries()) {
      const kept = table.files.map(testOf(table, predicate));
      const lost = verdicts.filter(([file, ...matches]) => matches[index] && !kept[file]);
      expect(
        lost.map(([file]) => table.files[file]),
        predicate,
      ).toEqual([]);
      skipped += kept.filter((keep) => !keep).length;
    }
    expect(skipped).toBeGreaterThan(200);
  });
});
