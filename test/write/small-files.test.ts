import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { findColumn } from "../../src/contract/columns.ts";
import { scanTable } from "../../src/dataset/delta-scan.ts";
import { RawReader } from "../../src/engine/duckdb/vectors.ts";
import { buildRun } from "../../src/keys/build-run.ts";
import { indexSpec } from "../../src/keys/index-spec.ts";
import { PlainValues } from "../../src/parquet/values.ts";
import { quoteText } from "../../src/sql/duckdb/text.ts";
import { BY_COPY, emptyTable, FLAT_TYPES, fileBench, repeating } from "../support/data-files.ts";

const SMALL = { rowCount: 5000 };

/** Columns of every flat type with scattered values and NULLs. Partition 0 has no NULL, and partition 1 nothing else. */
function scattered(count) {
  const signed = (bits) => `(hash(n, ${bits})::HUGEINT % (1::HUGEINT << ${bits}) - (1::HUGEINT << ${bits - 1}))`;
  const values = {
    flag: "hash(n) % 3 = 0",
    i8: signed(8),
    i16: signed(16),
    i64: signed(64),
    f32: `(${signed(12)} / 8)::FLOAT`,
    f64: `${signed(40)} / 7`,
    small: `(${signed(10)} * 0.001)::DECIMAL(3,3)`,
    medium: signed(55),
    large: `(${signed(64)} * 1000003)::DECIMAL(38,6)`,
    text: "['a', 'é', '😀', chr(65535), ''][1 + (hash(n) % 5)::INT] || repeat('x', (hash(n, 1) % 20)::INT)",
    bytes: "unhex(hex(hash(n)))",
    day: `DATE '1970-01-01' + ${signed(18)}::INT`,
    instant: `make_timestamptz(${signed(54)}::BIGINT)`,
    wall: `make_timestamp(${signed(53)}::BIGINT)`,
  };
  const columns = Object.entries(values).map(
    ([name, value]) => `CASE WHEN p = 0 OR (p > 1 AND hash(n, '${name}') % 4 > 0) THEN ${value} END AS ${name}`,
  );
  return `SELECT n AS id, ${columns}, p FROM (SELECT range n, least(hash(range) % 9, 4)::INT p FROM range(${count}))`;
}

const byPartition = (files) => files.toSorted((a, b) => a.add.partitionValues.p - b.add.partitionValues.p);

