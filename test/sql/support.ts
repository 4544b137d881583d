import { join } from "node:path";
import { withSession } from "../../src/engine/duckdb/session.ts";
import { fixedSource, query } from "../../src/engine/relation.ts";
import { quoteText } from "../../src/sql/duckdb/text.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { projectRoot } from "../support/environment.ts";

export const fixtures = join(projectRoot, "test/fixtures/spark-sql");

export function parquetView(ddl, path) {
  return fixedSource(parseSchema(ddl), `SELECT * FROM read_parquet(${quoteText(path)})`);
}

export const views = {
  t: parquetView(
    `id int, name string, email string, phone string, status string, country string, sku string, qty int, age int,
     big bigint, score double, discount double, price decimal(10,2), total decimal(12,2), active boolean,
     order_date date, ship_date date, ts timestamp, tags array<string>, addr struct<city:string,zip:string>,
     attrs map<string,string>, age_str string, date_str string, us_date string, ts_str string, note string,
     \`order\` int, \`unit cost\` double`,
    join(fixtures, "t.parquet"),
  ),
  ref: parquetView(
    "code string, region string, rate decimal(6,3), max_qty int, enabled boolean",
    join(fixtures, "ref.parquet"),
  ),
};

/** Runs Spark SQL, and gives its rows as arrays together with the names and types that the engine reports. */
export function execute(sql, given = views) {
  return withSession(undefined, async (session) => {
    const relation = query(sql, given);
    const result = await session.run(await session.select(relation));
    return {
      schema: relation.schema,
      names: result.columnNames(),
      types: result.columnTypes(),
      rows: await result.getRowsJson(),
    };
  });
}

export async function rowsOf(sql, given = views) {
  return (await execute(sql, given)).rows;
}
