import { describe, expect, it } from "vitest";
import * as lakegate from "../../src/index.ts";
import { newTable, rejection, rowsOf } from "../support/tables.ts";
import { resultFor } from "./support.ts";

const { Dataset, expectAggregate, expectOrDrop, expectOrFail, expectQuery, foreignKey, freshness, unique } = lakegate;
const numbered = (count, from = 0) => Array.from({ length: count }, (_, index) => ({ id: from + index }));
const ids = async (source) => (await rowsOf(source)).map(({ id }) => Number(id));

describe("the typed API", () => {
  it("gives each form its action", () => {
    const forms = [
      lakegate.expectAll,
      lakegate.expectAllOrDrop,
      lakegate.expectAllOrQuarantine,
      lakegate.expectAllOrFail,
    ];
    const checks = forms.flatMap((form) => form({ a: "x > 0" }, { tag: "t" }));
    expect(checks).toEqual(
      ["warn", "drop", "quarantine", "fail"].map((action) => ({
        kind: "row",
        name: "a",
        predicate: "x > 0",
        tag: "t",
        action,
      })),
    );
  });

  it.each([
    [() => expectOrDrop("r", "x > 0", { failsAbove: 1 }), '"failsAbove" is not an option'],
    [() => expectOrDrop("r", "x > 0", { failAbove: 0.02 }), 'a share from "0%"'],
    [() => expectOrDrop("r", "x > 0", { failAbove: "200%" }), 'a share from "0%"'],
    [() => expectOrDrop("r", "count(*) > 0"), "cannot judge one row"],
    [() => expectOrFail("r", "count(*) > 0", { nullPasses: true }), '"nullPasses" is not an option'],
    [() => expectOrFail("r", "x >"), 'The rule "r": The SQL has a syntax error'],
    [() => expectOrFail("x > 0"), "The predicate must be text"],
    [() => lakegate.expectAll(["x > 0"]), "at least one rule"],
    [() => expectAggregate("r", "sum(x) > 0", { action: "drop" }), "one of warn, fail"],
    [() => foreignKey(["a", "b"], { view: "v", columns: "a" }), "as many of each"],
    [() => freshness("t", "1 day; drop"), "such as"],
    [() => unique([]), "at least one column"],
  ])("refuses %s", (make, message) => expect(make).toThrow(message));

  it("drops up to a share, and fails above it", async () => {
    const table = await newTable({ validators: [expectOrDrop("r", "id >= 0", { failAbove: "7%" })] });
    expect((await table.insert(numbered(100, -7))).rows).toMatchObject({ inserted: 93, dropped: 7 });
    await rejection(table.insert(numbered(100, -8)));
  });

  it("fails only above the limit of a rule that fails", async () => {
    const table = await newTable({ validators: [expectOrFail("r", "id >= 0", { failAbove: 2 })] });
    expect((await table.insert(numbered(5, -2))).rows.inserted).toBe(5);
    await rejection(table.insert(numbered(5, -3)));
  });

  it("judges the batch or the staged table, and reports both sides", async () => {
    const table = await newTable({
      validators: [
        lakegate.expect("batch", "avg(id) between 0 and 0.75"),
        expectAggregate("table", "count(*) <= 3", { scope: "table" }),
        expectAggregate("sides", "min(id) = max(id)", { action: "warn" }),
      ],
    });
    expect((await table.insert(numbered(2))).checks).toMatchObject([
      { status: "passed", actual: 0.5, expected: "between 0 and 0.75" },
      { status: "passed", actual: 2, expected: "<= 3" },
      { status: "warned", actual: 0, expected: "= 1.0" },
    ]);
    const { report } = await rejection(table.insert(numbered(2, 2)));
    expect(report.checks.map(({ status, actual }) => [status, actual])).toEqual([
      ["warned", 2.5],
      ["failed", 4],
      ["warned", 2],
    ]);
  });

  it("compares the batch with a view", async () => {
    const check = expectQuery("all", "(select count(*) from <TABLE_NAME>) = (select count(*) from source)", {
      outputs: { missing: "select id from source except select id from <TABLE_NAME>" },
    });
    const table = await newTable({ validators: [check], views: { source: await Dataset.from(numbered(3)) } });
    const { report } = await rejection(table.insert(numbered(2)));
    expect(report.checks).toMatchObject([{ actual: 2, expected: "= 3", outputs: { missing: [{ id: 2 }] } }]);
  });

  it("refuses a missing column before anything is written", async () => {
    const validators = [lakegate.expect("r", "agee > 0")];
    await expect(newTable({ schema: "age int", validators })).rejects.toThrow(/"r" cannot run.*agee/);
    const table = await newTable({ validators });
    await expect(table.insert([{ age: 1 }])).rejects.toThrow(/agee/);
    expect(await (await table.snapshot()).count()).toBe(0);
  });
});

