/** npm run bench -- [scenario…] [--rows 10000000] [--commits 300] [--peer-commits 3] [--spark] [--out results.json] */

import { availableParallelism, cpus, totalmem, type } from "node:os";
import { Argument, InvalidArgumentError, program } from "commander";
import { Lab, type Settings } from "./lab.ts";
import { section, targetsTable } from "./report/markdown.ts";
import { RESULTS_PATH, type Result, type Scenario, saveResult } from "./results.ts";
import { DEFAULT_SCENARIOS, SCENARIOS } from "./scenarios/index.ts";

const FULL_ROWS = 10_000_000;
const FULL_COMMITS = 300;

const multipleOf = (step: number) => (text: string) => {
  const value = Number(text);
  if (!(value > 0 && value % step === 0)) throw new InvalidArgumentError(`Give a positive multiple of ${step}.`);
  return value;
};

program
  .name("npm run bench --")
  .addArgument(new Argument("[scenario...]").choices(Object.keys(SCENARIOS)).default(DEFAULT_SCENARIOS))
  .option("--rows <count>", "the size of the main table", multipleOf(10_000), FULL_ROWS)
  .option("--commits <count>", "Lakegate's timed commits", multipleOf(1), FULL_COMMITS)
  .option("--peer-commits <count>", "each peer's timed commits", multipleOf(1), 3)
  .option("--spark", "add Hudi and Delta for Spark to upsert and bulk", false)
  .option("--out <file>", "where the results are saved", RESULTS_PATH)
  .parse();
const { out, ...settings } = program.opts<Settings & { out: string }>();
const fullSize = settings.rows === FULL_ROWS && settings.commits >= FULL_COMMITS;
const memory = `${Math.round(totalmem() / 2 ** 30)} GiB of memory`;
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, ${type()}, Node ${process.versions.node}`;

const lab = new Lab(settings);
process.once("exit", () => lab.close());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

console.log(machine);
const results: [string, Result][] = [];
const failed: string[] = [];
for (const name of program.processedArgs[0] as string[]) {
  const started = new Date();
  try {
    const findings = await (SCENARIOS[name] as Scenario)(lab);
    const result = { ...findings, machine, date: started.toISOString(), settings, fullSize };
    const entry = settings.rows === FULL_ROWS ? name : `${name} --rows ${settings.rows}`;
    saveResult(out, entry, result);
    results.push([entry, result]);
    console.log(`\n${section(entry, result)}\n(${Math.round((Date.now() - started.getTime()) / 1000)} s)`);
  } catch (error) {
    failed.push(name);
    console.error(`\n${name} failed:`, error);
  }
}

if (results.some(([, { targets }]) => targets.length > 0)) console.log(`\n${targetsTable(results)}`);
if (results.length > 0) console.log(`\nSaved in ${out}`);
if (failed.length > 0) {
  console.error(`Failed, and not saved: ${failed.join(", ")}`);
  process.exitCode = 1;
}
