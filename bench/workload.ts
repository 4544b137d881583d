/** Nine columns, random UUID keys and ten partitions. Each batch is half updates, spread over the table, and half inserts. */

import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";

/** Each counts the rows that break a rule, in the whole table. The text means the same in every engine used here. */
export const BAD_ROWS = [
  "name is null",
  "email not like '%@%'",
  "length(phone) <> 10",
  "amount < 0",
  "status not in ('new', 'active', 'closed')",
];

/** Equal for two tables only if they hold the same rows. */
export const FINGERPRINT_SQL = `
  select count(*) || ':' || bit_xor(md5_number(concat_ws('|', id, ts, region, name, email, phone, amount, quantity, status)))`;

export interface Workload {
  readonly tableRows: number;
  readonly batchRows: number;
  /** Parquet files. */
  readonly base: string;
  readonly batches: readonly string[];
}

function rows(numbers: string, revision: number): string {
  const draw = (salt: string): string => `hash(n, ${revision}, '${salt}')`;
  return `
    select md5(n::varchar)::uuid::varchar as id, ${revision}::bigint as ts, 'r' || (hash(n) % 10) as region,
      'Name ' || (${draw("name")} % 1000000) as name, 'user' || n || '@example.com' as email,
      lpad((${draw("phone")} % 10000000000)::varchar, 10, '0') as phone, (${draw("amount")} % 1000000) / 100 as amount,
      (${draw("quantity")} % 100)::integer as quantity, ['new', 'active', 'closed'][1 + (${draw("status")} % 3)::integer] as status
    from (${numbers})`;
}

/** Files that an earlier run left in the folder are used again. */
export async function makeWorkload(
  folder: string,
  tableRows: number,
  batchRows: number,
  count: number,
): Promise<Workload> {
  mkdirSync(folder, { recursive: true });
  const instance = await DuckDBInstance.create(":memory:", { memory_limit: "4GiB" });
  const connection = await instance.connect();
  const save = async (name: string, query: string): Promise<string> => {
    const path = join(folder, `${name}.parquet`);
    if (!existsSync(path)) {
      await connection.run(`copy (${query}) to '${path}.part' (format parquet)`);
      renameSync(`${path}.part`, path);
    }
    return path;
  };
  const base = await save(`base-${tableRows}`, rows(`select range as n from range(${tableRows})`, 0));
  const half = batchRows / 2;
  const stride = Math.floor(tableRows / half);
  const batches: string[] = [];
  for (let batch = 0; batch < count; batch++) {
    const numbers = `
      select range * ${stride} + (hash(range, ${batch}) % ${stride})::bigint as n from range(${half})
      union all select ${tableRows + batch * half} + range from range(${half})`;
    batches.push(await save(`batch-${tableRows}-${batchRows}-${batch}`, rows(numbers, batch + 1)));
  }
  instance.closeSync();
  return { tableRows, batchRows, base, batches };
}
