import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ConversionError, Dataset, Table, Timestamp } from "../../src/index.ts";
import { saved, tempFolder } from "../support/environment.ts";

describe("Dataset.open", () => {
  it("refuses a misspelt option", async () => {
    await expect(Dataset.open(saved("a.csv", "a\n1\n"), { asof: "2020-01-01" })).rejects.toThrow(/"asof".*asOf/);
    await expect(Dataset.from([], { shema: "a int" })).rejects.toThrow(/"shema".*schema/);
  });

  it("says that a table with only a contract has no version", async () => {
    const folder = tempFolder();
    await Table.create(folder, { key: "id" });
    await expect(Dataset.open(folder)).rejects.toThrow(/no committed version/);
  });

  it.each([
    ["csv", "a string", [{ a: null }, { a: "" }, { a: "x" }, { a: null }, { a: null }]],
    ["csv", "a int", [{ a: null }]],
    ["csv", "a int", [{ a: 1 }]],
    ["tsv", "a int, b int", [null, 1, null].map((a) => ({ a, b: null }))],
  ])("reads back its own rows of NULLs from %s of %s, on request", async (extension, schema, rows) => {
    const path = join(tempFolder(), `rows.${extension}`);
    await (await Dataset.from(rows, { schema })).toFile(path);
    expect(await (await Dataset.open(path, { schema, keepEmptyRows: true })).toArray()).toEqual(rows);
  });

  it("gives values and errors of exported classes", async () => {
    const path = saved("a.csv", "a\n2026-01-01 00:00:00.000001\n");
    expect((await (await Dataset.open(path)).toArray())[0].a).toBeInstanceOf(Timestamp);
    await expect((await Dataset.open(path, { schema: "a int" })).toArray()).rejects.toBeInstanceOf(ConversionError);
  });

  it("points from a wrongly inferred type to the way of changing it", async () => {
    const table = await Table.create(tempFolder());
    await table.insert(await Dataset.open(saved("a.jsonl", '{"price":10}')));
    await expect(table.insert(await Dataset.open(saved("b.jsonl", '{"price":10.5}')))).rejects.toThrow(/with alter/);
  });
});
