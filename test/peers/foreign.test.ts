import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { mappingMode } from "../../src/delta/column-mapping.ts";
import { DeltaLog } from "../../src/delta/log.ts";
import { hasChangeFeed } from "../../src/delta/protocol.ts";
import { Table } from "../../src/index.ts";
import { backquote } from "../../src/schema/ddl.ts";
import { isNested } from "../../src/schema/types.ts";
import { LocalStore } from "../../src/store/local.ts";
import { describeWith, peerPython, sharedCases, tempFolder } from "../support/environment.ts";
import { CHECK, COLUMNS, FIRST_ROWS, writeAndReadBack } from "./foreign-orders.ts";
import { expectSameRows, feedOf, usePeer } from "./readers.ts";

const corpus = join(sharedCases, "delta");

/** The tables that need a feature we do not write, each with its name. */
const REFUSED = {
  cdc_ict_table: "inCommitTimestamp",
  "collations-table": "collations",
  "crc-full": "clustering",
  "table-with-icebegCompatV2Enabled": "icebergCompatV2",
  table_with_liquid_clustering: "liquid",
};

describeWith(peerPython, "run scripts/install-peers", "writing to other writers' tables", () => {
  const python = usePeer(peerPython);

  it.each([{}, { "delta.enableDeletionVectors": "true" }])(
    "keeps the rules and the change feed of one that delta-rs made with %o",
    async (properties) => {
      const location = join(tempFolder(), "orders");
      const fields = COLUMNS.map(([name, type, nullable, expression]) => {
        return { name, type, nullable, metadata: expression ? { "delta.generationExpression": expression } : {} };
      });
      const schema = JSON.stringify({ type: "struct", fields });
      const configuration = { ...properties, "delta.enableChangeDataFeed": "true" };
      await python("create_delta_rs", location, schema, ["size"], configuration, { positive: CHECK }, FIRST_ROWS);
      await writeAndReadBack(python, "delta_rs", location);
    },
  );

  describeWith(corpus, "put the shared cases beside the repository", "from the corpus", () => {
    const [header, ...lines] = readFileSync(join(corpus, "INDEX.tsv"), "utf8").trimEnd().split("\n");
    const writable = lines
      .map((line) => Object.fromEntries(line.split("\t").map((cell, index) => [header.split("\t")[index], cell])))
      .filter(({ name, should_be_refused }) => !/^read/.test(should_be_refused) || name === "type-widening")
      .filter(({ name, rows }) => /^\d+$/.test(rows) && !(name in REFUSED));

    function copyOf(name) {
      const location = join(tempFolder(), "table");
      cpSync(join(corpus, name, "table"), location, { recursive: true });
      return location;
    }

    it.each(Object.entries(REFUSED))("refuses %s for %s", async (name, feature) => {
      const table = await Table.open(copyOf(name));
      await expect(table.delete("true")).rejects.toMatchObject({
        kind: "unsupported",
        message: expect.stringContaining(feature),
      });
    });

    it.each(writable)("$name", async ({ name, rows }) => {
      const location = copyOf(name);
      const log = new DeltaLog(new LocalStore(location));
      const { protocol, metadata, schema, version } = await log.latest();

      const table = await Table.open(location);
      const before = await table.snapshot();
      // The rows with one column's lowest value are deleted, then put back twice.
      const column = schema.findLast(({ type }) => !isNested(type) && type.kind !== "void");
      const value = column ? `cast(${backquote(column.name)} as string)` : "'all'";
      const [{ lowest }] = await before.sql(`select hex(min(${value})) as lowest from <TABLE_NAME>`).toArray();
      const condition = `hex(${value}) <=> ${lowest === null ? "null" : `'${lowest}'`}`;
      const picked = before.sql(`select * from <TABLE_NAME> where ${condition}`);
      const { deleted } = (await table.delete(condition)).rows;
      await table.insert(rows === "0" ? [{ [schema[0].name]: null }] : picked);
      await table.insert(picked);
      await table.checkpoint();

      expect(deleted).toBe(await picked.count());
      const after = await (await Table.open(location)).snapshot();
      expect(await after.count()).toBe(Number(rows) + (deleted || 1));
      expect(await log.latest()).toMatchObject({ protocol, version: version + (deleted ? 3 : 1) });
      // delta-rs reads neither widened types nor the feed of mapped columns. The tests with Spark cover both.
      if (name !== "type-widening") await expectSameRows(python, "delta_rs", location);
      if (!hasChangeFeed({ metadata }) || mappingMode({ protocol, metadata }) !== "none") return;
      const feed = await feedOf(python, "delta_rs", location, version + 1);
      const changes = (await feed.toArray()).map((row) => row._change_type).sort();
      expect(changes).toEqual([...Array(deleted).fill("delete"), ...Array(2 * deleted).fill("insert")]);
    });
  });
});
