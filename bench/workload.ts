/** Nine columns, random UUID keys and ten partitions. Each batch is half updates, spread over the table, and half inserts. */

import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { type Shape, STANDARD } from "./shapes.ts";

/** Each counts the rows that break a rule, in the whole table. The text means the same in every engine used here. */
export const BAD_ROWS = [
  "name is null",
  "email not like '%@%'",
  "length(phone) <> 10",
  "amount < 0",
  "status not in ('new', 'active', 'closed')",
];

export interface Workload {
  readonly shape: Shape;
  readonly columns: readonly string[];
  readonly tableRows: number;
  readonly batchRows: number;
  /** Parquet files. */
  readonly base: string;
  readonly batches: readonly string[];
  /** One update, newer than any batch, that breaks a rule. */
  readonly breach: string;
}

const BREACH_REVISION = 1_000_000;

export const sqlText = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export async function withDuckDb<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
  const instance = await DuckDBInstance.create(":memory:", { memory_limit: "4GiB" });
  const connection = await instance.connect();
  try {
    return await work(connection);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

function columnsOf(shape: Shape, revision: number): Record<string, string> {
  const draw = (salt: string): string => `hash(n, ${revision}, '${salt}')`;
  return {
    id: "md5(n::varchar)::uuid::varchar",
    ts: `${revision}::bigint`,
    region: "'r' || (hash(n) % 10)",
    name: `'Name ' || (${draw("name")} % 1000000)`,
    email: "'user' || n || '@example.com'",
    phone: `lpad((${draw("phone")} % 10000000000)::varchar, 10, '0')`,
    amount: `(${draw("amount")} % 1000000) / 100`,
    quantity: `(${draw("quantity")} % 100)::integer`,
    status: `['new', 'active', 'closed'][1 + (${draw("status")} % 3)::integer]`,
    ...shape.columns?.(draw),
  };
}

/** Files that an earlier run left in the folder are used again. */
export function makeWorkload(
  folder: string,
  tableRows: number,
  batchRows: number,
  count: number,
  shape: Shape = STANDARD,
): Promise<Workload> {
  mkdirSync(folder, { recursive: true });
  return withDuckDb(async (connection) => {
    const save = async (name: string, columns: Record<string, string>, numbers: string): Promise<string> => {
      const path = join(folder, `${shape.prefix}${name}.parquet`);
      if (existsSync(path)) return path;
      const list = Object.entries(columns).map(([column, value]) => `${value} as ${column}`);
      const part = `${path}.${process.pid}.part`;
      await connection.run(`copy (select ${list} from (${numbers})) to ${sqlText(part)} (format parquet)`);
      renameSync(part, path);
      return path;
    };
    const columns = columnsOf(shape, 0);
    const base = await save(`base-${tableRows}`, columns, `select range as n from range(${tableRows})`);
    const broken = { ...columnsOf(shape, BREACH_REVISION), amount: "-1::double" };
    const breach = await save("breach", broken, "select 0::bigint as n");

    const half = batchRows / 2;
    const hotRows = Math.max(half, Math.floor(tableRows * (shape.hotShare ?? 1)));
    const stride = Math.floor(hotRows / half);
    const batches: string[] = [];
    for (let batch = 0; batch < count; batch++) {
      const numbers = `
        select ${tableRows - hotRows} + range * ${stride} + (hash(range, ${batch}) % ${stride})::bigint as n
        from range(${half})
        union all select ${tableRows + batch * half} + range from range(${half})`;
      batches.push(await save(`batch-${tableRows}-${batchRows}-${batch}`, columnsOf(shape, batch + 1), numbers));
    }
    return { shape, columns: Object.keys(columns), tableRows, batchRows, base, batches, breach };
  });
}