describe("ready-made checks", () => {
  it("unique spans the table, skips NULL, and needs no scan", async () => {
    const table = await newTable({ key: "id", validators: [unique("e mail"), unique(["a", "b"])] });
    const row = (id, email, a = id, b = 1) => ({ id, "e mail": email, a, b });
    await table.upsert([row(1, "x"), row(2, null, 0, null), row(3, null, 0, null)]);
    expect((await table.upsert([row(4, "y")])).checks).toMatchObject(Array(2).fill({ evaluation: "incremental" }));
    const { report } = await rejection(table.upsert([row(5, "x", 4)]));
    expect(report.checks).toMatchObject([
      { name: "unique(e mail)", status: "failed", sample: [{ "e mail": "x", occurrences: 2 }] },
      { name: "unique(a, b)", status: "failed", sample: [{ a: 4, b: 1, occurrences: 2 }] },
    ]);
  });

  it("foreignKey drops rows with no match, and skips those with a NULL", async () => {
    const shops = await Dataset.from([
      { region: "eu", n: 1 },
      { region: "us", n: 2 },
      { region: null, n: 2 },
    ]);
    const check = foreignKey(["region", "shop"], { view: "shops", columns: ["region", "n"] }, { action: "drop" });
    const table = await newTable({ validators: [check], views: { shops } });
    await table.insert([
      { id: 1, region: "eu", shop: 1 },
      { id: 2, region: "eu", shop: 2 },
      { id: 3, region: null, shop: 9 },
    ]);
    expect(await ids(table)).toEqual([1, 3]);
  });

  it("foreignKey never matches a row with itself", async () => {
    const views = { shops: await Dataset.from([{ n: 1 }]) };
    const table = await newTable({ validators: [foreignKey("shop", "shops")], views });
    await expect(table.insert([{ shop: 5 }])).rejects.toThrow(/referenced\.shop/);
  });

  it("freshness judges the newest value", async () => {
    const now = new Date("2026-03-01T12:00:00Z");
    const table = await newTable({ validators: [freshness("at", "2 hours", { now })] });
    await table.insert([{ at: new Date("2026-03-01T10:00:00Z") }, { at: new Date(0) }]);
    await rejection(table.insert([{ at: new Date("2026-03-01T09:59:59Z") }]));
    const live = await newTable({ validators: [freshness("at", "1 day")] });
    await live.insert([{ at: new Date() }]);
    await rejection(live.insert([{ at: new Date(0) }]));
  });

  it("maxChanged and maxDeleted limit one write", async () => {
    const table = await newTable({ key: "id", validators: [lakegate.maxChanged("30%"), lakegate.maxDeleted(1)] });
    await table.upsert(numbered(10));
    await table.upsert(numbered(20, 7));
    const { report } = await rejection(table.upsert(numbered(9)));
    expect(resultFor(report, "maxChanged")).toMatchObject({ actual: 9, expected: "at most 30% of 27 rows" });
    await table.delete("id = 0");
    expect(resultFor((await rejection(table.delete("id < 3"))).report, "maxDeleted").status).toBe("failed");
  });

  it("hasFormat knows addresses", async () => {
    const validators = [lakegate.hasFormat("ip", "ipv4"), lakegate.hasFormat("mail", "email")];
    const rows = [
      ["10.0.0.255", "a.b@c.example"],
      ["10.0.0.256", "a@b"],
      ["1.2.3", "a b@c.example"],
    ];
    const { checks } = await lakegate.validate(await Dataset.from(rows.map(([ip, mail]) => ({ ip, mail }))), {
      validators,
    });
    expect(checks.map(({ failedRows }) => failedRows)).toEqual([2, 2]);
  });
});

describe("withExpectations", () => {
  const validators = [expectOrDrop("positive", "id > 0"), expectOrFail("small", "id < 10")];

  it("writes what the function returns, and gives back the surviving rows", async () => {
    const table = await newTable({ key: "id", validators });
    const load = lakegate.withExpectations(table, async (count) => numbered(count));
    await load(2);
    const { rows, report } = await load(3);
    expect(report).toMatchObject({ outcome: "committed", rows: { inserted: 1, updated: 1, dropped: 1 } });
    await rejection(load(11));
    expect(await ids(table)).toEqual([1, 2]);
    await table.close();
    expect(await ids(rows)).toEqual([1, 2]);
  });

  it("only filters for a table that is a dry run", async () => {
    const table = await newTable({ validators, dryRun: true });
    const { rows } = await lakegate.withExpectations(table, () => numbered(3))();
    expect(await ids(rows)).toEqual([1, 2]);
    expect(await lakegate.Table.exists(table.location)).toBe(false);
  });
});
