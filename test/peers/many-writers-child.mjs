/** One of several writers in processes of their own. It opens the table, says so, and starts when it is told to. */

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { configureEngine, PreCommitValidator, Table, ValidationFailedError } from "lakegate";

const [job, location, id] = process.argv.slice(2);
const writer = Number(id);

class Slow extends PreCommitValidator {
  name = "slow";
  validateRecordsBeforeAndAfter = () => sleep(1500);
}

const jobs = {
  /** Batches of three until one is refused, then single rows until one is. */
  async fill(table) {
    let stored = 0;
    for (const size of [3, 1]) {
      try {
        for (; ; stored += size) {
          await table.insert(
            Array.from({ length: size }, (_, index) => ({ id: writer * 1000 + stored + index, writer })),
          );
        }
      } catch (error) {
        if (!(error instanceof ValidationFailedError) || error.report.checks.some(({ status }) => status === "error"))
          throw error;
      }
    }
    return stored;
  },
  sameKey: async (table) => (await table.upsert([{ id: 0, writer }])).rows,
  async hammer(table) {
    let stopped = false;
    process.once("message", () => {
      stopped = true;
    });
    let commits = 0;
    for (; !stopped; commits++) await table.upsert([{ id: writer, writer: commits }]);
    return commits;
  },
  slow: async (table) => (await table.upsert([{ id: writer, writer }])).version,
};

configureEngine({ threads: 1 });
const failures = [];
const table = await Table.open(location, {
  validators: job === "slow" ? [new Slow()] : [],
  upkeep: { onError: (error) => failures.push(error) },
});
await (await table.snapshot()).toArray();
process.send("ready");
await once(process, "message");
const result = await jobs[job](table);
if (failures.length > 0) throw failures[0];
process.send(result, () => process.disconnect());
