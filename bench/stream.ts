/**
 * Usage: npm run bench:stream -- [records] [kafka|folder]
 * Times one stream with five rules against only consuming the same messages and parsing each with JSON.parse.
 */

import { createReadStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Consumer } from "@platformatic/kafka";
import { Table } from "lakegate";
import { folderSource, kafkaSource, type StreamSource, stream } from "lakegate/stream";
import { startKafka } from "../test/support/kafka.ts";
import { message, RULES, SCHEMA } from "./stream-workload.ts";

const records = Number(process.argv[2] ?? 2_000_000);
const sources = process.argv[3] ? [process.argv[3]] : ["folder", "kafka"];
const PARTITIONS = 4;
const folder = mkdtempSync(join(tmpdir(), "lakegate-bench-"));

function* blocks(size: number): Generator<string[]> {
  for (let first = 0; first < records; first += size) {
    yield Array.from({ length: Math.min(size, records - first) }, (_, index) => message(first + index));
  }
}

async function time(label: string, work: () => Promise<number>): Promise<void> {
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const count = await work();
  const seconds = (performance.now() - started) / 1000;
  const { user, system } = process.cpuUsage(cpu);
  if (count !== records) throw new Error(`${label} handled ${count} of ${records} records.`);
  const rate = Math.round(records / seconds).toLocaleString("en");
  console.log(
    `${label.padEnd(28)}${rate.padStart(10)} records/s  ${seconds.toFixed(1)} s, ${((user + system) / 1e6).toFixed(1)} s of CPU`,
  );
}

async function timeStreams(kind: string, source: StreamSource): Promise<void> {
  for (const key of [undefined, "id"]) {
    const operation = key ? "upsert" : "insert";
    const table = await Table.create(join(folder, `${kind}-${operation}`), { schema: SCHEMA, key, validators: RULES });
    await time(`${kind}: stream, ${operation}`, async () => {
      const { rows } = await stream(table, source, { once: true });
      return rows.inserted + rows.quarantined;
    });
    await table.close();
  }
}

async function fromFolder(): Promise<void> {
  const inbox = join(folder, "inbox");
  mkdirSync(inbox);
  const files: string[] = [];
  for (const lines of blocks(50_000)) {
    files.push(join(inbox, `${files.length}.jsonl`));
    writeFileSync(files.at(-1) as string, lines.join("\n"));
  }
  await time("folder: read and parse", async () => {
    let count = 0;
    for (const file of files)
      for await (const line of createInterface(createReadStream(file))) if (JSON.parse(line)) count++;
    return count;
  });
  await timeStreams("folder", folderSource(inbox, { settleMs: 0 }));
}

async function fromKafka(): Promise<void> {
  const kafka = await startKafka();
  try {
    const topic = await kafka.newTopic(PARTITIONS);
    for (const values of blocks(10_000)) {
      await kafka.send(
        topic,
        values.map((value, index) => ({ value, partition: index % PARTITIONS })),
      );
    }
    const consumer = new Consumer({ clientId: "bench", groupId: "bench", bootstrapBrokers: [kafka.broker] });
    // Joining the group is not timed.
    const messages = await consumer.consume({ topics: [topic], mode: "earliest", autocommit: false, maxWaitTime: 100 });
    await time("kafka: consume and parse", async () => {
      let count = 0;
      for await (const { value } of messages) if (JSON.parse(value.toString()) && ++count === records) break;
      return count;
    });
    await consumer.close();
    await timeStreams("kafka", kafkaSource({ brokers: [kafka.broker], topic }));
  } finally {
    await kafka.stop();
  }
}

try {
  for (const source of sources) await (source === "kafka" ? fromKafka() : fromFolder());
} finally {
  rmSync(folder, { recursive: true, force: true });
}
