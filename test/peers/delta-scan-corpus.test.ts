import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scanTable } from "../../src/dataset/delta-scan.ts";
import { DeltaLog } from "../../src/delta/log.ts";
import { duckdbType, quoteName, quoteText } from "../../src/sql/duckdb/text.ts";
import { LocalStore } from "../../src/store/local.ts";
import { fileBench } from "../support/data-files.ts";
import { describeWith, sharedCases } from "../support/environment.ts";

const corpus = join(sharedCases, "delta");
const CORRECTIONS = {
  // Its log has times with no zone, which its writer meant as Californian. Lakegate takes them as UTC.
  "data-reader-partition-values": "REPLACE (as_timestamp - INTERVAL 7 HOUR AS as_timestamp)",
};

describeWith(corpus, "put the shared cases beside the repository", "the rows of other writers' Delta tables", () => {
  const [header, ...lines] = readFileSync(join(corpus, "INDEX.tsv"), "utf8").trimEnd().split("\n");
  const cases = lines
    .map((line) => Object.fromEntries(line.split("\t").map((cell, index) => [header.split("\t")[index], cell])))
    .filter(
      ({ rows, should_be_refused, name }) =>
        /^\d+$/.test(rows) && (!/^read/.test(should_be_refused) || name === "type-widening"),
    );

  it.each(cases)("$name", async ({ name, rows }) => {
    const { expectRows, rowsOf, session, store } = fileBench(new LocalStore(join(corpus, name, "table")));
    const scan = scanTable(store, await new DeltaLog(store).latest());
    // Hashing makes the engine read every value.
    const [[count]] = await rowsOf(`SELECT count(*), max(hash(t)) FROM (${await session.select(scan)}) t`);
    expect(count).toBe(rows);

    const expected = join(corpus, name, "expected");
    if (!existsSync(expected) || rows === "0") return;
    const columns = scan.schema.map((column) => `${quoteName(column.name)}::${duckdbType(column.type)}`);
    const files = `read_parquet(${quoteText(join(expected, "*.parquet"))})`;
    await expectRows(scan, `SELECT ${columns} FROM (SELECT * ${CORRECTIONS[name] ?? ""} FROM ${files})`);
  });
});
