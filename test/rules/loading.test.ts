import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Dataset, loadRules, resolveOptions, Table } from "../../src/index.ts";
import { example } from "../cli/support.ts";
import { saved, tempFolder } from "../support/environment.ts";
import { rule } from "./support.ts";

const summary = (checks) => checks.map(({ name, action, scope }) => [name, action, scope].filter(Boolean).join(" "));
const refused = (loading, message) =>
  expect(loading).rejects.toMatchObject({ kind: "invalid", message: expect.stringContaining(message) });

describe("Spark Expectations' rules", () => {
  const rows = [
    rule("adult", "age >= 18", { action_if_failed: "drop", is_active: true, error_drop_threshold: 5 }),
    rule("named", "name <> 'a, b'", { action_if_failed: "ignore", is_active: true, error_drop_threshold: 0 }),
    rule("off", "not even SQL (", { action_if_failed: "fail", is_active: false, error_drop_threshold: 0 }),
  ];

  it("are the same from rows, a dataset, JSON, CSV, Parquet and a table", async () => {
    const expected = await loadRules(rows);
    expect(summary(expected)).toEqual(["adult drop", "named warn"]);
    expect(expected[1]).toMatchObject({ copiesWarned: true });

    const dataset = await Dataset.from(rows);
    const paths = ["csv", "parquet", "jsonl", "json"].map((format) => join(tempFolder(), `rules.${format}`));
    for (const path of paths) await dataset.toFile(path);
    const table = await Table.create(join(tempFolder(), "rules"));
    await table.insert(rows);
    await table.close();
    for (const source of [dataset, ...paths, table.location]) expect(await loadRules(source)).toEqual(expected);
  });

  it("are the same from a spreadsheet's CSV", async () => {
    const csv = [
      "\ufeffProduct ID;Table Name;Rule Type;Rule;Expectation;Action If Failed;Is Active;Error Drop Threshold;Added",
      "crm;db.people;ROW_DQ;adult ;age >= 18;Drop;TRUE;5%;01/02/2026",
      ";;;;;;;;",
      "crm;db.people;row_dq;named;name <> 'a, b';;;;03/04/2026",
    ];
    const notices = [];
    const checks = await loadRules(saved("rules.csv", csv.join("\r\n")), { onNotice: (text) => notices.push(text) });
    expect(checks).toEqual(await loadRules(rows));
    expect(notices).toEqual(["Ignored keys that are not part of a rule: Added"]);
  });

  it("take defaults, then the environment, then the rule", async () => {
    const load = (env) => loadRules(example("rules/people.yaml"), { table: "lake/People/", env });
    const aggregate = ["has_rows (source) fail input", "has_rows (target) fail accepted"];
    expect(summary(await load("dev"))).toEqual(["age_present warn", "age_plausible warn", ...aggregate]);
    const checks = await load("prod");
    expect(summary(checks)).toEqual(["age_present drop", "age_plausible drop", ...aggregate]);
    expect(checks[3].labels).toEqual({
      product_id: "crm",
      table_name: "prod.people",
      rule_type: "agg_dq",
      rule: "has_rows",
      column_name: "",
      expectation: "count(id) > 0",
      action_if_failed: "fail",
      enable_error_drop_alert: "false",
      error_drop_threshold: "0",
      dq_env: "PROD",
      phase: "target",
    });
    await refused(load(undefined), "Give one of DEV, PROD with --env");
    await refused(load("qa"), "no environment qa");
  });

  it("are chosen by table and product, and never guessed", async () => {
    const many = [
      rule("a", "x > 0", { table_name: "dev.people" }),
      rule("b", "x > 0", { table_name: "prod.people" }),
      rule("c", "x > 0", { table_name: "prod.orders" }),
      rule("d", "x > 0", { table_name: "prod.orders", product_id: "erp" }),
    ];
    expect(summary(await loadRules(many, { table: "prod.people" }))).toEqual(["b warn"]);
    expect(summary(await loadRules(many, { table: "orders", productId: "erp" }))).toEqual(["d warn"]);
    await refused(loadRules(many, { table: "people" }), "rules for dev.people, prod.people");
    await refused(loadRules(many), "Name one in full");
    await refused(loadRules(many, { table: "orders" }), "products crm, erp");
    await refused(loadRules(many, { productId: "hr" }), "No rule matches the product hr");
  });

  it("are not lost to another spelling of their product, or to none", async () => {
    const spelt = ["crm", "CRM", null].map((product_id, index) => rule(`r${index}`, "x > 0", { product_id }));
    expect(await loadRules(spelt, { productId: "crm" })).toHaveLength(3);
  });

  it("are the same with any line ending", async () => {
    const lines = ["# people", "table_name: t", "rules:", "- {rule: r, rule_type: row_dq, expectation: x > 0}"];
    for (const ending of ["\r", "\r\n"]) expect(await loadRules(saved("r.yml", lines.join(ending)))).toHaveLength(1);
  });

  it("may share a name", async () => {
    const checks = await loadRules([rule("present", "a is not null"), rule("present", "b is not null")]);
    expect(checks.map(({ name, labels }) => [name, labels.rule])).toEqual([
      ["present", "present"],
      ["present (2)", "present"],
    ]);
  });

  it("say so when all are switched off", async () => {
    const notices = [];
    expect(await loadRules([rows[2]], { onNotice: (text) => notices.push(text) })).toEqual([]);
    expect(notices).toEqual(["Every rule for db.people is switched off, so none will run."]);
  });

  it("split sub-queries and fill parameters around quotes and comments", async () => {
    const expectation = String.raw`({source_n}) = (select count(*) from {t}_view where o = '{owner}' and p rlike 'a{3}b{{2}}\\p{L}')
      @source_n@select count(*) from raw.people where e like '%@%' and t > '10:30' -- no @ here`;
    const fields = { rule_type: "query_dq", table_name: "db.{t}", enable_for_source_dq_validation: "no" };
    const source = [rule("same_{t}", expectation, { ...fields, enable_querydq_custom_output: "1" })];
    const [check] = await loadRules(source, { table: "people", params: { t: "people", owner: "O'Brien" } });
    const counted = "select count(*) from raw.people where e like '%@%' and t > '10:30'";
    expect(check).toMatchObject({ name: "same_people", scope: "accepted", outputs: { source_n: `(${counted})` } });
    expect(check.sql).toContain(
      String.raw`((${counted}) = (select count(*) from <TABLE_NAME> people_view where o = 'O\'Brien' and p rlike 'a{3}b{2}\\p{L}')) as passed`,
    );
    await refused(loadRules(source, { params: { t: "people" } }), "{owner} has no value");
  });

  it("take another delimiter", async () => {
    const fields = { rule_type: "query_dq", query_dq_delimiter: "$$" };
    const [check] = await loadRules([rule("q", "({n}) > 0$$n$$select count(*) from db.people", fields)]);
    expect(check.sql).toContain("((select count(*) from <TABLE_NAME> people) > 0) as passed");
  });

  it.each([
    [{ action_if_faild: "drop" }, "The nearest is action_if_failed"],
    [{ action: "drop" }, "The action goes under action_if_failed"],
    [{ expectation_failure_criteria: "FAIL" }, "The action goes under action_if_failed"],
    [{ action_if_failed: "dorp" }, 'not "dorp"'],
    [{ is_active: "ture" }, "is_active must be true or false"],
    [{ Rule: "twin" }, "rule is given twice"],
    [{ rule_type: "row" }, "rule_type must be one of"],
    [{ rule_type: "agg_dq" }, "holds no aggregate"],
    [{ rule_type: "agg_dq", expectation: "sum(x) > 0", action_if_failed: "drop" }, "one of ignore, fail"],
    [{ rule_type: "query_dq", expectation: "count(*) > 0" }, "outside any sub-query"],
    [{ rule_type: "query_dq", expectation: "({n}) > 0@n" }, "needs an alias and a query"],
    [{ expectation: "sum(x) > 0" }, "cannot judge one row"],
    [{ expectation: "x > 0) or (true" }, 'The rule "r": The SQL has a syntax error'],
    [{ expectation: " " }, "no expectation"],
    [{ table_name: null }, "Rule number 1 has no table_name"],
    [{ error_drop_threshold: "0.05" }, "whole percentage"],
    [{ priority: "urgent" }, "priority must be one of"],
  ])("refuse %j", (fields, message) => refused(loadRules([rule("r", "x > 0", fields)]), message));

  it.each([
    ["default: {action_if_failed: fail}", "The nearest is defaults"],
    ["action_if_failed: fail", "Put it under `defaults`"],
    ["environments: {prod: {action_if_failed: fail}}", "would have no effect"],
    ["defaults: {action_if_failed: fail, action_if_failed: ignore}", "line 1: not valid JSON or YAML (duplicate key)"],
  ])("refuse a file with %s", (line, message) => {
    const path = saved("r.yaml", `${line}\ntable_name: t\nrules: [{rule: r, rule_type: row_dq, expectation: x > 0}]`);
    return refused(loadRules(path), message);
  });

  it("refuse an empty file and a misspelt option", async () => {
    await refused(loadRules(saved("r.yaml", "# nothing yet")), "holds no rules");
    await refused(loadRules(saved("r.json", '{"rules": []}')), "There are no rules");
    await refused(loadRules(rows, { environment: "prod" }), '"environment" is not an option');
    await refused(resolveOptions({ rule: "r.yaml" }), '"rule" is not an option');
  });

  it("come through resolveOptions, for the table that the settings name", async () => {
    const resolve = (name) => resolveOptions({ rules: rows, settings: { "hoodie.table.name": name } });
    expect(summary((await resolve("people")).validators)).toEqual(["adult drop", "named warn"]);
    await refused(resolve("orders"), "No rule matches the table orders");
  });
});

