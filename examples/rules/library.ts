// Run with: npx tsx examples/rules/library.ts
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Dataset, expect, expectOrDrop, expectOrFail, maxDeleted, Table, unique, withExpectations } from "lakegate";

const folder = await mkdtemp(join(tmpdir(), "lakegate-example-"));
const table = await Table.create(join(folder, "people"), {
  key: "id",
  validators: [
    expectOrDrop("age_plausible", "age between 1 and 100", { failAbove: "50%" }),
    expect("has_email", "email is not null"),
    expectOrFail("has_rows", "count(*) > 0"),
    unique("email"),
    maxDeleted("10%"),
  ],
});

const loadPeople = withExpectations(table, () => [
  { id: 1, age: 30, email: "ada@example.com" },
  { id: 2, age: 25, email: null },
  { id: 3, age: 250, email: "chidi@example.com" },
]);

try {
  const { rows, report } = await loadPeople();
  console.log(report.rows, await rows.toArray());
  console.log(await (await Dataset.open(`${table.location}_error`)).toArray());
} finally {
  await table.close();
  await rm(folder, { recursive: true });
}
