/**
 * Whether a table slows down with age: `tsx bench/aging.ts [commits] [--keys]`, after a build. It compares a table of
 * 100 small upserts with one of 5,000, in alternation, so that the machine's moods fall on both alike.
 */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { singleResult, Table } from "lakegate";

const { positionals, values } = parseArgs({ allowPositionals: true, options: { keys: { type: "boolean" } } });
const AGES = [100, Number(positionals[0] ?? 5000)];
/** Several rounds of compaction and checkpoints, so that the means include both. */
const SAMPLES = 128;
const BATCH_ROWS = 10;

/** Half new keys, and half updates spread over the table. */
function commit(table: Table, number: number): Promise<unknown> {
  const half = BATCH_ROWS / 2;
  const rows = Array.from({ length: BATCH_ROWS }, (_, index) => ({
    id: index < half ? number * half + index : ((number * BATCH_ROWS + index) * 7919) % (number * half + 1),
    ts: number,
    name: `name ${number}`,
  }));
  return table.upsert(rows, values.keys ? { idempotencyKey: `batch ${number}` } : {});
}

async function grow(location: string, age: number) {
  const table = await Table.create(location, {
    schema: "id bigint, ts bigint, name string",
    key: "id",
    ordering: "ts",
    validators: [singleResult("select count(*) from <TABLE_NAME> where name is null#0")],
  });
  for (let number = 0; number < age; number++) await commit(table, number);
  return { table, age, openMs: 0, commitMs: 0 };
}

async function time(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const folder = mkdtempSync(join(tmpdir(), "lakegate-aging-"));
try {
  const tables = [];
  for (const age of AGES) tables.push(await grow(join(folder, `table-${tables.length}`), age));
  for (let sample = 0; sample < SAMPLES; sample++) {
    for (const each of tables) {
      each.commitMs += (await time(() => commit(each.table, each.age + sample))) / SAMPLES;
      each.openMs += (await time(() => Table.open(each.table.location))) / SAMPLES;
    }
  }
  for (const { table, age, openMs, commitMs } of tables) {
    const { files, ok } = await table.verify();
    if (!ok) throw new Error(`The table of ${age} commits is not sound.`);
    console.log(`${age} commits: open ${openMs.toFixed(1)} ms, commit ${commitMs.toFixed(1)} ms, ${files} live files`);
  }
  const [young, old] = tables;
  const ratios = [old.openMs / young.openMs, old.commitMs / young.commitMs];
  console.log(`Old over young: open ${ratios[0].toFixed(2)}, commit ${ratios[1].toFixed(2)}`);
  if (ratios.some((ratio) => ratio > 1.5)) process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