describe("the files of a small batch", () => {
  it.each(["none", "name", "id"])("hold the edge values of every flat type, with column mapping %s", async (mode) => {
    const { append, expectRows, store } = fileBench();
    const empty = emptyTable(FLAT_TYPES.ddl, [], { "delta.columnMapping.mode": mode });
    await expectRows(scanTable(store, await append(empty, FLAT_TYPES.rows, SMALL)), FLAT_TYPES.rows);
  });

  it.each([1, 70, 5000])("have the rows, types and statistics that COPY gives %i rows", async (count) => {
    const { rowsOf, stage } = fileBench();
    const table = emptyTable(`${FLAT_TYPES.ddl}, p int`, ["p"]);
    const describeFiles = async (options) => {
      const files = byPartition(await stage(table, scattered(count), options));
      expect(files.map(({ held }) => held !== undefined)).toEqual(files.map(() => options === SMALL));
      const paths = `[${files.map(({ localPath }) => quoteText(localPath))}]`;
      return {
        actions: files.map(({ add }) => [add.partitionValues, JSON.parse(add.stats)]),
        rows: await rowsOf(`SELECT count(*), sum(hash(t)) FROM read_parquet(${paths}) t`),
        types: await rowsOf(`SELECT name, type, type_length, field_id, duckdb_type FROM parquet_schema(${paths})
          WHERE type IS NOT NULL ORDER BY ALL`),
        footers: await rowsOf(`SELECT path_in_schema, num_values, stats_null_count, stats_min_value, stats_max_value
          FROM parquet_metadata(${paths}) ORDER BY ALL`),
      };
    };
    expect(await describeFiles(SMALL)).toEqual(await describeFiles(BY_COPY));
  });

  it.each([1, 2, 3, 9, 256, 257, 1000])(
    "hold columns of %i values, by dictionaries, with COPY's statistics",
    async (distinct) => {
      const { append, expectRows, rowsOf, store } = fileBench();
      const rows = repeating(9997 + (distinct % 4), distinct);
      const table = await append(emptyTable(FLAT_TYPES.ddl), rows, { rowCount: 10_000 });
      await expectRows(scanTable(store, table), rows);
      const [{ path, stats }] = table.files;
      const plain = `SELECT path_in_schema FROM parquet_metadata(${quoteText(`${store.location}/${path}`)}) WHERE dictionary_page_offset IS NULL`;
      expect((await rowsOf(plain)).flat()).toEqual(distinct === 1000 ? ["id", "flag", "text"] : ["id", "flag"]);
      const copied = await append(emptyTable(FLAT_TYPES.ddl), rows, BY_COPY);
      expect(JSON.parse(stats)).toEqual(JSON.parse(copied.files[0].stats));
    },
  );

  it("keep any text, within bounds that a filter can trust", async () => {
    const { append, read, rowsOf, store } = fileBench();
    const texts = fc.sample(fc.string({ unit: "binary", maxLength: 100 }), { seed: 11, numRuns: 200 });
    const rows = `FROM (VALUES ${texts.map((text, id) => `(${id}, ${quoteText(text)}, ${id % 7})`)}) t(id, s, p)`;
    const table = await append(emptyTable("id int, s string, p int", ["p"]), rows, SMALL);
    const scan = scanTable(store, table);
    expect(await read(scan)).toEqual(texts.map((text, id) => [id, text, id % 7]));
    const files = quoteText(`${store.location}/*.parquet`);
    for (const end of ["min", "max"]) {
      const [[text]] = await rowsOf(`SELECT ${end}(s) FROM (${rows}) WHERE s <> ''`);
      expect(await rowsOf(`SELECT DISTINCT s FROM ${files} WHERE s = ${quoteText(text)}`)).toEqual([[text]]);
    }
  });

  it("give a dictionary to values that repeat, and compress the pages that gain by it", async () => {
    const { rowsOf, stage } = fileBench();
    const rows =
      "SELECT range::INT % 3 few, 'a text that mostly repeats ' || range s, md5(range::TEXT) id FROM range(2000)";
    const [{ localPath }] = await stage(emptyTable("few int, s string, id string"), rows, SMALL);
    expect(await rowsOf(`SELECT encodings, compression FROM parquet_metadata(${quoteText(localPath)})`)).toEqual([
      ["PLAIN_DICTIONARY, RLE", "UNCOMPRESSED"],
      ["PLAIN, RLE", "SNAPPY"],
      ["PLAIN, RLE", "UNCOMPRESSED"],
    ]);
  });

  it("let the event loop run between the columns of a wide chunk", async () => {
    let [now, turnStart, longest] = [performance.now(), 0, 0];
    vi.spyOn(performance, "now").mockImplementation(() => now);
    onTestFinished(() => vi.restoreAllMocks());
    // On this clock, each step takes a millisecond.
    for (const [owner, name] of [
      [RawReader.prototype, "read"],
      [PlainValues.prototype, "append"],
    ]) {
      const step = owner[name];
      vi.spyOn(owner, name).mockImplementation(function (...args) {
        if (!turnStart) {
          turnStart = now;
          setImmediate(() => {
            turnStart = 0;
          });
        }
        longest = Math.max(longest, ++now - turnStart);
        return step.apply(this, args);
      });
    }
    const names = Array.from({ length: 100 }, (_, index) => `c${index}`);
    const rows = `SELECT ${names.map((name) => `range ${name}`)} FROM range(100)`;
    await fileBench().stage(emptyTable(names.map((name) => `${name} bigint`).join()), rows, SMALL);
    expect(longest).toBeGreaterThan(0);
    expect(longest).toBeLessThan(50);
  });

  it("put both zeros in one partition", async () => {
    const rows = "SELECT 1 id, unnest(['0', '-0', 'nan', '-nan'])::DOUBLE p";
    const files = await fileBench().stage(emptyTable("id int, p double", ["p"]), rows, SMALL);
    expect(files.map(({ add }) => add.partitionValues.p)).toEqual(["0.0", "NaN"]);
  });

  it.each([
    ["a long value", "SELECT range id, repeat('x', CASE WHEN range = 3 THEN 9000000 ELSE 1 END) s FROM range(9)"],
    ["rows that promise to be too many bytes", "SELECT range id, repeat('x', 12000) s FROM range(9)"],
    ["a column that promises to be too many", "SELECT range id, repeat('x', 5000) s FROM range(9)"],
    ["more rows than were announced", "SELECT range id, 'x' s FROM range(5001)"],
  ])("are left to COPY for %s", async (_, rows) => {
    const { expectRows, stage, store } = fileBench();
    const table = emptyTable("id bigint, s string");
    const [{ add, localPath, held }] = await stage(table, rows, SMALL);
    expect(held).toBeUndefined();
    await expectRows(scanTable(store, { ...table, files: [add] }, { local: new Map([[add.path, localPath]]) }), rows);
  });

  it.each([
    [["id"], 1, ["text", "large", "flag", "bytes", "i16"]],
    [["wall", "f64", "text", "p"], 2, ["day"]],
    [["bytes"], 1, []],
  ])("give the index on %j the bytes that reading them would", async (names, required, carriedNames) => {
    const { session, stage, store } = fileBench();
    const empty = emptyTable(`${FLAT_TYPES.ddl}, p int`, ["p"]);
    const column = (name) => findColumn(empty.schema, name, "key");
    const carried = new Map(carriedNames.map((name, index) => [`c${index}`, column(name)]));
    const spec = indexSpec(empty, { columns: names.map(column), required, carried });
    const files = await stage(empty, scattered(3000), { ...SMALL, indexes: [spec] });
    const table = { ...empty, files: files.map(({ add }) => add) };
    const folder = await session.folder();
    const build = async (path, staged) =>
      readFileSync((await buildRun(session, store, table, spec, { path, folder, ...staged })).localPath);
    // The files are not in the store, so this one cannot have read them.
    const fromMemory = await build("held", { held: new Map(files.map(({ add, held }) => [add.path, held])) });
    const fromFiles = await build("read", { local: new Map(files.map(({ add, localPath }) => [add.path, localPath])) });
    expect(fromMemory.length).toBeGreaterThan(30_000);
    expect(fromMemory.equals(fromFiles)).toBe(true);
  });
});
