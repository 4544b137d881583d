import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { Dataset, equality, inequality, singleResult, Table, validate } from "../../src/index.ts";
import { dataFiles, newTable, rejection, rowsOf, versionOf } from "../support/tables.ts";

const NO_NULL_NAMES = "select count(*) from <TABLE_NAME> where name is null#0";
const people = (validators, more = {}) =>
  newTable({ schema: "id int, name string, score double", key: "id", validators, ...more });

describe("a rejected write", () => {
  it("leaves the rows, the version and the files as they were, and stays on the timeline", async () => {
    const table = await people([singleResult(NO_NULL_NAMES)]);
    await table.upsert([{ id: 1, name: "Ada", score: 1 }]);
    const files = dataFiles(table);

    const error = await rejection(
      table.upsert([
        { id: 1, name: "Ann" },
        { id: 2, name: null, score: 7 },
      ]),
    );

    expect(error.message).toBe(`At least one pre-commit validation failed\n  - ${NO_NULL_NAMES}: expected 0, got 1`);
    expect(error.kind).toBe("rejected");
    expect(error.report).toMatchObject({
      outcome: "rejected",
      version: 1,
      rows: { input: 2, inserted: 1, updated: 1 },
    });
    expect(error.report.checks).toMatchObject([
      { status: "failed", expected: 0, actual: 1, failedRows: 1, sample: [{ id: 2, name: null, score: 7 }] },
    ]);
    expect(JSON.parse(JSON.stringify(error.report))).toEqual(error.report);
    expect(await rowsOf(table)).toEqual([{ id: 1, name: "Ada", score: 1 }]);
    expect(await versionOf(table)).toBe(1);
    expect(dataFiles(table)).toEqual(files);
    expect((await table.timeline()).at(-1)).toMatchObject({ state: "rejected", report: error.report });
  });

  it("is rejected for a writer with no settings, even before the table has a commit", async () => {
    const table = await newTable({ key: "id", validators: [singleResult(NO_NULL_NAMES)] });
    await rejection(table.upsert([{ id: 1, name: null }]));
    const plain = await Table.openOrCreate(table.location);
    await rejection(plain.write([{ id: 1, name: null }]));
    expect(await plain.write([{ id: 1, name: "Ada" }])).toMatchObject({ version: 0, operation: "upsert" });
    await rejection((await Table.open(table.location)).upsert([{ id: 2, name: null }]));
  });

  it("lists every failed check, and gates every operation", async () => {
    const table = await people([singleResult(`${NO_NULL_NAMES}; select count(*) from <TABLE_NAME>#1`)]);
    await table.insert([{ id: 1, name: "Ada" }]);
    const error = await rejection(table.insert([{ id: 2 }]));
    expect(error.report.checks.map((check) => check.status)).toEqual(["failed", "failed"]);
    await rejection(table.overwrite([{ id: 3 }]));
    await rejection(table.overwrite([]));
    await rejection(table.delete([{ id: 1 }]));
    await rejection(table.delete("name = 'Ada'"));
    expect(await versionOf(table)).toBe(1);
  });

  it("says so when the failure is in rows that it did not touch", async () => {
    const table = await people([]);
    await table.upsert([{ id: 1, name: null, score: 5 }]);
    const validators = [singleResult(`${NO_NULL_NAMES}; select max(score) from <TABLE_NAME>#1`)];
    const strict = await Table.open(table.location, { validators });
    const { report } = await rejection(strict.upsert([{ id: 2, name: "Bo", score: 1 }]));
    for (const check of report.checks) expect(check.message).toContain("did not touch");
    expect(report.checks[0].sample).toMatchObject([{ id: 1 }]);
  });

  it("keeps row values out of its message and the log, and sensitive ones out of its report", async () => {
    const validators = singleResult(`
      select count(*) from <TABLE_NAME> where score < 0#0;
      select count(*) from (select name as who from <TABLE_NAME> where score < 0) t#0;
      select max(name) from <TABLE_NAME>#x;
      select max(city) from <TABLE_NAME>#x`);
    const schema = "id int, name string, score double, city string";
    const table = await people(validators, { schema, sensitive: "name" });
    const error = await rejection(table.upsert([{ id: 1, name: "Zelda", score: -1, city: "Oslo" }]));
    expect(inspect(error)).not.toMatch(/Zelda|Oslo/);
    expect(JSON.stringify(await table.timeline())).not.toContain("Zelda");
    expect(error.report.checks[0].sample).toEqual([{ id: 1, name: "***", score: -1, city: "Oslo" }]);
    expect(error.report.checks.slice(2).map((check) => check.actual)).toEqual(["***", "Oslo"]);
  });
});

