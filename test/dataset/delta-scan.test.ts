import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { FILE, POSITION, scanTable } from "../../src/dataset/delta-scan.ts";
import { fieldId, physicalName } from "../../src/delta/column-mapping.ts";
import { extendDeletionVectors } from "../../src/delta/deletion-vector.ts";
import { fixedSource, query } from "../../src/engine/relation.ts";
import { LocalStore } from "../../src/store/local.ts";
import { MemoryStore } from "../../src/store/memory.ts";
import { ALL_TYPES, emptyTable, fileBench } from "../support/data-files.ts";
import { tempFolder } from "../support/environment.ts";

const numbers = (start, end) => `SELECT range::INT id FROM range(${start}, ${end})`;

describe("scanning a table", () => {
  it("gives typed columns and no rows when there are no files", async () => {
    const { append, session, store } = fileBench();
    const empty = emptyTable(ALL_TYPES.ddl);
    const run = async (table) => session.run(await session.select(scanTable(store, table, { positions: true })));
    const [none, some] = [await run(empty), await run(await append(empty, ALL_TYPES.rows))];
    expect(none.rowCount).toBe(0);
    expect(none.columnNames()).toEqual(some.columnNames());
    expect(none.columnTypes().map(String)).toEqual(some.columnTypes().map(String));
  });

  it("reads what a file lacks as NULL, and widens what it has", async () => {
    const { foreignFile, read, store } = fileBench();
    const table = emptyTable(`id bigint, added string, f double, day timestamp_ntz, money decimal(12,3),
      s struct<added:int,kept:bigint>, other struct<added:int>, list array<struct<added:int,kept:bigint>>`);
    const file =
      await foreignFile(`SELECT 1::TINYINT ID, 'x' dropped, 0.1::FLOAT f, DATE '2024-02-29' "day", 1.5 "money",
      {kept: 2, dropped: 3} s, {dropped: 4} other, [{kept: 5}, NULL] list`);
    expect(await read(scanTable(store, { ...table, files: [file] }))).toEqual([
      [
        ...["1", null, Math.fround(0.1), "2024-02-29 00:00:00", "1.500"],
        ...[{ added: null, kept: "2" }, { added: null }, [{ added: null, kept: "5" }, null]],
      ],
    ]);
  });

  it("keeps a struct NULL or not when a file has none of its fields", async () => {
    const { foreignFile, read, store } = fileBench();
    const file = await foreignFile("SELECT unnest([1, 2]) id, unnest([{dropped: 4}, NULL]) s");
    const table = { ...emptyTable("id int, s struct<added:int>"), files: [file] };
    expect(await read(scanTable(store, table))).toEqual([
      [1, { added: null }],
      [2, null],
    ]);
  });

  it("can be written again when only its first file has no NULL", async () => {
    const { append, foreignFile, read, session, store } = fileBench();
    const empty = emptyTable("id int, added int");
    const files = [await foreignFile("SELECT 1 id, 1 added"), await foreignFile("SELECT 2 id")];
    const copy = await append(empty, await session.select(scanTable(store, { ...empty, files })));
    expect(await read(scanTable(store, copy))).toEqual([
      [1, 1],
      [2, null],
    ]);
  });

  it("goes by id, whatever a file calls a column, in id mode", async () => {
    const { foreignFile, read, store } = fileBench();
    const table = emptyTable("a int, s struct<b:int,c:int>", [], { "delta.columnMapping.mode": "id" });
    const [a, s, b] = [...table.schema, ...table.schema[1].type.fields].map((field) => fieldId(field, table));
    const ids = `, FIELD_IDS {x: ${a}, a: 99, y: {__duckdb_field_id: ${s}, c: ${b}}}`;
    const file = await foreignFile("SELECT 1 x, 9 a, {c: 2} y", ids);
    expect(await read(scanTable(store, { ...table, files: [file] }))).toEqual([[1, { b: 2, c: null }]]);
  });

  it("takes partition values from the log, not from the file or its folder", async () => {
    const { foreignFile, read, store } = fileBench(new LocalStore(join(tempFolder(), "p=folder", "id=7")));
    const files = [];
    for (const [id, values] of [{ p: "log" }, { p: "" }, {}].entries()) {
      files.push(await foreignFile(`SELECT ${id} id, 'file' p`, "", values));
    }
    expect(await read(scanTable(store, { ...emptyTable("id int, p string", ["p"]), files }))).toEqual([
      [0, "log"],
      [1, null],
      [2, null],
    ]);
  });

  it.each(["t[1]", "t*", "t?", "it's {a,b} %41"])("takes the folder name %s literally", async (name) => {
    const root = tempFolder();
    const { append, read, store } = fileBench(new LocalStore(join(root, name)));
    const table = await append(emptyTable("id int"), numbers(0, 1));
    mkdirSync(join(root, "t1"));
    writeFileSync(join(root, "t1", table.files[0].path), "not Parquet");
    expect(await read(scanTable(store, table))).toEqual([[0]]);
  });

  it("allows columns named like the engine's own", async () => {
    const { append, deleteRows, read, store } = fileBench();
    const empty = emptyTable("file_row_number int, file_index int, filename string, mask int, column0 int", [
      "file_index",
    ]);
    const rows = "SELECT range + 7 file_row_number, 5 file_index, 'f' filename, 1 mask, 2 column0 FROM range(2)";
    const table = await deleteRows(await append(empty, rows), [[0]]);
    expect(await read(scanTable(store, table, { positions: true }))).toEqual([[8, 5, "f", 1, 2, 0, "1"]]);
  });

  it("is streamed past the small side of a join, not held in memory", async () => {
    const { append, deleteRows, rowsOf, session, store } = fileBench();
    const table = await deleteRows(await append(emptyTable("id int"), numbers(0, 200_000)), [[1]]);
    const batch = await session.hold(fixedSource(table.schema, numbers(0, 1000)));
    const join = `SELECT count(*) FROM (${await session.select(batch)}) JOIN (${await session.select(scanTable(store, table))}) USING (id)`;
    const [[, plan]] = await rowsOf(`EXPLAIN (FORMAT json) ${join}`);
    // DuckDB streams the first child of each operator.
    const streamed = (node) => (node.children[0] ? streamed(node.children[0]) : node.name);
    expect(streamed(JSON.parse(plan)[0])).toBe("READ_PARQUET");
    expect(await rowsOf(join)).toEqual([["999"]]);
  });

  it("fails when a data file is gone", async () => {
    const { append, read, store } = fileBench();
    const table = await append(await append(emptyTable("id int"), numbers(0, 1)), numbers(1, 2));
    await store.delete([table.files[1].path]);
    await expect(read(scanTable(store, table))).rejects.toThrow(table.files[1].path);
  });

  it("localizes only the files and columns needed, until the session closes", async () => {
    const { append, read, session, store } = fileBench(new MemoryStore());
    const empty = emptyTable("id int, `a b` int, unused int, p int", ["p"]);
    const table = await append(empty, `SELECT range id, 1 "a b", 2 unused, range p FROM range(3)`);
    const release = vi.fn();
    const original = store.localize.bind(store);
    const localize = vi.spyOn(store, "localize").mockImplementation(async (...args) => {
      const files = await original(...args);
      return { ...files, release: release.mockImplementation(files.release) };
    });
    const t = scanTable(store, table, { positions: true });
    const index = table.files.findIndex((add) => Object.values(add.partitionValues)[0] === "2");
    expect(await read(query(`select \`a b\`, ${FILE} from t where p = 2`, { t }))).toEqual([[1, index]]);
    const [[files, { columns }]] = localize.mock.calls;
    expect(files.map(({ path }) => path)).toEqual([table.files[index].path]);
    expect(columns).toEqual([physicalName(table.schema[1], table)]);
    expect(release).not.toHaveBeenCalled();
    await session.close();
    expect(release).toHaveBeenCalledOnce();
  });
});