describe("DLT's constraints", () => {
  const load = async (sql, options) =>
    (await loadRules({ sql }, options)).map(({ name, predicate, action }) => [name, predicate, action]);
  // biome-ignore-start lint/suspicious/noTemplateCurlyInString: this is how DLT spells a parameter
  const [catalog, least] = ["${catalog}", "${rules.least}"];
  // biome-ignore-end lint/suspicious/noTemplateCurlyInString: see above

  it("are read bare", async () => {
    const sql = `constraint \`is paid\` expect (s in ('a)', 'b')) -- ON VIOLATION DROP ROW
      CONSTRAINT b EXPECT(x > (1)) On Violation Drop Row, CONSTRAINT c EXPECT (y) ON VIOLATION FAIL UPDATE;`;
    expect(await load(sql)).toEqual([
      ["is paid", "s in ('a)', 'b')", "warn"],
      ["b", "x > (1)", "drop"],
      ["c", "y", "fail"],
    ]);
    expect(await loadRules({ sql }, { nullPasses: true })).toMatchObject(Array(3).fill({ nullPasses: true }));
  });

  it("are taken from the table's own statement in a pipeline", async () => {
    const sql = `CREATE OR REFRESH STREAMING LIVE TABLE raw AS SELECT v:id, count(*) FROM ${catalog}.src
      -- COMMAND ----------
      CREATE OR REFRESH MATERIALIZED VIEW ${catalog}.sales.orders (
        id BIGINT COMMENT 'expect (x)', price DECIMAL(9, 2), s STRUCT<a: INT, b: INT>,
        CONSTRAINT pk PRIMARY KEY (id),
        CONSTRAINT priced EXPECT (price > ${least}) ON VIOLATION DROP ROW
      ) COMMENT "orders" AS SELECT * FROM raw;
      CREATE TEMPORARY VIEW other (CONSTRAINT o EXPECT (true)) AS SELECT 1`;
    expect(await load(sql, { table: "orders", params: { "rules.least": 5 } })).toEqual([
      ["priced", "price > 5", "drop"],
    ]);
    await refused(load(sql, { table: "orders" }), "{rules.least} has no value");
    await refused(load(sql, { table: "raw" }), "no CONSTRAINT");
    await refused(load(sql, { table: "people" }), "No rule matches the table people");
  });

  it.each([
    ["CONSTRAINT a EXPECT (x > 0) ON VIOLATON DROP ROW", "expected VIOLATION"],
    ["CONSTRAINT a EXPECT (x > 0) DROP ROW", "expected ON VIOLATION"],
    ["CONSTRAINT a EXPECT (x > 0) ON VIOLATION DROP", "DROP ROW or FAIL UPDATE"],
    ["CONSTRAINT a EXPECT (x > 0) AND (y > 0)", "found AND"],
    ["CONSTRAINT a EXPECT (x > 0", 'expected ")"'],
    ["CONSTRAINT a EXPECT (x), CONSTRAINT a EXPECT (y)", 'Two constraints are named "a"'],
    ["CREATE TABLE t (CONSTRAINT a EXPECT (x), CONSTRANT b EXPECT (y))", "line 1, column 54"],
    ["CREATE TABLE t (CONSTRAINT a EXPECT (x), ON VIOLATION DROP ROW)", "found ON"],
    ["CREATE TABLE t (CONSTRAINT a EXPECT (x)) AS SELECT 1; CONSTRAINT b EXPECT (y)", "found EXPECT"],
    ["-- nothing", "no CONSTRAINT"],
  ])("refuse %s", (sql, message) => refused(load(sql), message));
});
