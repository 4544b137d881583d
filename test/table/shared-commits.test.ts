import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { MemoryStore, singleResult, Table } from "../../src/index.ts";
import { rowsOf, validator } from "../support/tables.ts";

const NO_NEGATIVES = singleResult("select count(*) from <TABLE_NAME> where v < 0#0");

const tableWith = (validators) =>
  Table.create(new MemoryStore(), { schema: "id int, ts int, v int", key: "id", ordering: "ts", validators });
const outcomeOf = (write) => write.catch((error) => error.report ?? { outcome: error.kind });
const versionsIn = (reports) => new Set(reports.map(({ version }) => version)).size;

describe("writes that queue in one process", () => {
  it("share a commit, each with its own counts", async () => {
    const table = await tableWith(NO_NEGATIVES);
    await table.upsert([0, 1, 2].map((id) => ({ id, ts: 5, v: 1 })));
    const reports = await Promise.all([
      table.upsert([{ id: 9, ts: 1 }]),
      table.upsert([
        { id: 0, ts: 6 },
        { id: 10, ts: 1 },
        { id: 10, ts: 2 },
      ]),
      table.upsert([{ id: 1, ts: 4 }]),
      table.upsert([{ id: 2, ts: 6, _hoodie_is_deleted: true }]),
    ]);
    expect(reports.map(({ version }) => version)).toEqual([2, 3, 3, 3]);
    expect(reports.slice(1).map(({ rows }) => rows)).toMatchObject([
      { input: 3, inserted: 1, updated: 1, deleted: 0, skipped: 1 },
      { input: 1, inserted: 0, updated: 0, deleted: 0, skipped: 1 },
      { input: 1, inserted: 0, updated: 0, deleted: 1, skipped: 0 },
    ]);
  });

  it.each([
    ["a total", singleResult("select count(*) < 99 from <TABLE_NAME>#true")],
    ["a custom validator", [validator("any", () => {})]],
  ])("each get their own commit under %s", async (_, validators) => {
    const table = await tableWith(validators);
    expect(versionsIn(await Promise.all([1, 2, 3, 4].map((id) => table.upsert([{ id, ts: 1 }]))))).toBe(4);
  });

  it.each([[new Date(0)], [1e21]])("convert %s as they would alone, whatever the others hold", async (value) => {
    const outcomes = [];
    for (const neighbour of [null, "text"]) {
      const table = await Table.create(new MemoryStore(), { schema: "id int, s string", key: "id" });
      const reports = await Promise.all([null, value, neighbour].map((s, id) => outcomeOf(table.upsert([{ id, s }]))));
      outcomes.push([reports[1].outcome, (await rowsOf(table)).find(({ id }) => id === 1)]);
    }
    expect(outcomes[1]).toEqual(outcomes[0]);
  });

  it("do not let a later write hide an earlier one's bad row", async () => {
    const table = await tableWith(NO_NEGATIVES);
    const batches = [[{ id: 1, ts: 1, v: 1 }], [{ id: 2, ts: 1, v: -1 }], [{ id: 2, ts: 2, v: 1 }]];
    const reports = await Promise.all(batches.map((rows) => outcomeOf(table.upsert(rows))));
    expect(reports.map(({ outcome }) => outcome)).toEqual(["committed", "rejected", "committed"]);
    expect((await table.timeline()).filter(({ state }) => state === "rejected")).toHaveLength(1);
  });

  it("get what they would have got one after another", async () => {
    const row = fc.record({
      id: fc.integer({ min: 0, max: 40 }),
      ts: fc.integer({ min: 0, max: 3 }),
      v: fc.oneof({ weight: 30, arbitrary: fc.nat(9) }, fc.constantFrom(-1, 0.5)),
      _hoodie_is_deleted: fc.nat(5).map((n) => n === 0),
    });
    const waves = fc.array(fc.array(fc.array(row, { minLength: 1, maxLength: 3 }), { minLength: 4, maxLength: 4 }), {
      minLength: 4,
      maxLength: 4,
    });
    let shared = 0;
    const brief = ({ outcome, rows }) => ({ failed: outcome !== "committed" && outcome !== "passed" && outcome, rows });
    const agrees = async (all) => {
      const [together, inTurn] = [await tableWith(NO_NEGATIVES), await tableWith(NO_NEGATIVES)];
      for (const batches of all) {
        const reports = await Promise.all(batches.map((rows) => outcomeOf(together.upsert(rows))));
        for (const [index, rows] of batches.entries()) {
          expect(brief(reports[index])).toEqual(brief(await outcomeOf(inTurn.upsert(rows))));
        }
        if (new Set(reports.map(({ instant }) => instant ?? {})).size < reports.length) shared++;
      }
      expect(await rowsOf(together)).toEqual(await rowsOf(inTurn));
    };
    await fc.assert(fc.asyncProperty(waves, agrees), { seed: 5, numRuns: 4, endOnFailure: true });
    expect(shared).toBeGreaterThan(3);
  });
});
