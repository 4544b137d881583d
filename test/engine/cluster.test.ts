import { join } from "node:path";
import { inspect } from "node:util";
import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { SparkCluster } from "../../src/dataset/spark/cluster.ts";
import { Dataset, spark, Table } from "../../src/index.ts";
import { field } from "../../src/schema/types.ts";
import { compileQuery, sparkLiteral, sparkName } from "../../src/sql/index.ts";
import { tokenize } from "../../src/sql/parse/lexer.ts";
import { emitSpark } from "../../src/sql/spark/plan.ts";
import { tempFolder } from "../support/environment.ts";

/** No test here gets as far as calling it. */
const ADDRESS = "sc://localhost:1/;token=hush";

it("keeps any text a literal or a name in the SQL that it sends", () => {
  const text = fc.string({ unit: fc.constantFrom(..."a'\"`\\{$};-/*\n é"), minLength: 1 });
  const tokensFor = (value) => {
    const views = { t: [field(value, { kind: "struct", fields: [field(value, "string")] })] };
    const [name, literal] = [sparkName(value), sparkLiteral(value)];
    const sql = `select if(t.${name}.${name} = ${literal}, ${name}, null) as ${name} from t`;
    return tokenize(emitSpark(compileQuery(sql, views), { t: "SELECT 1" })).map(({ kind, value }) => [kind, value]);
  };
  const plain = tokensFor("plain");
  const keepsShape = (value) => {
    expect(tokensFor(value)).toEqual(plain.map(([kind, held]) => [kind, held === "plain" ? value : held]));
  };
  fc.assert(fc.property(text, keepsShape), { seed: 1 });
});

it.each([
  ["select * from shop.sales.orders", ["`shop`.`sales`.`orders`"]],
  ["select `v1.0`.n from `my.shop`.`v1.0`", ["`my.shop`.`v1.0`"]],
  ["select * from `a``.b`", ["`a``.b`"]],
  ["select * from `a.b`.c, a.`b.c`, a.b.c as d", ["`a.b`.`c`", "`a`.`b.c`", "`a`.`b`.`c`"]],
  ["with `a.b` as (select 1 as one) select b.* from `a.b`, a.b", ["`a`.`b`"]],
])("asks the catalog for each table of: %s", async (sql, names) => {
  // Each table has a column of its own, which shows that the query took it for no other.
  const columns = ["n", "o", "p"].slice(0, names.length);
  const schemaOf = vi.spyOn(SparkCluster.prototype, "schemaOf").mockRejectedValue(new Error("One table too many."));
  onTestFinished(() => schemaOf.mockRestore());
  for (const name of columns) schemaOf.mockResolvedValueOnce([field(name, "string")]);
  const schema = await spark(ADDRESS).sql(sql).schema();
  expect(schemaOf.mock.calls.map(([statement]) => statement)).toEqual(names.map((name) => `SELECT * FROM ${name}`));
  expect(schema.map(({ name }) => name)).toEqual(columns);
});

it("refuses, before it calls the cluster, what cannot run on one", async () => {
  const [engine, other] = [spark(ADDRESS), spark(ADDRESS)];
  const path = join(tempFolder(), "t");
  const table = await Table.create(path);
  await table.insert([{ id: 1 }]);
  await table.close();
  const rows = await Dataset.open(path, { engine });
  const views = { other: await Dataset.open(path, { engine: other }) };

  await expect(rows.sql("select * from <TABLE_NAME>, other", { views }).count()).rejects.toThrow("two engines");
  await expect(rows.sql("select 1", { dialect: "duckdb" }).count()).rejects.toThrow("belong to a Spark cluster");
  await expect(Dataset.open("postgres://db/shop", { table: "t", engine })).rejects.toThrow("This is a database");
  await expect(Dataset.open(path, { engine: ADDRESS })).rejects.toThrow(/^The option `engine` takes [^;]*$/);
  expect(() => engine.sql("drop table t")).toThrow();
  expect(inspect([engine, rows], { depth: 9, showHidden: true })).not.toContain("hush");
});
