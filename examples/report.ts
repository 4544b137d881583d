// Run with: npx tsx examples/report.ts [folder]
// Loads a month of made-up orders, some of them bad, and writes the table's report.
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  drift,
  expect,
  expectOrDrop,
  expectOrFail,
  expectOrQuarantine,
  monitor,
  singleResult,
  Table,
  ValidationFailedError,
} from "lakegate";
import { writeReport } from "lakegate/report";

const folder = process.argv[2] ?? (await mkdtemp(join(tmpdir(), "lakegate-example-")));
const table = await Table.create(join(folder, "orders"), {
  schema: "id bigint, customer string, email string, country string, quantity int, price double",
  key: "id",
  sensitive: "email",
  validators: [
    expectOrFail("has a customer", "customer is not null"),
    expectOrDrop("quantity is positive", "quantity > 0"),
    expectOrQuarantine("email looks valid", "email like '%@%'"),
    expect("country is known", "country in ('DE', 'FR', 'GB', 'US', 'JP')"),
    singleResult("select count(*) from <TABLE_NAME> where price < 0#0", { name: "no negative price" }),
    drift({ columns: ["price", "country"] }),
    monitor(),
  ],
});

let seed = 1;
const random = (): number => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
};

const DAYS = 30;
for (let day = 1; day <= DAYS; day++) {
  const rows = Array.from({ length: Math.round((day % 7 < 2 ? 450 : 800) + 250 * random()) }, (_, place) => ({
    id: day * 10_000 + place,
    customer: day === DAYS && place % 40 === 7 ? null : `C-${1000 + Math.floor(random() * 400)}`,
    email: random() < (day >= 16 && day <= 19 ? 0.12 : 0) ? "unknown" : `buyer${place}@example.com`,
    country: day % 9 === 0 && place % 90 === 0 ? "??" : ["US", "DE", "GB", "FR", "JP"][Math.floor(random() ** 1.6 * 5)],
    quantity: day % 3 === 1 && random() < 0.06 ? 0 : 1 + Math.floor(random() ** 2 * 6),
    // On one day the prices come in cents.
    price: Math.round((12 + 30 * (random() + random() + random())) * 100) / (day === 12 ? 1 : 100),
  }));
  await table.upsert(rows).catch((error) => {
    if (!(error instanceof ValidationFailedError)) throw error;
  });
}

console.log(await writeReport(table, { output: join(folder, "report") }));
await table.close();
