import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { Dataset, Table } from "../../src/index.ts";
import { workspace } from "../cli/support.ts";
import { rule } from "../side/support.ts";

export const RECORDS = Number(process.env.STREAM_RECORDS ?? 20_000);
export const KILLS = Number(process.env.STREAM_KILLS ?? 4);
export const KILLS_TIMEOUT = 120_000 + KILLS * 30_000;

/** Of each hundred records, one does not parse and one breaks a rule. */
export function record(id) {
  return id % 100 === 7 ? `${id}?` : `{"id":${id},"amount":${id % 100 === 8 ? -1 : 1}}`;
}

/** Streams RECORDS records through KILLS crashes into a table with no key, where a repeated row would show. */
export async function expectEachOnceDespiteKills(from) {
  const { folder, start, run } = workspace();
  const location = join(folder, "table");
  const validators = [rule("positive", "amount > 0", "quarantine")];
  await Table.create(location, { schema: "id bigint, amount int", validators, statsTable: false });
  const batchRows = String(Math.floor(RECORDS / KILLS / 5));
  const command = ["stream", location, "--from", from, "--batch-rows", batchRows];

  for (const share of fc.sample(fc.noBias(fc.nat(1000)), { seed: 7, numRuns: KILLS })) {
    const child = start(command);
    onTestFinished(() => child.kill("SIGKILL"));
    const [errors, closed] = [text(child.stderr), once(child, "close")];
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    // One batch is timed, so that the kill can fall anywhere in the next.
    await lines.next();
    const started = performance.now();
    await lines.next();
    await sleep(((performance.now() - started) * share) / 1000);
    child.kill("SIGKILL");
    expect([await errors, (await closed)[1]]).toEqual(["", "SIGKILL"]);
  }
  const last = await run(...command, "--once");
  // Work was left, so every kill fell on a busy stream.
  expect(last).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("Version") });

  const views = { held: await Dataset.open(`${location}_error`) };
  const sql = `
    select place, count(*) as found, count(distinct id) as different from (
      select 'table' as place, string(id) as id from <TABLE_NAME> where id % 100 not in (7, 8)
      union all select 'misplaced', string(id) from <TABLE_NAME> where id % 100 in (7, 8)
      union all select meta_lakegate_status, coalesce(id, meta_stream_value) from held
    ) landed group by place order by place`;
  const counts = await (await Dataset.open(location)).sql(sql, { views }).toArray();
  const each = (place, share) => ({
    place,
    found: BigInt(RECORDS / 100) * share,
    different: BigInt(RECORDS / 100) * share,
  });
  expect(counts).toEqual([each("quarantined", 1n), each("table", 98n), each("unreadable", 1n)]);
}
