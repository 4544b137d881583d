import { describe, expect, it } from "vitest";
import { singleResult, Table } from "../../src/index.ts";
import { newTable, rejection, validator, versionOf } from "../support/tables.ts";

const positive = singleResult("select count(*) from <TABLE_NAME> where n <= 0#0", { name: "positive" });
const numbers = (validators) => newTable({ schema: "id int, n int", key: "id", validators });

describe("the stored contract", () => {
  it("is shown whole", async () => {
    const { location } = await numbers([positive, validator("audit", () => {})]);
    expect(await (await Table.open(location)).contract()).toEqual({
      name: "people",
      retention: "7 days",
      schema: "id int, n int",
      key: ["id"],
      keyScope: "table",
      ordering: [],
      partitionBy: [],
      tableType: "merge-on-read",
      guarded: true,
      sensitive: [],
      checks: [...positive, { kind: "code", name: "audit" }],
    });
  });

  it("is added to, never replaced, by a writer's own checks", async () => {
    const { location } = await numbers([positive]);
    const small = singleResult("select count(*) from <TABLE_NAME> where n > 9#0");
    const writer = await Table.open(location, { validators: [positive, small] });
    expect((await writer.upsert([{ id: 1, n: 1 }])).checks).toHaveLength(2);
    expect((await writer.contract()).checks).toEqual(positive);

    const lax = singleResult("select count(*) from <TABLE_NAME> where n < 0#0", { name: "positive" });
    const write = async () => (await Table.open(location, { validators: [lax] })).upsert([{ id: 1, n: 0 }]);
    await expect(write()).rejects.toThrow(/contract set/);
  });

  it("takes a check only if the stored rows pass it, or from now on", async () => {
    const table = await numbers([]);
    await table.upsert([{ id: 1, n: 0 }]);
    const rule = { kind: "row", name: "positive", predicate: "n > 0" };
    const { report } = await rejection(table.setContract({ validators: [rule] }));
    expect(report.checks).toMatchObject([{ failedRows: 1, sample: [{ id: 1 }] }]);
    expect((await table.contract()).checks).toEqual([]);

    await table.setContract({ validators: [rule], fromNowOn: true });
    expect((await table.timeline()).at(-1)).toMatchObject({ operation: "contract", checked: false });
    await table.upsert([{ id: 2, n: 1 }]);
    await rejection(table.upsert([{ id: 3, n: null }]));
    expect(await table.validate()).toMatchObject({ passed: false, checks: [{ failedRows: 1 }] });
  });

  it("lets go of a check, for the writer that brought it too, and needs no plugin to do so", async () => {
    const table = await numbers([positive, validator("audit", () => {})]);
    await table.setContract({ remove: ["positive"] });
    expect((await table.upsert([{ id: 1, n: 0 }])).checks).toMatchObject([{ name: "audit" }]);
    const plain = await Table.open(table.location);
    await plain.setContract({ remove: ["audit"] });
    expect((await plain.upsert([{ id: 2, n: 0 }])).checks).toEqual([]);
    await expect(plain.setContract({ remove: ["audit"] })).rejects.toThrow(/no check named/);
  });

  it("makes no commit for a change that changes nothing, or that cannot work", async () => {
    const table = await numbers([positive]);
    expect((await table.setContract({ validators: [positive] })).outcome).toBe("passed");
    const broken = singleResult("select max(m) from <TABLE_NAME>#0");
    await expect(table.setContract({ validators: [broken], fromNowOn: true })).rejects.toMatchObject({
      kind: "invalid",
    });
    await expect(table.setContract({ sensitive: ["m"] })).rejects.toThrow(/sensitive column "m"/);
    expect(await versionOf(table)).toBe(0);
  });

  it("can be changed before the first write", async () => {
    const table = await newTable({ key: "id" });
    await (await Table.open(table.location)).setContract({ validators: [positive] });
    await rejection(table.upsert([{ id: 1, n: 0 }]));
  });
});
