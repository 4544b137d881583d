import { Dataset } from "../../src/index.ts";

/** A row of a Spark Expectations rules table. */
export function rule(name, expectation, fields = {}) {
  return { product_id: "crm", table_name: "db.people", rule_type: "row_dq", rule: name, expectation, ...fields };
}

export const resultFor = (report, name) => report.checks.find((check) => check.name === name);

export async function sideRows(table, suffix, sql = "select * from <TABLE_NAME>") {
  return (await Dataset.open(`${table.location}_${suffix}`)).sql(sql).toArray();
}

/** The names of the rules that each error row broke, by the row's id. */
export async function brokenRules(table, id = "id") {
  const names = "transform(meta_row_dq_results, result -> result['rule'])";
  const rows = await sideRows(table, "error", `select ${id} as id, ${names} as rules from <TABLE_NAME> order by 1`);
  return rows.map((row) => [Number(row.id), row.rules]);
}

export async function statsCounts(table) {
  const rows = await sideRows(table, "stats", "select input_count, error_count, output_count from <TABLE_NAME>");
  return rows.map((row) => Object.values(row).map(Number));
}
