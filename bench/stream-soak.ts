/** Usage: tsx bench/stream-soak.ts [minutes] [records a second]. Upserts from Kafka, and prints a line each minute. */

import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Table } from "../src/index.ts";
import { kafkaSource, stream } from "../src/stream/index.ts";
import { instantTime } from "../src/timeline/ids.ts";
import { startKafka } from "../test/support/kafka.ts";
import { message, RULES, SCHEMA } from "./stream-workload.ts";

const [minutes = 20, rate = 1000] = process.argv.slice(2).map(Number);
const PARTITIONS = 4;

const kafka = await startKafka();
const folder = mkdtempSync(join(tmpdir(), "lakegate-soak-"));
// So that the temporary files which are counted are this process's own.
const temporary = mkdtempSync(join(folder, "tmp-"));
process.env.TMPDIR = temporary;
const topic = await kafka.newTopic(PARTITIONS);
const table = await Table.create(join(folder, "orders"), { schema: SCHEMA, key: "id", validators: RULES });
const signal = AbortSignal.timeout(minutes * 60_000);

async function produce(): Promise<void> {
  const started = performance.now();
  for (let second = 0; !signal.aborted; second++) {
    // A fifth of the messages update an earlier row.
    const ids = Array.from({ length: rate }, (_, index) => second * rate + index).map((id) => (id % 5 ? id : id >> 1));
    await kafka.send(
      topic,
      ids.map((id) => ({ value: message(id), partition: id % PARTITIONS })),
    );
    await sleep(Math.max(0, started + (second + 1) * 1000 - performance.now()));
  }
}

let commits: number[] = [];
let minute = 0;
let cpu = process.cpuUsage();
const filesIn = (path: string): number => readdirSync(path, { recursive: true }).length;
const reporting = setInterval(() => {
  const { rss, heapUsed } = process.memoryUsage();
  const { user, system } = process.cpuUsage(cpu);
  const line = {
    minute: ++minute,
    commits: commits.length,
    medianCommitMs: Math.round(commits.sort((a, b) => a - b)[commits.length >> 1] ?? 0),
    cpuMsPerCommit: Math.round((user + system) / 1000 / commits.length),
    rssMiB: rss >> 20,
    heapMiB: heapUsed >> 20,
    handles: readdirSync("/dev/fd").length,
    temporaryFiles: filesIn(temporary) + filesIn(join(table.location, "_delta_log/_lakegate/staging")),
  };
  console.log(JSON.stringify(line));
  [commits, cpu] = [[], process.cpuUsage()];
}, 60_000);

const [, { rows }] = await Promise.all([
  produce(),
  stream(table, kafkaSource({ brokers: [kafka.broker], topic }), {
    signal,
    onBatch: ({ report }) => {
      commits.push(Date.now() - instantTime(report.instant));
    },
  }),
]);
clearInterval(reporting);
console.log(JSON.stringify(rows));
await table.close();
await kafka.stop();
rmSync(folder, { recursive: true, force: true });
