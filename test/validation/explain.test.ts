import { expect, it } from "vitest";
import { equality, MemoryStore, singleResult, Table } from "../../src/index.ts";
import { validator } from "../support/tables.ts";

it("says of each check what the next write's report then shows, and why", async () => {
  const store = new MemoryStore();
  const validators = [
    { kind: "row", name: "row", predicate: "n > 0" },
    singleResult("select sum(n) > 0 from <TABLE_NAME>#true", { name: "sum" }),
    singleResult("select count(s) - count(distinct s) from <TABLE_NAME>#0", { name: "unique" }),
    singleResult("select median(n) > 0 from <TABLE_NAME>#true", { name: "median" }),
    singleResult("select count(*) from <TABLE_NAME>#1", { name: "one at a time", scope: "batch" }),
    equality("select id from <TABLE_NAME> where n > 5", { name: "rows" }),
    validator("code", () => {}),
  ];
  const table = await Table.create(store, { schema: "id int, n int, s string", key: "id", validators });
  await table.upsert([{ id: 1, n: 1, s: "a" }]);

  const explanations = await (await Table.open(store)).explain();
  expect(explanations.map(({ name, evaluation, reason }) => `${name}, ${evaluation}: ${reason}`)).toEqual([
    expect.stringMatching(/^row, batch: .*one pass/),
    expect.stringMatching(/^sum, incremental: .*last commit/),
    expect.stringMatching(/^unique, incremental: .*Repeats of s .* index/),
    expect.stringMatching(/^median, scan: percentile cannot/),
    expect.stringMatching(/^one at a time, batch/),
    expect.stringMatching(/^rows, scan: .*serves as its before/),
    expect.stringMatching(/^code, scan: .*custom validator/),
  ]);
  const { checks } = await table.upsert([{ id: 2, n: 1, s: "b" }]);
  expect(checks.map(({ evaluation }) => evaluation)).toEqual(explanations.map(({ evaluation }) => evaluation));
});