describe("single-result checks", () => {
  const verdict = async (text) => {
    const dataset = await Dataset.from([{ n: 9007199254740993n, x: 0.5, s: "a;b#c" }]);
    return (await validate(dataset, { validators: [singleResult(text)] })).checks[0].status;
  };

  it.each([
    ["count(*) from <TABLE_NAME> where x > 1#0.0", "passed"],
    ["count(*) from <TABLE_NAME> where x > 1# 0 ", "passed"],
    ["count(*) from <TABLE_NAME> where x > 1#0.4", "failed"],
    ["count(*) from <TABLE_NAME>#+01", "passed"],
    ["count(*) from <TABLE_NAME> where s = 'a;b#c' /* ; # */#1", "passed"],
    ["max(n) from <TABLE_NAME>#9007199254740993", "passed"],
    ["max(n) from <TABLE_NAME>#9007199254740992", "failed"],
    ["sum(x) from <TABLE_NAME>#.50", "passed"],
    ["cast(max(x) as decimal(5,2)) from <TABLE_NAME>#0.5", "passed"],
    ["max(x) > 0 from <TABLE_NAME>#TRUE", "passed"],
    ["max(date '2026-01-02') from <TABLE_NAME>#2026-1-2", "passed"],
    ["max(x) from <TABLE_NAME> where false#0", "failed"],
    ["max(x) from <TABLE_NAME> where false#null", "passed"],
    ["count(*) from <TABLE_NAME>#one", "error"],
    ["x from <TABLE_NAME> where false#0", "error"],
    ["x from <TABLE_NAME> union all select x from <TABLE_NAME>#0.5", "error"],
  ])("select %s is %s", async (text, status) => {
    expect(await verdict(`select ${text}`)).toBe(status);
  });

  it("are refused when they do not fit a given schema, and reject a first write that they do not fit", async () => {
    const twoColumns = singleResult("select count(*), 1 from <TABLE_NAME>#0");
    await expect(people(twoColumns)).rejects.toThrow(/2 columns/);
    const table = await newTable({ validators: [singleResult(NO_NULL_NAMES)] });
    const error = await rejection(table.insert([{ nmae: "Ada" }]));
    expect(error).toMatchObject({ kind: "invalid", report: { checks: [{ status: "error" }] } });
  });

  it("reject the write when they raise, without spoiling their neighbours", async () => {
    const overflow = "select count(*) from <TABLE_NAME> where id + id < 0#0";
    const table = await people(singleResult(`${overflow}; ${NO_NULL_NAMES}`));
    const { report } = await rejection(table.upsert([{ id: 2 ** 31 - 1, name: "Ada" }]));
    expect(report.checks.map((check) => check.status)).toEqual(["error", "passed"]);
  });

  it("are answered from the change once a commit has stored their count", async () => {
    const table = await people([]);
    await table.upsert([
      { id: 1, score: 1 },
      { id: 2, score: -1 },
    ]);
    const validators = singleResult("select count(*) from <TABLE_NAME> where score > 0#1");
    const write = async (rows) => (await (await Table.open(table.location, { validators })).upsert(rows)).checks[0];
    expect(await write([{ id: 3, score: -1 }])).toMatchObject({ evaluation: "scan", actual: 1 });
    expect(
      await write([
        { id: 1, score: -1 },
        { id: 2, score: 1 },
      ]),
    ).toMatchObject({ evaluation: "incremental", actual: 1 });
    await table.upsert([{ id: 4, score: 1 }]);
    await rejection(write([{ id: 5, score: -1 }]));
  });
});

describe("equality and inequality", () => {
  const seeded = async (validators) => {
    const table = await people([]);
    await table.upsert([
      { id: 1, name: "a" },
      { id: 2, name: "a" },
      { id: 3, name: null },
    ]);
    return Table.open(table.location, { validators });
  };

  it("compare results as multisets, with NULL equal to NULL", async () => {
    const table = await seeded(equality("select name from <TABLE_NAME>"));
    await table.upsert([
      { id: 1, name: null },
      { id: 3, name: "a" },
    ]);
    const { report } = await rejection(table.upsert([{ id: 4, name: "a" }]));
    expect(report.checks[0]).toMatchObject({ expected: "3 rows", actual: "4 rows", sample: [{ name: "a" }] });
    await rejection(table.delete([{ id: 2 }]));
  });

  it("take a result that only gains rows as changed", async () => {
    const table = await seeded(inequality("select id from <TABLE_NAME>"));
    await table.upsert([{ id: 4 }]);
    await rejection(table.upsert([{ id: 4, name: "b" }]));
  });

  it("show a single value before and after", async () => {
    const table = await seeded(equality("select count(*) from <TABLE_NAME>"));
    const error = await rejection(table.upsert([{ id: 4 }]));
    expect(error.message).toContain("expected 3, as before the write, got 4");
  });
});

describe("the schema's own constraints", () => {
  it("reject a null in a NOT NULL column, in an empty table too", async () => {
    const table = await newTable({ schema: "id int, flag boolean not null", key: "id" });
    const error = await rejection(table.upsert([{ id: 2, flag: null }]));
    expect(error.message).toContain("flag NOT NULL");
    expect(await versionOf(table)).toBe(0);
  });
});

describe("a dry run", () => {
  it("gives the verdict and stores nothing", async () => {
    const table = await people([singleResult(NO_NULL_NAMES)]);
    const log = () => readFileSync(join(table.location, "_delta_log", "00000000000000000000.json"), "utf8");
    const stored = log();
    const dry = await Table.open(table.location, { dryRun: true });
    expect(await dry.upsert([{ id: 1, name: "Ada" }])).toMatchObject({ outcome: "passed", rows: { inserted: 1 } });
    await rejection(dry.upsert([{ id: 1 }]));
    expect(await table.timeline()).toHaveLength(1);
    expect(dataFiles(table)).toEqual([]);
    expect(log()).toBe(stored);
  });
});
