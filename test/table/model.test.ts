import fc from "fast-check";
import { expect, it } from "vitest";
import { MemoryStore, singleResult, Table } from "../../src/index.ts";
import { applyToModel, emptyModel, modelRows } from "../support/table-model.ts";
import { rowsOf, validator } from "../support/tables.ts";

const RUNS = Number(process.env.MODEL_RUNS ?? 5);

const key = {
  id: fc.integer({ min: 1, max: 4 }),
  sub: fc.constantFrom("x", "y"),
  p: fc.constantFrom("a", "b", "c", null),
};
const fields = { ...key, ts: fc.integer({ min: 1, max: 6 }), v: fc.option(fc.integer({ min: 0, max: 13 })) };
const batch = (row) => fc.array(fc.record(row), { maxLength: 6 });
const marked = batch({ ...fields, _hoodie_is_deleted: fc.constantFrom(true, false, null, null) });
const write = (operation, more) =>
  fc.record({ operation: fc.constant(operation), veto: fc.nat(7).map((n) => n === 0), ...more });
const writes = fc.array(
  fc.oneof(
    {
      weight: 5,
      arbitrary: write("upsert", {
        rows: marked,
        options: fc.record({ partial: fc.constantFrom(false, false, true, ["v"]) }),
      }),
    },
    {
      weight: 2,
      arbitrary: write("insert", {
        rows: batch(fields),
        options: fc.record({ onDuplicate: fc.constantFrom("fail", "skip") }),
      }),
    },
    write("overwrite", {
      rows: marked,
      options: fc.record({ replace: fc.constantFrom("table", "partitions", "partitions") }),
    }),
    write("delete", { rows: batch(key) }),
    write("delete", { above: fc.integer({ min: 5, max: 12 }) }),
  ),
  { minLength: 15, maxLength: 15 },
);

it.each([
  ["merge-on-read", "table", 1],
  ["copy-on-write", "table", 2],
  ["merge-on-read", "partition", 3],
  ["copy-on-write", "partition", 4],
])(
  "a %s table with keys unique per %s follows its model",
  async (tableType, keyScope, seed) => {
    const outcomes = new Set();
    const follows = async (steps) => {
      let veto = false;
      const store = new MemoryStore();
      const validators = [
        singleResult("select count(*) from <TABLE_NAME> where v = 13#0; select count(*) < 8 from <TABLE_NAME>#true"),
        validator("veto", () => (veto ? Promise.reject(new Error("vetoed")) : undefined)),
      ];
      const schema = "id int, sub string, ts int, p string, v int";
      await Table.create(store, {
        schema,
        key: ["id", "sub"],
        keyScope,
        ordering: "ts",
        partitionBy: "p",
        tableType,
        validators,
      });
      const writers = [await Table.open(store, { validators }), await Table.open(store, { validators })];
      let model = emptyModel(keyScope);
      const history = new Map([[0, []]]);

      for (const [index, step] of steps.entries()) {
        const table = writers[index % 3 === 0 ? 1 : 0];
        veto = step.veto;
        const next = applyToModel(model, step);
        const accepted = next && !veto && next.rows.size < 8 && modelRows(next).every(({ v }) => v !== 13);
        const report = await table[step.operation](step.rows ?? `v > ${step.above}`, step.options).catch(
          (error) => error.report ?? Promise.reject(error),
        );
        outcomes.add(report.outcome);
        expect(report.outcome === "rejected").toBe(!accepted);
        if (next) {
          expect(report.rows.inserted - report.rows.deleted).toBe(next.rows.size - model.rows.size);
          expect(report.checks.at(-3).actual).toBe(modelRows(next).filter(({ v }) => v === 13).length);
        }
        if (accepted) model = next;
        if (report.outcome === "committed") history.set(report.version, modelRows(model));
        expect(await rowsOf(table, "id, sub, p")).toEqual(modelRows(model));
      }
      for (const [version, rows] of history) {
        expect(await rowsOf(await writers[0].snapshot({ version }), "id, sub, p")).toEqual(rows);
      }
    };
    await fc.assert(fc.asyncProperty(writes, follows), { seed, numRuns: RUNS, endOnFailure: true });
    expect([...outcomes].sort()).toEqual(["committed", "passed", "rejected"]);
  },
  30_000 * RUNS,
);
