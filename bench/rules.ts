/** npm run bench:rules -- [--rows 1000000] [--writes 3] */

import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Dataset, loadRules, Table } from "lakegate";
import { makeWorkload } from "./workload.ts";

interface Measured {
  readonly version: string;
  /** The first write warms the system up. */
  readonly writeMs: readonly number[];
  readonly counts: {
    /** Over all the writes. */
    readonly written: number;
    readonly errorRows: number;
    /** One write's input, error and output counts in the statistics table. */
    readonly stats: readonly number[];
    readonly failedByRule: Readonly<Record<string, number>>;
  };
}

/** About 3% of the rows break a rule. */
const EXPECTATIONS = {
  drop: [
    "id is not null",
    "length(id) = 36",
    "name is not null and trim(name) <> ''",
    "email like '%@%'",
    "phone rlike '^[0-9]{10}$'",
    "phone not like '00%'",
    "amount between 50 and 10000",
    "quantity > 0",
    "status in ('new', 'active', 'closed')",
    "region like 'r_'",
  ],
  ignore: [
    "email rlike '^[a-z0-9]+@[a-z]+[.][a-z]+$'",
    "email = lower(email)",
    "length(name) between 8 and 40",
    "amount * quantity < 900000",
    "substring(id, 9, 1) = '-'",
    "status <> 'closed' or quantity < 99",
    "cast(phone as bigint) is not null",
  ],
  fail: ["ts >= 0", "amount is not null", "quantity < 1000"],
};
const PEER_PACKAGES = ["spark-expectations==2.10.1", "pyspark==4.0.0", "jinja2"];

const root = resolve(import.meta.dirname, "..");
const { values } = parseArgs({
  options: { rows: { type: "string", default: "1000000" }, writes: { type: "string", default: "3" } },
});
const writes = 1 + Number(values.writes);
const { base: input, tableRows } = await makeWorkload(join(root, ".peers/bench"), Number(values.rows), 2, 0);
const folder = mkdtempSync(join(root, ".peers/bench/rules-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

const rules = Object.entries(EXPECTATIONS).flatMap(([action, expectations]) =>
  expectations.map((expectation, index) => ({ rule: `${action}_${index}`, expectation, action_if_failed: action })),
);
const rulesFile = join(folder, "rules.json");
const file = { product_id: "bench", table_name: "orders", defaults: { rule_type: "row_dq" }, rules };
writeFileSync(rulesFile, JSON.stringify(file));

async function lakegate(): Promise<Measured> {
  const location = join(folder, "orders");
  const table = await Table.create(location, { validators: await loadRules(rulesFile) });
  const writeMs: number[] = [];
  while (writeMs.length < writes) {
    const started = performance.now();
    await table.insert(await Dataset.open(input));
    writeMs.push(performance.now() - started);
  }
  await table.close();

  const count = async (path: string): Promise<number> => (await Dataset.open(path)).count();
  const stats = await Dataset.open(`${location}_stats`);
  const [totals = {}] = await stats.sql("select input_count, error_count, output_count from <TABLE_NAME>").toArray();
  const byRule = await stats
    .sql(
      "select r['rule'] as name, r['failed_row_count'] as n from <TABLE_NAME> lateral view explode(row_dq_res_summary) as r",
    )
    .toArray();
  const counts = {
    written: await count(location),
    errorRows: await count(`${location}_error`),
    stats: Object.values(totals).map(Number),
    failedByRule: Object.fromEntries(byRule.map(({ name, n }) => [name, Number(n)])),
  };
  return { version: process.env.npm_package_version ?? "", writeMs, counts };
}

/** It supports only an older Spark than the tests use, so it has an environment of its own. */
function sparkExpectations(): Measured {
  const environment = join(root, ".peers/spark-expectations");
  const python = join(environment, "bin/python");
  if (!existsSync(python)) execFileSync("python3", ["-m", "venv", environment]);
  execFileSync(python, ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", ...PEER_PACKAGES]);
  const answer = execFileSync(python, [join(root, "bench/peers/spark_expectations.py")], {
    input: JSON.stringify({ input, rules: rulesFile, writes, warehouse: join(folder, "warehouse") }),
    cwd: folder,
    env: { ...process.env, PYSPARK_PYTHON: python, SPARK_LOCAL_IP: "127.0.0.1", SPARKEXPECTATIONS_ENV: "" },
    encoding: "utf8",
    stdio: ["pipe", "pipe", "inherit"],
  });
  return JSON.parse(answer);
}

const ours = await lakegate();
const theirs = sparkExpectations();
deepStrictEqual(ours.counts, theirs.counts);

const warm = ({ writeMs: [, ...rest] }: Measured): number => rest.reduce((sum, time) => sum + time) / rest.length;
const round = (value: number): number => Number(value.toPrecision(3));
const [, errors, output] = ours.counts.stats;
console.log(
  `A write of ${tableRows} rows under ${rules.length} rules: both give ${errors} error rows and ${output} written`,
);
console.table(
  Object.entries({ Lakegate: ours, "Spark Expectations": theirs }).map(([system, measured]) => ({
    system: `${system} ${measured.version}`,
    "first write s": round((measured.writeMs[0] as number) / 1000),
    "warm mean s": round(warm(measured) / 1000),
    "× Lakegate": round(warm(measured) / warm(ours)),
  })),
);
