/** Two writers, with `stage` holding one of them between its check and its commit. */

import { describe, expect, it } from "vitest";
import { singleResult, Table } from "../../src/index.ts";
import { dataFiles, newTable, rejection, rowsOf } from "../support/tables.ts";

async function twoWriters(options = {}) {
  const first = await newTable({ schema: "id int, ts int, v string", key: "id", ordering: "ts", ...options });
  return [first, await Table.open(first.location)];
}

const row = (id, ts = 1, v = "a") => ({ id, ts, v });

describe("a staged write", () => {
  it("is inflight and unseen until it is published", async () => {
    const [table, reader] = await twoWriters();
    const staged = await table.stage("upsert", [row(1)]);
    expect([await staged.before.count(), await staged.after.toArray(), staged.report.outcome]).toEqual([
      0,
      [row(1)],
      "passed",
    ]);
    expect(await rowsOf(reader)).toEqual([]);
    expect((await reader.timeline()).at(-1)).toMatchObject({ state: "inflight", instant: staged.report.instant });
    expect(await staged.publish()).toMatchObject({ outcome: "committed", version: 1 });
    expect((await reader.timeline()).map((entry) => entry.state)).toEqual(["completed", "completed"]);
    expect(await staged.after.toArray()).toEqual([row(1)]);
    await expect(staged.publish()).rejects.toThrow(/already published/);
  });

  it("leaves nothing when it is discarded, or its table is closed", async () => {
    const [table] = await twoWriters();
    await (await table.stage("upsert", [row(1)])).discard();
    const forgotten = await table.stage("upsert", [row(2)]);
    await table.close();
    expect(dataFiles(table)).toEqual([]);
    expect(await table.timeline()).toHaveLength(1);
    await expect(forgotten.publish()).rejects.toThrow(/already discarded/);
    await expect(table.upsert([row(3)])).rejects.toThrow(/closed/);
  });

  it("that failed can be looked at but not published", async () => {
    const [table] = await twoWriters({ validators: [singleResult("select count(*) from <TABLE_NAME>#0")] });
    const staged = await table.stage("upsert", [row(1)]);
    expect([staged.report.outcome, await staged.after.toArray()]).toEqual(["rejected", [row(1)]]);
    await rejection(staged.publish());
    expect(dataFiles(table)).toEqual([]);
  });
});

describe("the loser of a race", () => {
  it("is checked again, so two passing writes cannot break a rule together", async () => {
    const [loser, winner] = await twoWriters({
      validators: [singleResult("select count(*) <= 1 from <TABLE_NAME>#true")],
    });
    const staged = await loser.stage("insert", [row(1)]);
    await winner.insert([row(2)]);
    await rejection(staged.publish());
    expect(await rowsOf(loser)).toEqual([row(2)]);
  });

  it("is merged again, so a new key gets one row and the newer one", async () => {
    const [loser, winner] = await twoWriters();
    const staged = await loser.stage("upsert", [row(1, 5, "loser"), row(2, 5, "loser")]);
    await winner.upsert([row(1, 4, "winner"), row(2, 6, "winner")]);
    expect((await staged.publish()).rows).toMatchObject({ updated: 1, skipped: 1 });
    expect(await rowsOf(loser)).toEqual([row(1, 5, "loser"), row(2, 6, "winner")]);
  });

  it("keeps its data files when its rows are the same", async () => {
    const [loser, winner] = await twoWriters();
    const staged = await loser.stage("upsert", [row(1)]);
    const [name] = dataFiles(loser).map((path) => path.split("/").at(-1));
    await winner.upsert([row(1), row(2)]);
    await staged.publish();
    expect(dataFiles(loser)).toContain(name);
  });

  it("overwrites the winner's rows too", async () => {
    const [loser, winner] = await twoWriters();
    const staged = await loser.stage("overwrite", [row(1), row(2)]);
    await winner.overwrite([row(3), row(4)]);
    await staged.publish();
    expect(await rowsOf(loser)).toEqual([row(1), row(2)]);
  });

  it("meets a check or a column that was added meanwhile", async () => {
    const [loser, winner] = await twoWriters();
    const [bad, good] = [await loser.stage("upsert", [row(1, 1, null)]), await loser.stage("upsert", [row(2)])];
    await winner.setContract({ validators: singleResult("select count(*) from <TABLE_NAME> where v is null#0") });
    await winner.upsert([{ ...row(3), more: true }], { mergeSchema: true });
    await rejection(bad.publish());
    await good.publish();
    expect(await rowsOf(loser)).toEqual([
      { ...row(2), more: null },
      { ...row(3), more: true },
    ]);
  });

  it("to create the table conforms to the winner's schema", async () => {
    const [loser, winner] = await twoWriters({ schema: undefined });
    const staged = await loser.stage("upsert", [row(1, 1, 5)]);
    await winner.upsert([row(2, 1, "text")]);
    expect(await staged.publish()).toMatchObject({ version: 1 });
    expect((await rowsOf(loser)).map(({ v }) => v)).toEqual(["5", "text"]);
  });
});

describe("an idempotency key", () => {
  it("makes a repeated batch a duplicate, in any order and in a race", async () => {
    const [table, other] = await twoWriters({ key: undefined, ordering: undefined });
    const send = async (writer, id) => (await writer.insert([row(id)], { idempotencyKey: `batch-${id}` })).outcome;
    const staged = await table.stage("insert", [row(2)], { idempotencyKey: "batch-2" });
    expect([await send(other, 2), await send(other, 1), await send(table, 1)]).toEqual([
      "committed",
      "committed",
      "duplicate",
    ]);
    expect(await staged.publish()).toMatchObject({ outcome: "duplicate", version: 1 });
    expect(await rowsOf(table)).toEqual([row(1), row(2)]);
  });

  it("is not used up by a rejection", async () => {
    const [table] = await twoWriters({ schema: "id int, ts int, v string not null" });
    await rejection(table.upsert([row(1, 1, null)], { idempotencyKey: "k" }));
    expect((await table.upsert([row(1)], { idempotencyKey: "k" })).outcome).toBe("committed");
  });
});
