import { expect, it } from "vitest";
import { runSuite } from "../../src/expectations.ts";
import { singleResult, validate } from "../../src/index.ts";
import { newTable, rejection } from "../support/tables.ts";

async function peopleWithSecret() {
  const people = await newTable({ schema: "id int, email string", sensitive: "email" });
  await people.insert([{ id: 1, email: "zelda@example.com" }]);
  return people;
}

it("masks what a view's own table masks", async () => {
  const check = {
    kind: "query",
    name: "looks at people",
    sql: "select false as passed, max(email) as actual from people",
    offenders: "select p.id, p.email from people p",
    outputs: { renamed: "select email as id from people" },
    expect: { kind: "verdict" },
    scope: "table",
  };
  const views = { people: (await peopleWithSecret()).location };
  const table = await newTable({ schema: "id int, email string", validators: [check], views });
  const { report } = await rejection(table.insert([{ id: 1 }]));
  expect(report.checks).toMatchObject([
    { actual: "***", sample: [{ id: 1, email: "***" }], outputs: { renamed: [{ id: "***" }] } },
  ]);
});

it("masks what a validated snapshot's table masks", async () => {
  const snapshot = await (await peopleWithSecret()).snapshot();
  const { checks } = await validate(snapshot, { validators: singleResult("select count(*) from <TABLE_NAME>#0") });
  expect(checks[0].sample).toEqual([{ id: 1, email: "***" }]);
  const expectations = [{ type: "expect_column_values_to_be_null", kwargs: { column: "email" } }];
  const result = await runSuite(snapshot, { name: "s", expectations }, { resultFormat: "COMPLETE" });
  expect(result.results[0].result.unexpected_count).toBe(1);
  expect(JSON.stringify(result)).not.toContain("zelda");
});
