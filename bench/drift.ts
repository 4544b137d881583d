/** What profiling ten columns, and judging their drift, adds to an upsert. `npm run bench:drift -- <batch rows> <rounds>` */

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Dataset, drift, Table, type Validator } from "../src/index.ts";

const [batchRows = 100_000, rounds = 9] = process.argv.slice(2).map(Number);
const TABLE_ROWS = 1_000_000;
const WARM_UP = 2;

/** Ten columns for the rows that a query numbers `i`. */
async function writeRows(path: string, numbers: string): Promise<Dataset> {
  const share = (salt: number): string => `((hash(i * 16 + ${salt}) % 1000000) / 1e6)`;
  const sql = `select md5(i::varchar) as id, to_timestamp(1700000000 + i) as created, exp(5 * ${share(1)}) as price,
    ${share(2)} as score, (${share(3)} * 20)::int as quantity, (${share(4)} * 1e5)::bigint as customer,
    'region ' || (${share(5)} * 9)::int as region, 'product ' || (5000 ** ${share(6)})::int as product,
    case when ${share(7)} < 0.9 then 'user' || i || '@example.com' end as email, ${share(8)} < 0.3 as member
    from (${numbers})`;
  await (await Dataset.from([{ one: 1 }])).sql(sql, { dialect: "duckdb" }).toFile(path);
  return Dataset.open(path);
}

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] as number;

const folder = await mkdtemp(join(tmpdir(), "lakegate-bench-"));
try {
  const stored = await writeRows(join(folder, "stored.parquet"), `select range as i from range(${TABLE_ROWS})`);
  const contender = async (name: string, validators: Validator[]) => {
    const table = await Table.create(join(folder, name), { key: "id", validators, upkeep: false });
    await table.upsert(stored);
    return { table, times: [] as number[] };
  };
  const [plain, monitored] = [await contender("plain", []), await contender("monitored", [drift()])];
  for (let round = 0; round < WARM_UP + rounds; round++) {
    // Half of the rows replace stored ones, all over the table.
    const numbers = `select case when range % 2 = 0 then (range * 7919 + ${round}) % ${TABLE_ROWS}
      else ${TABLE_ROWS + round * batchRows} + range end as i from range(${batchRows})`;
    const batch = await writeRows(join(folder, `${round}.parquet`), numbers);
    for (const { table, times } of round % 2 ? [plain, monitored] : [monitored, plain]) {
      const start = performance.now();
      await table.upsert(batch);
      if (round >= WARM_UP) times.push(performance.now() - start);
    }
  }
  const [without, withDrift] = [median(plain.times), median(monitored.times)];
  console.log(
    `Upsert of ${batchRows} rows into ${TABLE_ROWS}, median of ${rounds}: ${without.toFixed(0)} ms, and ` +
      `${withDrift.toFixed(0)} ms with profiles and drift (+${(100 * (withDrift / without - 1)).toFixed(0)}%)`,
  );
} finally {
  await rm(folder, { recursive: true, force: true });
}
