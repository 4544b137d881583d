/** `npm run example`: a good batch commits and a bad one is rejected. It fails unless both happen. */

import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const cli = join(import.meta.dirname, "../dist/src/cli/main.js");
const folder = mkdtempSync(join(tmpdir(), "lakegate-example-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
cpSync(import.meta.dirname, folder, { recursive: true });

function step(comment: string, expectedStatus: number, ...args: string[]): void {
  console.log(`\n# ${comment}\n$ lakegate ${args.map((arg) => (arg.includes(" ") ? `'${arg}'` : arg)).join(" ")}`);
  const { status } = spawnSync(process.execPath, [cli, ...args], { cwd: folder, stdio: "inherit" });
  if (status === expectedStatus) return;
  console.error(`The example failed: the exit status should be ${expectedStatus}, but is ${status}.`);
  process.exit(1);
}

const write = ["write", "customers"];
const plugin = ["--plugin", "no-mass-delete.ts"];
step(
  "The first write stores the rules in the table.",
  0,
  ...write,
  "good.csv",
  "--config",
  "hudi.properties",
  ...plugin,
);
step("A later write gives no rules, and is held to them all the same.", 1, ...write, "bad.csv", ...plugin);
step("Readers never saw the bad batch.", 0, "query", "customers", "select * from <TABLE_NAME> order by id");
step("The timeline keeps both attempts.", 0, "timeline", "customers");
console.log("\nThe good batch was committed, and the bad one was rejected.");
