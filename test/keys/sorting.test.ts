import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { findColumn } from "../../src/contract/columns.ts";
import { configureEngine } from "../../src/engine/duckdb/instance.ts";
import { fixedSource } from "../../src/engine/relation.ts";
import { buildRun } from "../../src/keys/build-run.ts";
import { indexSpec, withDigests } from "../../src/keys/index-spec.ts";
import { sortEntries } from "../../src/keys/read-entries.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { emptyTable, fileBench } from "../support/data-files.ts";

// Entries then go to a temporary file from 16 MB on.
configureEngine({ memoryLimit: "80MB", threads: 2 });

const table = emptyTable("id bigint, note string");
const [id, note] = ["id", "note"].map((name) => findColumn(table.schema, name, "key"));
const spec = indexSpec(table, { columns: [id], required: 1, carried: new Map([["c0", note]]) });

/** Each entry's `high`, position and note, as a run lays them out. */
function* decoded(bytes) {
  for (let at = 0; at < bytes.length; ) {
    const end = at + 29 + bytes.readUInt32LE(at + 25);
    yield [
      bytes.readBigInt64LE(at),
      bytes.readUInt32LE(at + 20),
      bytes[at + 24] ? bytes.toString("utf8", at + 29, end) : null,
    ];
    at = end;
  }
}

describe("sorted entries", () => {
  it.each([
    ["few", 300, "n", "NULL::TEXT"],
    ["many more than were announced", 9000, "n", "n::TEXT", 1],
    ["of values that repeat, or are left out", 60_000, "nullif(n % 50, 7)", "if(n % 3 = 0, NULL, n::TEXT)"],
    ["too large for memory", 110_000, "n", "repeat('é', n % 200)"],
  ])("are the engine's, in order, when they are %s", async (_, count, key, text, announced = count) => {
    const { session, rowsOf } = fileBench();
    const relation = fixedSource(
      parseSchema("k0 bigint, c0 string, file int, position bigint"),
      `SELECT ${key} k0, ${text} c0, 0 AS file, n AS position FROM range(${count}) t(n)`,
    );
    const sorter = await sortEntries(session, spec, { relation, count: announced, carried: ["c0"], arePlaced: true });
    expect(sorter.canSort).toBe(true);
    const digests = await session.select(await withDigests(session, spec, relation, ["position", "c0"], "as-given"));
    const expected = await rowsOf(
      `SELECT concat_ws(' ', high, position, length(c0)) FROM (${digests}) ORDER BY position`,
    );
    for (const _reading of [1, 2]) {
      const entries = [];
      for await (const bytes of sorter.sorted()) for (const entry of decoded(bytes)) entries.push(entry);
      expect(entries.findIndex(([high], index) => high < entries[index - 1]?.[0])).toBe(-1);
      const lines = entries
        .sort((a, b) => a[1] - b[1])
        .map(([high, position, text]) => [high, position, text?.length].join(" ").trim());
      expect(lines.join()).toBe(expected.join());
    }
  });

  it("come from the engine when one value fills more than a shard can hold", async () => {
    const { append, session, store } = fileBench();
    const rows = "SELECT if(n % 1000 = 0, n, -1) id, repeat('x', 150) note FROM range(100000) t(n)";
    const stored = await append(table, rows, { rowCount: 100_000 });
    const { run, localPath, mayRepeat } = await buildRun(session, store, stored, spec, {
      path: "run",
      folder: await session.folder(),
    });
    const entries = [...decoded(readFileSync(localPath).subarray(0, run.file.directoryAt))];
    expect(entries.findIndex(([high], index) => high < entries[index - 1]?.[0])).toBe(-1);
    expect([
      new Set(entries.map(([, position]) => position)).size,
      new Set(entries.map(([high]) => high)).size,
    ]).toEqual([100_000, 101]);
    expect(mayRepeat).toBe(true);
  });
});