describe("scanning with deleted rows", () => {
  it("gives exactly the live rows, or exactly those asked for, with their places", async () => {
    const { append, deleteRows, read, rowsOf, session, store } = fileBench();
    let whole = emptyTable("id int");
    for (const start of [0, 20, 40]) whole = await append(whole, numbers(start, start + 20));
    const some = fc.uniqueArray(fc.nat(19), { maxLength: 19 });
    const property = fc.asyncProperty(fc.tuple(some, some, some), async (deleted) => {
      const table = await deleteRows(whole, deleted);
      const all = Array.from({ length: 60 }, (_, id) => [id, Math.floor(id / 20), String(id % 20)]);
      const isDeleted = ([id, file]) => deleted[file].includes(id % 20);
      const live = all.filter((row) => !isDeleted(row));
      expect(await read(scanTable(store, table, { positions: true }))).toEqual(live);
      const counted = await session.select(scanTable(store, table), { columns: new Set() });
      expect(await rowsOf(`SELECT count(*)::INT FROM (${counted})`)).toEqual([[live.length]]);
      const only = new Map(table.files.map((add, index) => [add, Uint32Array.from(deleted[index])]));
      expect(await read(scanTable(store, table, { positions: true, only }))).toEqual(all.filter(isDeleted));
    });
    await fc.assert(property, { seed: 11, numRuns: 20 });
  });

  it("reads every type from a large table", async () => {
    const { append, deleteRows, expectRows, store } = fileBench();
    const copies = (count) => `SELECT t.* FROM (${ALL_TYPES.rows}) t, range(${count})`;
    const large = await append(emptyTable(ALL_TYPES.ddl), copies(7000));
    const table = await deleteRows(await append(large, `${copies(2)} ORDER BY range`), [[], [0, 1, 2]]);
    await expectRows(scanTable(store, table), copies(7001));
  });

  it("counts positions in the whole file when row groups are skipped", async () => {
    const { deleteRows, foreignFile, read, store } = fileBench();
    const files = [await foreignFile(numbers(0, 10_000), ", ROW_GROUP_SIZE 2048")];
    const t = scanTable(store, await deleteRows({ ...emptyTable("id int"), files }, [[1, 9998]]), { positions: true });
    expect(await read(query(`select id, ${POSITION} from t where id > 9996`, { t }))).toEqual([
      [9997, "9997"],
      [9999, "9999"],
    ]);
  });

  it("reads staged files and vectors that are not in the store", async () => {
    const { read, session, stage, store } = fileBench();
    const empty = emptyTable("id int");
    const [{ add, localPath }] = await stage(empty, numbers(0, 3));
    // Made against another store, so that the vector is not served from the cache.
    const deletions = [{ file: add, positions: Uint32Array.of(1) }];
    const { file, changes } = await extendDeletionVectors(new MemoryStore(), deletions, randomUUID());
    const vectorPath = join(await session.folder(), "vector");
    writeFileSync(vectorPath, file.bytes);
    const table = { ...empty, files: [changes[0].after] };
    const local = new Map([[add.path, localPath]]);
    await expect(read(scanTable(store, table, { local }))).rejects.toMatchObject({ kind: "corrupt" });
    expect(await read(scanTable(store, table, { local: local.set(file.path, vectorPath) }))).toEqual([[0], [2]]);
  });
});
