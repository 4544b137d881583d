/** Times a read of every value in a table, as it is and then compacted. */

import { deepStrictEqual } from "node:assert";
import { json } from "node:stream/consumers";
import { Table } from "lakegate";
import { timed } from "./stopwatch.ts";

const REPEATS = 5;

const job = (await json(process.stdin)) as { table: string; columns: string[] };
const table = await Table.open(job.table);

async function scan(): Promise<unknown> {
  const query = `select count(*) as n, bit_xor(hash(${job.columns}))::varchar as digest from <TABLE_NAME>`;
  return (await table.snapshot()).sql(query, { dialect: "duckdb" }).toArray();
}

async function timeScans(): Promise<number[]> {
  const times: number[] = [];
  while (times.length < REPEATS) times.push((await timed(scan)).ms);
  return times;
}

// The scans that are compared are also the warm-ups.
const answer = await scan();
const aged = await timeScans();
await table.compact({ all: true });
deepStrictEqual(await scan(), answer);
const compacted = await timeScans();
await table.close();
console.log(JSON.stringify({ aged, compacted }));
